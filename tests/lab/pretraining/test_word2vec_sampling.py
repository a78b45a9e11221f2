import math
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.data.token_cache import TokenCache
from lab.pretraining import word2vec_sampling as sampling
from tests import references

lengths = st.lists(st.integers(0, 300), min_size=1, max_size=30).filter(any)


def numbered(lengths, window=3, keep=1.0, seed=0):
    """A sampler over sentences of these lengths, in which each token's id is its position."""
    starts = np.cumsum([0, *lengths])
    tokens = TokenCache(None, "", np.arange(starts[-1], dtype="u4"), starts, None, ())
    return sampling.Sampler(tokens, np.full(starts[-1], keep), window, seed)


def test_subsampling_and_noise_follow_gensim():
    counts = np.array([50_000, 9_000, 700, 80, 5])
    theirs = references.gensim().Word2Vec(sample=1e-3, min_count=1, vector_size=4)
    theirs.build_vocab_from_freq({str(word): count for word, count in enumerate(counts.tolist())})
    keep = [theirs.wv.get_vecattr(str(word), "sample_int") / 2**32 for word in range(5)]
    np.testing.assert_allclose(sampling.keep_chances(counts, 1e-3), keep, rtol=1e-6)
    noise = theirs.cum_table / theirs.cum_table[-1]
    np.testing.assert_allclose(sampling.noise_shares(counts).cumsum(), noise, rtol=1e-6)
    assert sampling.keep_chances(counts, 0).tolist() == [1] * 5


@settings(max_examples=25)
@given(st.lists(st.integers(0, 10**6), min_size=1, max_size=50).filter(any))
def test_noise_is_drawn_in_proportion_by_numpy_and_torch_alike(counts):
    shares = sampling.noise_shares(np.array(counts))
    aliases, places = sampling.alias_table(shares), np.arange(2**32 - 50_000, 2**32 + 50_000)
    drawn = sampling.noise_word(sampling.scramble(places), aliases)
    found = np.bincount(drawn, minlength=len(counts)) / len(places)
    np.testing.assert_allclose(found, shares, atol=0.008)
    assert not found[shares == 0].any()
    on_device = sampling.noise_word(sampling.scramble(torch.tensor(places)), torch.tensor(aliases))
    np.testing.assert_array_equal(on_device, drawn)


@given(lengths, st.integers(0, 5), st.integers(0, 2**63 - 1))
def test_an_epoch_reads_every_token_once(lengths, epoch, seed):
    sampler = numbered(lengths, seed=seed)
    windows = sampler.windows(range(epoch * sampler.passages, (epoch + 1) * sampler.passages))
    assert sorted(windows.words) == list(range(sum(lengths)))
    assert windows.tokens == sum(lengths)


@settings(max_examples=40)
@given(lengths, st.integers(1, 12), st.sampled_from([0, 0.3, 1]))
def test_windows_stay_in_their_sentence_and_uses_count_them(lengths, window, keep):
    windows = numbered(lengths, window, keep).windows(range(9))
    sentence = np.repeat(np.arange(len(lengths)), lengths)[windows.words]
    uses = Counter()
    for centre, (before, after) in enumerate(zip(windows.before, windows.after, strict=True)):
        assert max(before, after) <= window
        assert sentence[centre - before] == sentence[centre] == sentence[centre + after]
        uses.update(set(range(centre - before, centre + after + 1)) - {centre})
    assert windows.uses().tolist() == [uses[place] for place in range(len(sentence))]


@given(lengths, st.integers(0, 12))
def test_sharing_out_the_rows_changes_no_draw(lengths, cut):
    sampler = numbered(lengths, keep=0.5)
    whole, *parts = map(sampler.windows, (range(12), range(cut), range(cut, 12)))
    for name in ("words", "before", "after", "luck"):
        joined = np.concatenate([getattr(part, name) for part in parts])
        np.testing.assert_array_equal(joined, getattr(whole, name))


def test_radii_are_uniform_and_subsampling_comes_first_and_anew_in_each_epoch():
    sampler = numbered([2000] * 50, window=5, keep=0.25)
    epoch = sampler.passages
    first, second = sampler.windows(range(epoch)), sampler.windows(range(epoch, 2 * epoch))
    assert len(first.words) / first.tokens == pytest.approx(0.25, abs=0.01)
    radii = np.bincount(np.maximum(first.before, first.after)) / len(first.words)
    np.testing.assert_allclose(radii, [0, 0.2, 0.2, 0.2, 0.2, 0.2], atol=0.015)
    reach = first.words[np.arange(len(first.words)) + first.after] - first.words
    assert math.isclose(reach.mean(), 3 / 0.25, rel_tol=0.05)
    again = np.isin(first.words, second.words).mean()
    assert again == pytest.approx(0.25, abs=0.02)
    assert (
        sampler.order(np.arange(epoch)).tolist() != sampler.order(np.arange(epoch) + epoch).tolist()
    )
