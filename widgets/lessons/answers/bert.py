"""Lesson 8: BERT's pretraining."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

import lab
from lab.tasks.masked_words import guess_masked
from lab.text.masking import Recipe, mask_ids
from lab.text.pieces import Ids, describe_vocabulary
from widgets.lessons.exercises import Cases, exercise
from widgets.lessons.measures import tally


def pair_input(first: list[str], second: list[str]) -> tuple[list[str], list[int]]:
    a, b = ["[CLS]", *first, "[SEP]"], [*second, "[SEP]"]
    return a + b, [0] * len(a) + [1] * len(b)


@exercise(
    pair_input,
    "[CLS] and the first [SEP] belong to segment 0, and the last [SEP] to segment 1.",
    {
        "A second [SEP] ends the input.": lambda a, b: [part[:-1] for part in pair_input(a, b)],
        "The first [SEP] is still in segment 0.": lambda a, b: (
            pair_input(a, b)[0],
            [0] * (len(a) + 1) + [1] * (len(b) + 2),
        ),
    },
)
def _pair_input() -> Cases:
    model = lab.load("bert-mini")
    for texts in (("It rained.", "We left."), ("Who knocked?", "The landlady did.")):
        pieces = tuple(list(model.align(text).tokens[1:-1]) for text in texts)
        both = model.align(*texts)
        yield pieces, (list(both.tokens), both.encoding.segments)


def tokens_to_guess(length: int, rate: float) -> int:
    return max(1, round(rate * length))


@exercise(
    tokens_to_guess,
    "round() gives the nearest whole number, and max() keeps it from falling to 0.",
    {
        "Even the shortest text gives one.": lambda length, rate: round(rate * length),
        "Round to the nearest, not down.": lambda length, rate: max(1, int(rate * length)),
    },
)
def _tokens_to_guess() -> Cases:
    for length, rate in ((128, 0.15), (512, 0.15), (3, 0.15), (64, 0.4)):
        yield (length, rate), Recipe(rate=rate).budget(length)


def choose_words(tokens: Sequence[str], rng: Generator) -> list[int]:
    words: list[list[int]] = []
    specials = ("[CLS]", "[SEP]")
    for position, token in enumerate(tokens):
        if token.startswith("##") and tokens[position - 1] not in specials:
            words[-1].append(position)
        elif token not in specials:
            words.append([position])
    budget = max(1, round(0.15 * len(tokens)))
    chosen: list[int] = []
    for index in rng.permutation(len(words)):
        if len(chosen) + len(words[index]) <= budget:
            chosen += words[index]
    return chosen


@exercise(
    choose_words,
    "First make a list of words, each a list of positions. Go through rng.permutation(len(words)), "
    "and take each word that still fits the budget.",
    {
        "That hides single pieces. A word's pieces go together.": lambda tokens, rng: choose_words(
            [token.lstrip("#") for token in tokens], rng
        ),
    },
    measure=tally,
)
def _choose_words() -> Cases:
    model = lab.load("bert-mini")
    vocabulary = describe_vocabulary(model.tokenizer)
    whole = model.align("The kittens slept by the stove.").ids
    pair = model.align("Blackberries grew by the conference room.", "Kittens ate them all.").ids
    cut = np.delete(pair, [1, pair.tolist().index(pair[-1]) + 1])  # both texts start in mid-word
    for ids in (whole, cut):

        def by_the_lab(_: object, rng: Generator, ids: Ids = ids) -> list[int]:
            return list(mask_ids(ids, vocabulary, rng, Recipe("word")).positions)

        tokens = [model.tokenizer.token(each) for each in ids.tolist()]
        expected = tally(by_the_lab, tokens, np.random.default_rng(1))
        yield (tokens, np.random.default_rng(0)), expected


def masked_word_loss(probabilities: list[float], fates: list[str]) -> float:
    chosen = [p for p, fate in zip(probabilities, fates, strict=True) if fate != "untouched"]
    return sum(-math.log(p) for p in chosen) / len(chosen)


@exercise(
    masked_word_loss,
    'Keep the positions whose fate is not "untouched", and take the mean of -log p there.',
    {
        "Random and kept tokens are scored too.": lambda ps, fates: masked_word_loss(
            ps, [fate if fate == "mask" else "untouched" for fate in fates]
        ),
        "Untouched tokens are not scored.": lambda ps, _: masked_word_loss(ps, ["mask"] * len(ps)),
    },
)
def _masked_word_loss() -> Cases:
    model, text = lab.load("bert-mini"), "He lit the lamp and began to read."
    for seed in range(3):
        masked = lab.mask(model, text, rate=0.5, seed=seed, shares=(0.5, 0.25, 0.25))
        guesses = guess_masked(model, masked)
        chances = [1.0] * len(masked.fates)  # as if it copied the tokens that it is not asked for
        for guess in guesses:
            chances[guess.position] = guess.probability
        yield (chances, list(masked.fates)), sum(guess.loss for guess in guesses) / len(guesses)
