"""Transfer opens a fine-tuned model up: why it answers as it does, and what changed in it."""

import json

import numpy as np
import pytest

import lab
from lab.finetuning import race_rates
from lab.finetuning.memory import were_seen
from lab.progress import silent
from lab.weights.saved import runs_folder
from tests.lab.finetuning.toys import backbone, finetune, toy
from widgets import Attention, Polysemy, Transfer
from widgets.frame.packing import from_gzipped_json
from widgets.frame.runners import InlineRunner
from widgets.transfer import example


@pytest.fixture(scope="module")
def raced():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(race_rates, "steps_for", lambda labels: 8)
        yield Transfer(
            "bert-mini", "demo-question-types", labels=24, seeds=1, runner=InlineRunner()
        )


def opened(model, **options):
    return Transfer(model, runner=InlineRunner(), **options)


def ask(view, name, /, **question):
    return view._answers()[name](question, silent)


def test_lora_learns_few_parameters_in_less_memory(raced):
    lora, tuned, frozen = (
        raced.data["race"]["contestants"][w] for w in ("lora", "tuned", "frozen")
    )
    assert frozen["trainable"] < lora["trainable"] < tuned["trainable"] / 10
    assert frozen["memory"] < lora["memory"] < tuned["memory"]
    way = raced.data["ways"]["lora"]
    assert way["learning"] == way["head"] + way["lora"]["size"] == lora["trainable"]


def test_an_edit_shows_both_answers_with_the_models_own_reasons(raced):
    old, new = "Who wrote 😀 Emma?", "Where wrote 😀 Emma?"
    raced.update(text=new, before=[old])
    model = raced.trained()
    for part, text in (("earlier", old), ("tried", new)):
        found, why = raced.data[part]["tuned"], model.explain(text)
        assert dict(found["chances"]) == pytest.approx(model.probabilities(text), abs=1e-6)
        assert [text[start:end] for _, start, end, _ in found["why"]["words"]] == why.words
        assert [word[3] for word in found["why"]["words"]] == pytest.approx(why.scores, abs=1e-4)


def test_the_first_mistakes_come_explained_and_any_other_row_on_request(raced):
    outcome = raced.data["outcomes"]["tuned"]
    assert list(map(int, outcome["why"])) == np.flatnonzero(outcome["wrong"])[:8].tolist()
    item = outcome["wrong"].index(False)
    assert ask(raced, "why", way="tuned", item=item)["texts"] == [
        raced.data["items"]["texts"][item][0]
    ]


def test_a_click_opens_both_models_on_that_head_or_word(raced):
    changes = raced.data["changes"]["tuned"]
    ask(raced, "beside", way="tuned", head=[2, 1])
    head = raced._beside
    assert isinstance(head, Attention) and head.settings["tab"] == "compare"
    assert [head.settings[each] for each in ("layer", "head", "other_layer", "other_head")] == [
        3,
        2,
    ] * 2
    assert [each["label"] for each in head.data["models"]] == ["bert-mini", "fine-tuned bert-mini"]
    ask(raced, "beside", way="tuned", word=0)
    assert isinstance(raced._beside, Polysemy) and head.comm is None
    assert raced._beside.settings["word"] == changes["words"][0]["word"]
    assert len(raced._beside.data["models"]) == 2
    with pytest.raises(lab.LabError, match="click again"):
        ask(raced, "beside", way="tuned", head=[99, 0])


def test_a_kept_model_opens_on_what_changed_with_rows_that_it_never_learned(raced):
    folder = ask(raced, "keep", way="lora", name="my lora")
    assert folder == str(runs_folder() / "my lora")
    assert (folder, "my lora") in raced._registry.choices()
    with pytest.raises(lab.LabError, match="taken"):
        ask(raced, "keep", way="tuned", name="My LoRA")
    view = opened(folder)
    heat = view._painter.shown
    assert view.settings["tab"] == "changed" and view.data["race"] is None
    assert view.data["changes"]["own"]["weights"] == pytest.approx(
        raced.data["changes"]["lora"]["weights"]
    )
    assert not any(were_seen([heat.start.heads["task"].shape], heat.data.held))
    assert view.data["outcomes"]["own"]["given"] == raced.trained("lora").predict(heat.data.held)


def test_choosing_data_races_a_model_that_has_a_task(monkeypatch):
    monkeypatch.setattr(race_rates, "steps_for", lambda labels: 4)
    view = opened(finetune(lab.load("word2vec-mini"), toy("classification")), labels=8, seeds=1)
    assert view.data["race"] is None and not view.data["changes"]["own"]["isOwnData"]
    view.update(data="demo-sentiment")
    assert view.data["race"]["done"] == 1 and set(view.data["changes"]) == {"own", "tuned", "lora"}


@pytest.mark.parametrize(
    ("family", "task"),
    [
        ("word2vec", "regression"),
        ("elmo", "tagging"),
        ("ulmfit", "classification"),
        ("gpt", "choice"),
        ("bert", "questions"),
        ("bert", "roles"),
    ],
)
def test_any_model_in_memory_is_shown_beside_a_given_parent(family, task):
    model = finetune(family, toy(task))
    view = opened(model, parent=backbone(family))
    changes = view.data["changes"]["own"]
    assert len(changes["weights"]) == len(changes["similarities"]) == model.backbone.layers + 1
    assert (changes["heads"] is None) != ("attention" in model.offers)
    assert (changes["forgotten"] is None) == (family == "word2vec")
    assert (
        changes["isLabelled"]
        == ("own" in view.data["outcomes"])
        == (task in ("choice", "questions"))
    )


def test_a_wrong_or_missing_parent_is_named_and_the_other_screens_still_work(tmp_path):
    finetune(lab.load("bert-mini"), toy("classification"), out=tmp_path / "run")
    record = json.loads((tmp_path / "run/run.json").read_text())
    record["made"]["parent"]["source"] = str(tmp_path / "gone")
    (tmp_path / "run/run.json").write_text(json.dumps(record))
    view = opened(tmp_path / "run")
    assert "gone" in view.data["changes"]["own"]["explanation"] and view.data["tried"]["own"]["why"]
    view.update(parent="gpt-mini")
    assert "networks differ" in view.data["changes"]["own"]["explanation"]
    view.update(parent="bert-mini")
    assert view.data["changes"]["own"]["parent"] == "bert-mini"


@pytest.mark.slow
def test_the_recorded_example_is_what_the_view_measures_on_that_model(published):
    published(example.MODEL), published(example.PARENT)
    recorded = from_gzipped_json(example.FILE.read_bytes())
    now = opened(example.MODEL).data["changes"]["own"]
    assert now["similarities"] == pytest.approx(recorded["similarities"], abs=1e-3)
    np.testing.assert_allclose(now["heads"]["moved"], recorded["heads"]["moved"], atol=1e-3)


def test_an_edit_does_not_explain_the_old_text_again(raced):
    raced.update(text="Who painted it?", before=[])
    old = raced.data["tried"]
    raced.update(text="Who built it?", before=["Who painted it?"])
    assert old and all(raced.data["earlier"][way] is old[way] for way in old)
