from itertools import pairwise

import numpy as np
import pytest
import torch

import lab
from lab.pretraining import watched as watching
from lab.pretraining.batch_rows import batch_rows
from lab.pretraining.hidden_words import HiddenWords
from lab.pretraining.probe import Window, piece, read_probe
from lab.pretraining.recipes.word2vec import BETWEEN
from lab.pretraining.run import Pretraining
from lab.pretraining.watched import Watched
from lab.tasks.masked_words import fill_blanks
from lab.tasks.scoring import score
from lab.training.events import Stepped

TEXT = "The prime minister ate ice cream."
SMALL = {"length": 16, "batch": 4, "width": 16, "dropout": 0.2}
KINDS = {
    "gpt": ("gpt", SMALL),
    "masked": ("bert", SMALL | {"mask_rate": 0.4}),
    "left-to-right": ("bert", SMALL | {"objective": "left-to-right"}),
    "leaking": ("bert", SMALL | {"objective": "leaking"}),
    "ulmfit": ("ulmfit", SMALL),
    "backward": ("ulmfit", SMALL | {"backward": True}),
    "elmo": ("elmo", SMALL),
    "skip-gram": ("word2vec", {"batch": 4, "batched": True}),
    "cbow": ("word2vec", {"batch": 4, "batched": True, "architecture": "cbow"}),
}


def begin(kind, steps=4, **more):
    family, settings = KINDS[kind]
    return Pretraining(family, "demo-corpus", steps=steps, held_out_tokens=50, **settings | more)


def trained(kind, **more):
    run = begin(kind, **more)
    list(run.events())
    return run


@pytest.mark.parametrize("kind", KINDS)
def test_a_watched_run_ends_with_the_weights_of_an_unwatched_one(kind):
    watched = Watched(begin(kind, evaluate_every=2), hidden_words=8)
    for event in watched.events():
        if isinstance(event, Stepped):
            watched.look()
            watched.probes(f"{TEXT} {event.step}", watched.snapshots)
    alone = trained(kind)
    torch.testing.assert_close(
        watched.run.objective.state_dict(), alone.objective.state_dict(), rtol=0, atol=0
    )
    first, *_, last = watched.probes(TEXT, watched.snapshots)
    for probe, model in ((first, begin(kind).model), (last, alone.model)):
        expected = read_probe(model, TEXT, window=watched._window)
        np.testing.assert_array_equal(probe.chances, expected.chances)
    assert not np.array_equal(first.chances, last.chances)


@pytest.mark.parametrize("kind", ["gpt", "left-to-right", "ulmfit"])
def test_next_word_probes_agree_with_scoring(kind):
    model = trained(kind).model
    right = read_probe(model, TEXT).right
    expected = [each.log_probability for each in score(model, TEXT).tokens[-4:]]
    np.testing.assert_allclose(right[~np.isnan(right)][-4:], np.exp(expected), rtol=1e-3)


def test_a_masked_probe_agrees_with_filling_one_blank():
    model = trained("masked").model
    probe = read_probe(model, TEXT)
    place = probe.tokens.index("ice")
    blank = fill_blanks(model, TEXT, [4])[0].layers[-1]
    assert probe.right[place] == pytest.approx(blank.probability, rel=1e-3)
    attention = model.read(TEXT.replace("ice", "[MASK]")).attention
    np.testing.assert_allclose(probe.attention[:, :, place], attention[:, :, place], atol=1e-6)
    assert probe.askers[0] == probe.askers[-1] == -1


@pytest.mark.parametrize(("kind", "blind"), [("backward", "left"), ("elmo", "right")])
def test_a_guess_sees_only_its_own_side(kind, blind):
    model = trained(kind).model
    texts = ("the ice cream was cold", "a ice cream was cold", "the ice cream was hot")
    probes = [read_probe(model, text) for text in texts]
    same, left, right = (probe.right[probe.tokens.index("cream")] for probe in probes)
    assert (same == left, same == right) == (blind == "left", blind == "right")


