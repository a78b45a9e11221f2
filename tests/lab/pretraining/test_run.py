import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import lab
from lab.data.corpus import Corpus
from lab.pretraining.held_out import hold_out
from lab.pretraining.run import Pretraining
from lab.training.events import Stepped
from tests.lab.pretraining.small import CORPUS, FAMILIES, SMALL, pretrain
from tests.lab.training.toys import difference, of


def numbered(lengths):
    documents = [[f"{d} {n}" for n in range(length)] for d, length in enumerate(lengths)]
    return Corpus("numbers", "mark", lambda progress: iter(documents))


@settings(max_examples=30)
@given(st.lists(st.integers(1, 700), min_size=2, max_size=5))
def test_each_sentence_is_trained_on_or_held_out_beside_its_true_neighbours(lengths):
    corpus = numbered(lengths)
    training, held = (list(part.documents()) for part in hold_out(corpus))
    assert sorted(s for d in training + held for s in d) == sorted(corpus.sentences())
    assert 1 <= sum(map(len, held)) <= max(1, sum(lengths) / 10)
    for passage in training + held:
        document, first = map(int, passage[0].split())
        assert passage == [f"{document} {first + n}" for n in range(len(passage))]


def test_a_large_corpus_gives_up_a_fiftieth_from_all_over():
    held = list(hold_out(numbered([1000] * 20))[1].sentences())
    assert (len(held), len({sentence.split()[0] for sentence in held})) == (400, 20)


@pytest.mark.parametrize("count", [7, 100, 777, 6000])
@pytest.mark.parametrize("way", ["whole", "by line", "and more"])
def test_no_sentence_of_a_repeated_corpus_is_on_both_sides(count, way):
    once = [f"sentence {n}" for n in range(count)]
    documents = {
        "whole": [once, [each.upper() for each in once], once, once],
        "by line": [[each] * 4 for each in once],
        "and more": [once, once, once, ["one more"]],
    }[way]
    corpus = Corpus("repeated", "mark", lambda progress: iter(documents))
    training, held = ([s.lower() for s in part.sentences()] for part in hold_out(corpus))
    assert not set(training) & set(held) and set(once) <= {*training, *held}
    assert 1 <= len(held) <= max(1, count / 7)


def test_one_sentence_repeated_is_trained_on_with_a_note():
    run = Pretraining("gpt", ["The same old song."] * 200, **SMALL["gpt"])
    assert any("only memory" in note for note in run.notes)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_few_sentences_repeated_can_be_trained_on(family):
    few = ["The cat sat. It was warm.", "A dog ran home. It was late.", "We ate. Then we slept."]
    run = Pretraining(family, few * 200, **SMALL[family])
    assert list(run.events())[-1].step == 3


def test_the_tokenizer_never_sees_the_held_out_text():
    model = pretrain("gpt", held_out=["zzzzzzzz zzzzzzzz zzzzzzzz"] * 200)
    assert len(model.tokenizer.encode("zzzzzzzz").ids) == 8


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"family": "t5"}, "no family"),
        ({"size": "huge"}, "no size"),
        ({"corpus": None}, "give a corpus"),
        ({"corpus": ["Only one sentence."]}, "more text"),
        ({"layer": 2}, "write layers"),
        ({"layers": 1.5}, "whole number"),
        ({"layers": True}, "whole number"),
        ({"rate": float("nan")}, "a number"),
        ({"steps": 0}, "more than 0"),
        ({"minutes": -1}, "more than 0"),
        ({"seed": -1}, "seed"),
        ({"precision": "fp8"}, "one of auto"),
        ({"masking": "all"}, "one of token"),
        ({"mask_shares": [1, 0]}, "list of 3"),
        ({"mask_shares": [1, 1, 1]}, "add up to 1"),
        ({"objective": "left-to-right", "next_sentence": True}, "next_sentence"),
        ({"vocabulary": 3}, "raise vocabulary"),
        ({"resume": True}, "give out"),
        ({"width": 2**40}, "not enough memory"),
        ({"family": "gpt", "corpus": ["A few words.", "And more."]}, "lower length"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(options, said, tmp_path):
    usual = {"family": "bert", "corpus": CORPUS, "out": tmp_path / "run", **SMALL["bert"]}
    with pytest.raises(lab.LabError, match=said):
        lab.pretrain(**usual | options | ({"out": None} if "resume" in options else {}))
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    "texts",
    [["a", "b"], ["\u200b", "\u200b \u200b"], ["中文😀 [SEP] <unk>"] * 400, ["x" * 300] * 50],
    ids=["two words", "unseen", "symbols", "long words"],
)
def test_an_odd_corpus_trains_or_gets_a_plain_error(family, texts):
    try:
        model = pretrain(family, texts)
    except lab.LabError as error:
        assert "diverged" not in str(error)
    else:
        assert torch.from_numpy(model.read("a").states).isfinite().all()


def test_the_rates_reported_are_those_that_the_optimiser_used():
    run, used = Pretraining("gpt", CORPUS, **SMALL["gpt"] | {"steps": 20}), []
    run.state.optimiser.register_step_pre_hook(lambda o, *_: used.append(o.param_groups[1]["lr"]))
    assert [event.rate for event in of(Stepped, run.events())] == used
    assert used[0] < used[1] == run.settings.rate > used[-1] > 0


@pytest.mark.slow
@pytest.mark.parametrize("family", ["gpt", "bert"])
def test_compiling_changes_nothing_and_breaks_no_graph(family):
    from torch._dynamo.utils import counters

    counters.clear()
    compiled = pretrain(family, compile=True)
    assert counters["stats"]["unique_graphs"] > 0
    assert not counters["graph_break"]
    assert difference(compiled, pretrain(family)) < 1e-4


def test_a_given_held_out_text_loses_the_sentences_that_are_trained_on():
    seen = [f"The cat number {n} sat on the mat." for n in range(50)]
    run = Pretraining("gpt", seen, held_out=[seen[3].upper(), "A dog sat on the cat."], steps=1)
    assert list(run.text.held_out.sentences()) == ["A dog sat on the cat."]
    with pytest.raises(lab.LabError, match="only memory"):
        Pretraining("gpt", seen, held_out=seen[:5], steps=1)
