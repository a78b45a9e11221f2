import numpy as np
import pytest
import torch
from torch.testing import assert_close

import lab
from lab.pretraining.elmo import DIRECTIONS, Rivals, sampled_losses
from lab.pretraining.run import Pretraining
from lab.text.characters import spell
from tests.benchmarks.plain_elmo import PlainElmo, characters_of


def test_steps_equal_the_plain_form_with_the_state_carried():
    objective = Pretraining(
        "elmo", "demo-corpus", dropout=0.0, rivals=0, carry=3
    ).objective.double()
    plain, carried, states = PlainElmo(objective.elmo, objective.softmax), {}, [[None] * 2] * 2
    for step in range(3):
        piece = objective.draw(step, range(objective.rows))
        sums, carried = objective(piece.tensors, carried)
        kept = piece.tensors["goes_on"][:, None]
        assert 0 < kept.sum() < len(kept)
        for way, name in enumerate(DIRECTIONS):
            states[way] = [state and tuple(s * kept for s in state) for state in states[way]]
            top = plain(way, characters_of(piece.tensors)[way], states[way])
            expected = plain.loss(top, piece.tensors["targets"][way])
            assert_close(sums[name] / piece.counts[name], expected)
            expected.backward()
        (sum(sums.values()) / piece.tokens).backward()
        assert_close(
            objective.elmo.encoder.cnn.characters.weight.grad, plain.cnn.characters.weight.grad
        )
        assert_close(objective.softmax.weight.grad, plain.softmax.weight.grad)


def test_rare_words_are_spelled_out_and_each_target_is_the_next_input():
    texts = ["the cat saw the Quokka"] + ["the cat saw the cat"] * 3
    run = Pretraining("elmo", texts, held_out=["the Numbat"], batch=1, length=28)
    tokenizer = run.model.tokenizer
    words = [tokenizer.token(n) for n in range(len(tokenizer))]
    assert "Quokka" not in words
    ids = {tuple(spell(word)): n for n, word in enumerate(words)}
    for piece, rare in (
        (run.objective.draw(0, range(1)), "Quokka"),
        (next(run.objective.held_out(1)), "Numbat"),
    ):
        for way in (0, 1):
            rows = characters_of(piece.tensors)[way, 0].tolist()
            assert spell(rare) in rows
            read = [ids.get(tuple(row), tokenizer.roles["unk"]) for row in rows]
            assert piece.tensors["targets"][way, 0, :-1].tolist() == read[1:]


def test_rivals_are_drawn_as_often_as_is_corrected_for():
    draws = [Rivals(20, 100, np.random.default_rng(seed)) for seed in range(1500)]
    assert all(len(set(each.ids)) == 20 for each in draws)
    shares = np.bincount(np.concatenate([each.ids for each in draws]), minlength=100) / len(draws)
    promised = np.mean([each.log_chance(np.arange(100)).exp().numpy() for each in draws], axis=0)
    np.testing.assert_allclose(shares, promised, atol=0.04)


@torch.no_grad()
def test_the_sampled_softmax_estimates_the_full_ones_denominator():
    torch.manual_seed(0)
    softmax = Pretraining("elmo", "demo-corpus").model.heads["both_ways"]
    size, x = len(softmax.bias), torch.randn(4, softmax.weight.shape[1])
    targets = torch.tensor([4, 9, 50, 300])
    odds = []  # against the target: the sum of exp(score) of all other words, over its own
    for seed in range(300):
        rivals = Rivals(100, size, np.random.default_rng(seed))
        chances = torch.cat([torch.zeros(4), rivals.log_chance(rivals.ids)])
        odds.append(
            sampled_losses(softmax, x, targets, torch.from_numpy(rivals.ids), chances).expm1()
        )
    full = torch.nn.functional.cross_entropy(
        x @ softmax.weight.T + softmax.bias, targets, reduction="none"
    )
    assert_close(torch.stack(odds).mean(dim=0), full.expm1(), rtol=0.04, atol=0)


def test_adagrad_takes_the_authors_step():
    """Theirs: the loss times `length`, a clip at 10, and an accumulator that starts at 1."""
    how = {"optimiser": "adagrad", "rate": 0.2, "dropout": 0.0, "steps": 1}
    objective = Pretraining("elmo", "demo-corpus", **how).objective
    piece = objective.draw(0, range(objective.rows))
    loss = sum(objective(piece.tensors, {})[0].values()) / (2 * piece.tokens)
    (loss * objective.settings.length).backward()
    torch.nn.utils.clip_grad_norm_(objective.parameters(), 10)
    torch.optim.Adagrad(objective.parameters(), 0.2, initial_accumulator_value=1).step()
    trained = lab.pretrain("elmo", "demo-corpus", quiet=True, **how)
    assert_close(trained.backbone.state_dict(), objective.elmo.state_dict())


@pytest.mark.parametrize(
    "wrong", [{"filters": []}, {"filters": [0]}, {"cells": 0}, {"dropout": 1}, {"length": 1}]
)
def test_a_setting_out_of_range_is_named(wrong):
    with pytest.raises(lab.LabError, match=f"The setting {next(iter(wrong))} is"):
        lab.pretrain("elmo", "demo-corpus", **wrong)