@pytest.mark.parametrize("together", [False, True])
def test_an_untrained_word2vec_guesses_as_the_noise_does(together):
    run = begin("cbow")
    noise = run.objective.noise_uses
    probe = read_probe(run.model, "the ice cream", window=Window(2, together, noise))
    expected = noise[run.model.align("the ice cream").ids] / noise.sum()
    np.testing.assert_allclose(probe.right, expected, rtol=1e-4)


def test_neighbours_are_the_nearest_other_words():
    model = trained("skip-gram").model
    table = model.backbone.embedding_table().detach().numpy()[4:]
    table = table - table.mean(axis=0)
    table /= np.linalg.norm(table, axis=1, keepdims=True)
    order = np.argsort(-table @ table[model.align("ice").ids[0] - 4])
    probe = read_probe(model, "ice zzz")
    assert probe.neighbours[0].tolist() == (order[1:6] + 4).tolist()
    assert probe.unknown == [False, True] and probe.askers == [-1, 1]


@pytest.mark.parametrize("kind", ["gpt", "masked", "leaking", "backward", "elmo"])
def test_the_rows_shown_are_those_that_the_step_learned_from(kind):
    run, fed = begin(kind, steps=2), []
    run.objective.register_forward_pre_hook(
        lambda objective, given: fed.append(given[0]) if objective.training else None
    )
    list(run.events())
    row = batch_rows(run, 1)[0]
    targets = fed[1]["targets"] if "targets" in fed[1] else fed[1]["ids"][:, 1:]
    answers = [cell.answer for cell in row if cell.answer]
    expected = targets.flatten()[: len(answers)].tolist()
    assert answers and answers == [piece(run.model.tokenizer, each) for each in expected]
    if kind == "masked":
        assert [cell.read == "[MASK]" for cell in row] == [cell.fate == "mask" for cell in row]
    else:
        assert all(cell.answer in (after.read, "<unk>") for cell, after in pairwise(row))


@pytest.mark.parametrize("kind", ["skip-gram", "cbow"])
def test_word2vecs_windows_are_examples_of_the_batch(kind):
    run = begin(kind)
    tensors, name = run.objective.draw(2, range(4)).tensors, run.model.tokenizer.token
    examples = zip(tensors["given"].tolist(), tensors["targets"].tolist(), strict=True)
    pairs = {(name(word), name(target)) for given, target in examples for word in given}
    row = batch_rows(run, 2)[1]
    if kind == "skip-gram":
        shown = {(cell.read, cell.answer) for cell in row if cell.answer}
    else:
        shown = {
            (cell.read, gap.answer)
            for cell, gap in pairwise(row)
            if cell.read != BETWEEN and gap.answer
        }
    assert len(shown) > 3 and shown <= pairs


@pytest.mark.parametrize("kind", ["masked", "left-to-right", "leaking"])
def test_the_hidden_word_test_never_shows_the_answer(kind):
    run = trained(kind)
    model, test = run.model, HiddenWords(run.text, run.model.tokenizer, 16, count=6)
    head, losses = model.heads["leaking_lm" if kind == "leaking" else "lm"], []
    for ids, place, length in zip(test.ids, test.places, test.lengths, strict=True):
        seen = ids[: length if kind == "masked" else place].clone()
        seen[place : place + 1] = model.tokenizer.roles["mask"]
        top = model.backbone(lab.model.Batch(seen[None])).states[-1][0]
        scores = head(top[place if kind == "masked" else -1])
        losses.append(-scores.log_softmax(-1)[ids[place]].item())
    assert test.loss(model) == pytest.approx(np.mean(losses), rel=1e-4)
    other = begin("masked", seed=5, mask_rate=0.8)
    assert HiddenWords(other.text, other.model.tokenizer, 16, count=6).ids.equal(test.ids)


def test_snapshots_keep_within_their_memory_and_keep_both_ends(monkeypatch):
    watched = Watched(begin("gpt", steps=12))
    size = sum(each.nbytes for each in watched.snapshots[0].weights)
    monkeypatch.setattr(watching, "_MOST_BYTES", 4 * size)
    list(watched.events())
    steps = [each.step for each in watched.snapshots]
    assert (len(steps), steps[0], steps[-1]) == (4, 0, 12)
