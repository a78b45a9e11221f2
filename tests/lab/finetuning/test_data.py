"""What is refused, what is noted, and how answers are scored."""

import pandas
import pytest

import lab
from lab.data.rows import Example
from lab.finetuning.evaluation import evaluate
from lab.finetuning.metrics import chunks, metrics
from lab.finetuning.run import Finetuning
from tests.lab.finetuning.toys import backbone, finetune, toy


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ([("a", "yes"), ("the", "yes")], {}, "at least two classes"),
        (["a", "the"], {}, "has no labels"),
        ("demo-translation", {}, "not fine-tuned"),
        ("demo-tagging", {"strategy": "ulmfit"}, "cannot learn tagging"),
        ("demo-sentiment", {"strategy": "fast"}, "no strategy"),
        ("demo-sentiment", {"held_out": "demo-entailment"}, "same form"),
        ("demo-sentiment", {"epoch": 2}, "write epochs"),
        ("demo-sentiment", {"length": 64}, "at most 32"),
        ("demo-sentiment", {"auxiliary": 0.5}, "needs a GPT"),
        (None, {}, "nothing to learn"),
    ],
)
def test_what_cannot_be_learned_is_refused_before_anything_is_written(
    data, options, cause, tmp_path
):
    with pytest.raises(lab.LabError, match=cause):
        finetune("bert", data, out=tmp_path / "run", **options)
    assert not list(tmp_path.iterdir())


def test_awkward_rows_are_counted_and_training_goes_on():
    rows = [("the " * 99, "a"), ("of", "a"), ("", "a"), ("to", "b"), ("in", "b"), ("and", "lone")]
    held = [("was", "new"), ("is", "a")]
    run = Finetuning(backbone("bert"), rows, held_out=held, steps=2)
    notes = " ".join(run.notes)
    for note in (
        "1 row with no text",
        "cut: 1 row",
        "one example: 1 (“lone”)",
        "1 row with a label",
    ):
        assert note in notes
    assert list(run.events())[-1].step == 2
    found = evaluate(run.model, held)
    assert found.scores["accuracy"] <= 0.5 and "never saw" in found.notices[-1]


def test_predict_keeps_each_answer_in_its_place():
    model = finetune("bert", toy("classification"))
    one = model.predict("the is a")
    assert one in ("01", "=two") and model.predict([]) == []
    assert model.predict(pandas.Series([" ", "the is a", None])) == [None, one, None]
    for wrong in ([("a", "b")], [5], pandas.DataFrame({"text": ["a"]}), 5):
        with pytest.raises(lab.LabError, match="give"):
            model.predict(wrong)
    with pytest.raises(lab.LabError, match="fine-tune it first"):
        backbone("bert").predict(["a"])


def test_a_fine_tuned_model_can_learn_another_task_and_be_pretrained_further():
    first = finetune("gpt", toy("classification"))
    assert [word for word, _ in finetune(first, toy("tagging")).predict("It was.")] == [
        "It",
        "was",
        ".",
    ]
    further = lab.pretrain("gpt", "demo-corpus", start_from=first, steps=1, length=16, quiet=True)
    assert "task" not in further.offers


def test_a_file_of_vectors_can_be_fine_tuned_and_saved(tmp_path):
    (tmp_path / "words.vec").write_text("3 2\nis 1 0\nWas 0 1\nthe 0 0\n")
    vectors = lab.load(tmp_path / "words.vec")
    options = {"strategy": "frozen", "steps": 40, "rate": 0.1, "out": tmp_path / "run"}
    finetune(vectors, toy("classification"), **options)
    assert lab.load(tmp_path / "run").predict(["the is", "the WAS"]) == ["01", "=two"]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("B-x I-x O B-y", {(0, 2, "x"), (3, 4, "y")}),
        ("I-x I-x I-y B-y", {(0, 2, "x"), (2, 3, "y"), (3, 4, "y")}),
        ("S-x B-x E-x I-x", {(0, 1, "x"), (1, 3, "x"), (3, 4, "x")}),
        ("NOUN -LRB- B-creative-work", {(2, 3, "creative-work")}),
    ],
)
def test_chunks_are_found_as_by_conlls_scorer(tags, expected):
    assert chunks(tags.split()) == expected


def test_scores_on_worked_examples():
    sentences = [Example("", tags=("B-x", "I-x")), Example("", tags=("I-x", "O"))]
    given = [[("", "B-x"), ("", "O")], [("", "B-x"), ("", "O")]]
    assert metrics("tagging", sentences, given) == {"entity F1": 0.5, "accuracy": 0.5}
    roles = [Example("", tags=("ARG0", "V", "ARG1"))]
    assert metrics("roles", roles, [[("", "ARG0"), ("", "V"), ("", "O")]]) == {"F1": 2 / 3}
    pronouns = [Example("", label=label) for label in ("A", "B", "neither")]
    assert metrics("coreference", pronouns, ["A", "A", "neither"]) == {"F1": 0.5, "accuracy": 2 / 3}
    asked = [
        Example("", answers=("the red fox", "a fox")),
        Example(""),
        Example("", answers=("x y",)),
    ]
    found = metrics("questions", asked, ["Fox.", "", "x"])
    assert found == pytest.approx({"F1": (2 + 2 / 3) / 3, "exact match": 2 / 3})


def test_a_column_of_splits_keeps_test_rows_out_of_training():
    parts = ["train"] * 4 + ["validation"] * 2 + ["test"] * 3
    rows = [{"text": f"a {n}", "label": "xy"[n % 2], "split": s} for n, s in enumerate(parts)]
    run = Finetuning(backbone("bert"), rows)
    assert (len(run.train), len(run.held), evaluate(run.model, rows).rows) == (4, 2, 3)


@pytest.mark.parametrize("name", ["checkpoint.safetensors", "run.json", "events.jsonl"])
def test_a_cached_language_model_that_is_cut_short_is_tuned_again(name, tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSFER_LAB_HOME", str(tmp_path))

    def tuned():
        return finetune("ulmfit", toy("classification", 200), strategy="ulmfit", lm_epochs=1)

    first = tuned()
    [file] = tmp_path.rglob(name)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert tuned().backbone.embedding_table().equal(first.backbone.embedding_table())
