"""The probability of a text, by the chain rule: P(w₁ … wₙ) = Π P(wᵢ | w₁ … wᵢ₋₁)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from lab.errors import TextError
from lab.model import Model, check_fits
from lab.progress import Progress, silent
from lab.tasks.prefix import TOKENS_AT_ONCE, Prefix
from lab.tasks.prompt_tokens import Split, spell, split, start_token, without_last_spaces
from lab.text.checks import check_text
from lab.text.words import Span
from lab.trace import Alignment

_WORTH_A_PASS = 32  # tokens: a pass of its own costs about as much as reading this many again


@dataclass(frozen=True)
class Candidate:
    id: int
    text: str  # with the space before it, if it has one
    probability: float


@dataclass(frozen=True)
class ScoredToken:
    id: int
    label: str
    span: Span  # its characters in the text, perhaps with the space before them
    log_probability: float | None  # None for a first token with nothing before it
    rank: int | None  # 1 where it was the model's first choice
    candidates: tuple[Candidate, ...]  # the likeliest tokens in its place

    @property
    def surprisal(self) -> float | None:
        """In bits: each one halves the probability."""
        return None if self.log_probability is None else -self.log_probability / math.log(2)


@dataclass(frozen=True)
class Score:
    tokens: tuple[ScoredToken, ...]
    following: tuple[Candidate, ...]  # the likeliest tokens after the text

    @property
    def log_probability(self) -> float:
        """The natural logarithm of the text's probability."""
        return sum(token.log_probability or 0.0 for token in self.tokens)

    @property
    def perplexity(self) -> float:
        """The model was, on average, as unsure as if choosing evenly among this many tokens."""
        scored = sum(token.log_probability is not None for token in self.tokens)
        return math.exp(-self.log_probability / scored) if scored else math.nan


def score(
    model: Model, text: str, given: str = "", *, top: int = 10, progress: Progress = silent
) -> Score:
    """P(text), or P(text | given), token by token, with the `top` candidates for each place.

    A space is put between the two unless there is one. The model first reads its start token, so
    that the first word has a probability too; a model without one leaves that word unscored.
    """
    prefix = Prefix(model)
    text = without_last_spaces(check_text(text))
    given = check_text(given, "given text") if given.strip() else ""
    if given and not (given[-1].isspace() or text[0].isspace()):
        given += " "
    encoding = model.tokenizer.encode(given + text, special=False)
    own = [place for place, (_, end) in enumerate(encoding.offsets) if end > len(given)]
    if not own:
        raise TextError("This model's tokenizer drops all of the text: type some words.")
    opening = start_token(model.tokenizer)
    ids = opening + encoding.ids
    check_fits(model, len(ids), "text, with what comes before it," if given else "text")

    first = max(1, len(opening) + own[0])
    states = prefix.read([ids], progress)[0, first - 1 :]
    found: list[tuple[float | None, int | None, tuple[Candidate, ...]]] = []
    if first > len(opening) + own[0]:
        found.append((None, None, ()))
    # Each is (the token before, the target). Of the last state, only the candidates count.
    steps = pairwise([*ids[first - 1 :], 0])
    for number, part in enumerate(states.split(TOKENS_AT_ONCE)):
        progress("Scoring the text", number * TOKENS_AT_ONCE / len(states))
        for row, (before, target) in zip(prefix.predict(part), steps, strict=False):
            rank = int((row > row[target]).sum()) + 1
            found.append((float(row[target]), rank, likeliest(model, row, top, [before])))

    labels = Alignment(given + text, None, encoding, None).labels
    tokens = []
    for place, result in enumerate(found[:-1], own[0]):
        start, end = (max(0, offset - len(given)) for offset in encoding.offsets[place])
        tokens.append(ScoredToken(encoding.ids[place], labels[place], (start, end), *result))
    return Score(tuple(tokens), found[-1][2])


def likeliest(
    model: Model, log_probabilities: Tensor, count: int, after: Sequence[int]
) -> tuple[Candidate, ...]:
    best = log_probabilities.topk(min(count, len(log_probabilities)))
    return tuple(
        Candidate(token, spell(model.tokenizer, [token], after), probability)
        for token, probability in zip(
            best.indices.tolist(), best.values.exp().tolist(), strict=True
        )
    )


@dataclass(frozen=True)
class Likelihood:
    """Of one continuation after its context."""

    log_probability: float
    tokens: int
    greedy: bool  # every token was the model's first choice
    guess: str  # its first choices, up to the first that was not the continuation's


def likelihoods(
    model: Model, pairs: Sequence[tuple[str, str]], *, progress: Progress = silent
) -> list[Likelihood]:
    """P(continuation | context) for many (context, continuation) pairs.

    What all the contexts start with, such as a prompt's examples, is read once. So is a context
    with several long continuations.
    """
    prefix = Prefix(model)
    splits = [split(model, *pair) for pair in pairs]
    if not splits:
        return []
    check_fits(model, max(len(each.ids) for each in splits), "prompt")
    prefix = prefix.through([each.ids[: each.start] for each in splits], progress)

    by_context: dict[tuple[int, ...], list[Split]] = {}
    for each in dict.fromkeys(splits):
        by_context.setdefault(each.ids[: each.start], []).append(each)
    found: dict[Split, Likelihood] = {}

    def measure(start: Prefix, wanted: list[Split]) -> None:
        # The last token is predicted, never read, so one-token answers share a row.
        by_row: dict[tuple[int, ...], list[Split]] = {}
        for each in wanted:
            by_row.setdefault(each.ids[:-1], []).append(each)
        rows = list(by_row)
        for batch in start.batches([len(row) for row in rows]):
            progress("Scoring the answers", len(found) / len(splits))
            # Padding comes last, where a left-to-right model cannot see it from the text.
            longest = len(rows[batch[-1]])
            padded = [(rows[row] + (0,) * longest)[len(start) : longest] for row in batch]
            states = start.branched(len(batch)).read(padded, progress)
            members = [(at, each) for at, row in enumerate(batch) for each in by_row[rows[row]]]
            needed = [
                states[at, each.start - 1 - len(start) : len(each.ids) - 1 - len(start)]
                for at, each in members
            ]
            predicted = start.predict(torch.cat(needed)).split([len(part) for part in needed])
            for (_, each), part in zip(members, predicted, strict=True):
                found[each] = _likelihood(model, part, each.ids[each.start :])

    pooled = []
    for context, group in by_context.items():
        repeats = len({each.ids[:-1] for each in group}) - 1
        if prefix.cache is not None and repeats * (len(context) - len(prefix)) > _WORTH_A_PASS:
            measure(prefix.through([context], progress), group)
        else:
            pooled += group
    measure(prefix, pooled)
    return [found[each] for each in splits]


def _likelihood(model: Model, predicted: Tensor, targets: tuple[int, ...]) -> Likelihood:
    best = predicted.argmax(dim=-1).tolist()
    misses = [place for place, target in enumerate(targets) if best[place] != target]
    return Likelihood(
        log_probability=float(predicted[range(len(targets)), list(targets)].sum()),
        tokens=len(targets),
        # To predict "some unknown word" is not to know which.
        greedy=not misses and model.tokenizer.roles.get("unk") not in targets,
        guess=spell(model.tokenizer, best[: misses[0] + 1] if misses else best),
    )
