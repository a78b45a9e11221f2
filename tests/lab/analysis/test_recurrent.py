"""The insides of the recurrent models, each against a plainer way to the same numbers."""

from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

import lab
from lab.analysis.fading import STAND_INS, by_distance, influence
from lab.analysis.lstm_gates import lstm_gates
from lab.analysis.mixed_layers import dots, layer_pairs, squares
from lab.analysis.spelling import Speller, one_word
from lab.models.scalar_mix import ScalarMix
from lab.models.ulmfit import PlainRnn
from lab.tasks.both_ways import expectations
from lab.text.characters import spell_all
from tests.lab.pretraining.small import pretrain

TEXT = "The children play near the old station ."
trained = cache(pretrain)


def test_elmos_gates_give_the_states_that_it_reads():
    model = trained("elmo")
    states = np.split(model.read(TEXT).states, 2, axis=-1)
    found = lstm_gates(model, TEXT)
    assert [(g.layer, g.backward) for g in found] == [(1, False), (1, True), (2, False), (2, True)]
    for gates in found:
        way = int(gates.backward)
        projection = model.backbone.lstms[gates.layer - 1].projection[way].detach().numpy()
        h = np.clip((gates.output * np.tanh(gates.cell)) @ projection, -3, 3)
        residual = states[way][1] if gates.layer == 2 else 0
        np.testing.assert_allclose(h + residual, states[way][gates.layer], atol=1e-5)


@pytest.mark.parametrize("backward", [False, True])
def test_ulmfits_gates_give_the_states_of_pytorchs_lstm(backward):
    model = trained("ulmfit", backward=backward)
    states = model.read(TEXT).states
    for gates in lstm_gates(model, TEXT):
        h = gates.output * np.tanh(gates.cell)
        np.testing.assert_allclose(h, states[gates.layer, :, : h.shape[1]], atol=1e-5)


def test_the_plain_rnn_is_pytorchs_and_has_no_gates_to_show(tmp_path):
    ours, theirs, x = PlainRnn(3, 5, 0.0), nn.RNN(3, 5, batch_first=True), torch.randn(2, 7, 3)
    weights = ours.input.weight, ours.hidden_weight, ours.input.bias, torch.zeros(5)
    theirs.load_state_dict(dict(zip(theirs.state_dict(), weights, strict=True)))
    first, state = ours(x[:, :4])
    torch.testing.assert_close(torch.cat([first, ours(x[:, 4:], state)[0]], 1), theirs(x)[0])
    pretrain("ulmfit", gates=False, out=tmp_path / "run")
    with pytest.raises(lab.LabError, match="has no LSTM"):
        lstm_gates(lab.load(tmp_path / "run"), TEXT)


@pytest.mark.parametrize("family", ["elmo", "ulmfit"])
def test_influence_is_what_retyping_the_word_changes(family):
    model, words = trained(family), TEXT.split()

    def top(words):
        trace = model.read(" ".join(words))
        states = np.stack([trace.vector(at)[-1] for at in range(len(words))])
        return np.split(states, 2, axis=-1)[0] if family == "elmo" else states

    swaps = [top([*words[:2], other, *words[3:]]) - top(words) for other in STAND_INS]
    moved = np.linalg.norm(swaps, axis=-1).sum(axis=0)
    shares = influence(model, TEXT)
    np.testing.assert_allclose(shares[2], moved / moved[2], atol=2e-3)
    assert by_distance(shares)[[0, -1]] == pytest.approx([1, shares[0, -1]])


def test_influence_on_the_cells_is_what_retyping_the_word_changes():
    model, words = trained("elmo"), TEXT.split()
    texts = [TEXT, *(" ".join([other, *words[1:]]) for other in STAND_INS)]
    own, *others = (lstm_gates(model, text)[2].cell[1:-1] for text in texts)
    moved = np.linalg.norm(others - own, axis=-1).sum(axis=0)
    np.testing.assert_allclose(influence(model, TEXT, cells=True)[0], moved / moved[0], atol=2e-3)


def test_each_direction_guesses_a_word_from_its_own_side_alone():
    model = trained("elmo")
    forward, backward = expectations(model, TEXT)[2]
    for other, same in (("A dog sat near the old station .", 1), ("The children ran", 0)):
        pair = expectations(model, other)[2]
        chances = [[p for _, p in each.guesses] for each in (*pair, forward, backward)]
        assert chances[same] == pytest.approx(chances[2 + same], rel=1e-4)
        assert chances[1 - same] != pytest.approx(chances[3 - same], rel=1e-4)
    everything = expectations(model, TEXT, count=10**6)[2][0]
    assert everything.guesses[forward.rank - 1] == ("play", forward.probability)
    assert sum(p for _, p in everything.guesses) == pytest.approx(1, abs=1e-4)


def test_the_speller_ranks_by_layer_zero_and_finds_each_filters_best_window():
    model, known = trained("elmo"), ["play", "played", "station", "a", "stationery", "é"]
    speller = Speller(model, known)
    vectors = np.stack([model.read(word).vector(0)[0] for word in [*known, "playd"]])
    vectors -= vectors[:-1].mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    expected = dict(zip(known, vectors[:-1] @ vectors[-1], strict=True))
    assert dict(speller.nearest("playd", 6)) == pytest.approx(expected, abs=1e-4)
    assert "play" not in dict(speller.nearest("play", 6))
    whole = model.backbone.encoder.cnn.matches(torch.from_numpy(spell_all(["playd"])).long())
    scores = [column for each in whole for column in each[0].T]
    for match in speller.matches("playd", 5):
        assert scores[match.filter][match.start] >= scores[match.filter].max() - 1e-5


@pytest.mark.parametrize("text", ["", "two words", "é" * 25])
def test_the_speller_takes_one_whole_word(text):
    with pytest.raises(lab.LabError, match="type"):
        one_word(text)


@settings(max_examples=20)
@given(st.lists(st.floats(-4, 4), min_size=1, max_size=4))
def test_the_dot_products_give_those_of_the_scalar_mix(weights):
    torch.manual_seed(0)
    a, b, mix = torch.randn(len(weights), 3, 5), torch.randn(len(weights), 4, 5), ScalarMix(1)
    mix.scores = nn.Parameter(torch.tensor(weights))
    mix.requires_grad_(False)
    factors = [float(mix.shares[i] * mix.shares[j]) for i, j in layer_pairs(len(weights))]
    np.testing.assert_allclose(dots(a.numpy(), b.numpy()) @ factors, mix(a) @ mix(b).T, atol=1e-4)
    np.testing.assert_allclose(squares(a.numpy()) @ factors, mix(a).square().sum(1), atol=1e-4)
