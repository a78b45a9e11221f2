import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import lab
from lab.pretraining.word2vec import mean_vector, sampled_loss, softmax_loss
from lab.pretraining.word2vec_steps import read_sentences, slide_window, train_in_steps
from lab.progress import Stopped
from widgets.vectors.groups import clearest_plane, company_groups, words_at_home

TEXT = "We eat rice now. We eat fish now.\nCats run far, far off! Dogs run far, far off!"


@pytest.mark.parametrize("architecture", ["skip-gram", "cbow"])
@pytest.mark.parametrize("negatives", [0, 3])
def test_a_whole_run_is_gradient_descent_on_the_model_s_own_loss(architecture, negatives):
    training = train_in_steps(TEXT, architecture=architecture, negatives=negatives)
    inputs, outputs = (torch.tensor(table, requires_grad=True) for table in training.start)
    for step in training.steps:
        ids, target = torch.tensor(step.given)[None], torch.tensor([step.target])
        hidden = mean_vector(inputs, ids, torch.ones_like(ids))
        if negatives:
            loss = sampled_loss(outputs, hidden, target, torch.tensor(step.candidates[1:])[None])
        else:
            loss = softmax_loss(outputs, hidden, target)
        assert step.loss == pytest.approx(loss.item(), abs=1e-6)
        gradients = torch.autograd.grad(loss, [inputs, outputs])
        for table, gradient in zip([inputs, outputs], gradients, strict=True):
            table.detach().sub_(step.rate * gradient)
    for ours, theirs in zip(training.tables(), [inputs, outputs], strict=True):
        np.testing.assert_allclose(ours, theirs.detach(), atol=1e-6)


@given(st.integers(1, 9), st.integers(1, 5))
def test_both_architectures_see_every_pair_within_the_window_once(length, window):
    places = range(length)
    pairs = [(a, b) for a in places for b in places if 0 < abs(a - b) <= window]
    skip_gram = [(*p.given, p.target) for p in slide_window(0, length, window, "skip-gram")]
    cbow = [(p.target, each) for p in slide_window(0, length, window, "cbow") for each in p.given]
    assert skip_gram == cbow == pairs


def test_sentences_end_at_stops_and_lines_and_lose_their_punctuation():
    words, sentences = read_sentences("We eat. WE run\n\n고양이 😀, we")
    assert words == ["we", "eat", "run", "고양이", "😀"]
    assert sentences == [[0, 1], [0, 2], [3, 4, 0]]


def test_noise_follows_the_three_quarter_power_and_is_never_the_target():
    training = train_in_steps("a b\n" * 1600 + "a c\n" * 100, negatives=1)
    noise = [step.candidates[1] for step in training.steps if step.target == 0]
    assert set(noise) == {1, 2}
    assert noise.count(2) / len(noise) == pytest.approx(1 / 9, abs=0.02)  # 16^0.75 is 8
    few = train_in_steps("a b c", negatives=5)
    assert all(sorted(step.candidates) == [0, 1, 2] for step in few.steps)


def test_a_run_is_whole_passes_and_repeats_with_its_seed():
    training = train_in_steps(TEXT)
    first = training.places[: training.steps_a_pass]
    assert all(training.places.count(p) == len(training.steps) / len(first) for p in first)
    assert (training.tables()[0] == train_in_steps(TEXT).tables()[0]).all()
    assert (training.tables()[0] != train_in_steps(TEXT, seed=1).tables()[0]).all()


def test_words_that_keep_the_same_company_end_up_nearest():
    training = train_in_steps(TEXT)
    groups = company_groups(training)
    named = [[training.words[word] for word in group] for group in groups]
    assert ["rice", "fish"] in named and ["cats", "dogs"] in named
    at_home = words_at_home(training, groups)
    assert at_home[0] < at_home[-1] and at_home[-1] >= 4
    assert not words_at_home(training, []).any()


def test_the_map_is_a_projection_that_keeps_the_corners_of_a_box_apart():
    corners = np.array([[x, y, z] for x in (0, 1.2) for y in (0, 1.1) for z in (0, 1)])
    axes = clearest_plane(corners)  # PCA would lay them on top of each other in twos
    np.testing.assert_allclose(axes.T @ axes, np.eye(2), atol=1e-6)
    distances = np.linalg.norm((corners[:, None] - corners) @ axes, axis=-1)
    assert distances[np.triu_indices(8, 1)].min() > 0.4


@pytest.mark.parametrize(
    ("text", "options", "advice"),
    [
        (" ", {}, "is empty"),
        ("One.\nTwo.", {}, "two or more words"),
        ("?!", {}, "two or more words"),
        (" ".join(f"w{number}" for number in range(121)), {}, "121 different words"),
        (TEXT, {"rate": 50.0}, "lower the rate"),
        (TEXT, {"window": 0}, "above 0"),
        (TEXT, {"architecture": "glove"}, "skip-gram or cbow"),
    ],
)
def test_bad_input_is_explained(text, options, advice):
    with pytest.raises(lab.LabError, match=advice):
        train_in_steps(text, **options)


def test_it_can_be_stopped():
    def stop(doing, share):
        if share > 0.5:
            raise Stopped

    with pytest.raises(Stopped):
        train_in_steps(TEXT, progress=stop)
