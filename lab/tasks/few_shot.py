"""Zero-, one- and few-shot accuracy. No weight changes: the examples are only in the prompt."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal, get_args

from lab.errors import LabError, TextError, quoted
from lab.model import Model
from lab.progress import Progress, silent
from lab.tasks.generation import complete
from lab.tasks.prompt_tokens import prompt_ids, spell
from lab.tasks.prompts import FewShotTask, Item
from lab.tasks.scoring import likelihoods

Rule = Literal["token", "sum", "character", "calibrated"]
"""How choices are compared: by log-probability per token (GPT-3), summed (lm-evaluation-harness's
`acc`), per character (its `acc_norm`), or less that after a bare "Answer:" (GPT-3 on ARC)."""
RULES: tuple[Rule, ...] = get_args(Rule)

_BARE_PROMPT = "Answer: "
_TOKENS_SHOWN = 4  # an answer that has gone wrong is written this far, to show what it was


@dataclass(frozen=True)
class Answer:
    text: str
    right: bool
    scores: tuple[float, ...] = ()  # of the item's choices


@dataclass(frozen=True)
class Trial:
    """Every held-out item, asked after the same examples."""

    shots: int
    draw: int
    answers: Mapping[Rule, tuple[Answer, ...]] = field(repr=False)  # the same unless it chooses
    perplexity: float | None = None  # of last words, per word

    def accuracy(self, rule: Rule = "token") -> float:
        if rule not in self.answers:
            raise LabError(f"There is no rule {quoted(rule)}: use {', '.join(self.answers)}.")
        return fmean(answer.right for answer in self.answers[rule])


@dataclass(frozen=True)
class Point:
    """The mean accuracy over the draws, and that of the worst and of the best."""

    shots: int
    mean: float
    low: float
    high: float


def curve(trials: Sequence[Trial], rule: Rule = "token") -> list[Point]:
    """Accuracy against the number of examples."""
    found: dict[int, list[float]] = {}
    for trial in trials:
        found.setdefault(trial.shots, []).append(trial.accuracy(rule))
    return [Point(k, fmean(each), min(each), max(each)) for k, each in sorted(found.items())]


def schedule(task: FewShotTask, shots: Sequence[int]) -> list[tuple[int, int]]:
    """The (shots, draw) of each trial. One whole curve comes first, and then the next draw's."""
    return [(k, draw) for draw in range(len(task.draws)) for k in shots if k or not draw]


def few_shot(
    model: Model,
    task: FewShotTask,
    shots: Sequence[int] = (0, 1, 2, 4, 8),
    *,
    progress: Progress = silent,
) -> Iterator[Trial]:
    """Yield a trial for each number of examples and each draw. `curve` sums them up.

    >>> task = few_shot_task(lab.read_examples("demo-translation"), "Translate English to French:")
    >>> curve(list(few_shot(model, task)))
    """
    task.prompt(task.items[0], most := max(shots, default=0))
    if reason := why_too_long(model, task, most):
        raise TextError(reason)
    examiner = Examiner(model, task)
    for k, draw in schedule(task, shots):
        yield examiner.trial(k, draw, progress)


def shots_that_fit(model: Model, task: FewShotTask, most: int) -> int:
    """How many examples, up to `most`, leave room for every item and its answer in every draw.
    -1 means that an item does not fit even alone."""
    context = model.backbone.context
    if context is None or _longest(model, task, most) <= context:
        return most
    return bisect_right(range(most), context, key=lambda k: _longest(model, task, k)) - 1


def why_too_long(model: Model, task: FewShotTask, shots: int, called: str = "") -> str | None:
    """A sentence on how many examples fit, or None if `shots` do."""
    fit = shots_that_fit(model, task, shots)
    if fit == shots:
        return None
    limit = f"{called or model.name} reads at most {model.backbone.context:,}"
    if fit < 0:
        return (
            f"Even with no examples a prompt has {_longest(model, task, 0):,} tokens and {limit}: "
            "choose shorter texts."
        )
    return (
        f"With k = {shots} a prompt has {_longest(model, task, shots):,} tokens and {limit}: "
        f"{fit} {'example fits' if fit == 1 else 'examples fit'}."
    )


def _longest(model: Model, task: FewShotTask, shots: int) -> int:
    def length(item: Item, answer: str, k: int = 0, draw: int = 0) -> int:
        return len(prompt_ids(model, task.prompt(item, k, draw) + answer))

    asked = [(item, answer) for item in task.items for answer in item.choices or [item.answer]]
    longest = max(asked, key=lambda each: length(*each))
    return max(length(*longest, shots, draw) for draw in range(len(task.draws)))


class Examiner:
    """Puts a task to a model, one trial at a time. The calibrated rule has every choice read once
    more, which is saved if `rules` leaves it out."""

    def __init__(self, model: Model, task: FewShotTask, rules: Sequence[Rule] = RULES) -> None:
        self.model, self.task, self.rules = model, task, rules
        self._bare: dict[str, float] = {}

    def trial(self, shots: int, draw: int = 0, progress: Progress = silent) -> Trial:
        items, rules = self.task.items, self.rules
        prompts = [self.task.prompt(item, shots, draw) for item in items]
        if self.task.method == "choose":
            return Trial(shots, draw, self._choose(prompts, progress))
        if self.task.method == "write":
            return Trial(shots, draw, dict.fromkeys(rules, self._write(prompts, progress)))
        pairs = [(prompt, item.answer) for prompt, item in zip(prompts, items, strict=True)]
        found = likelihoods(self.model, pairs, progress=progress)
        answers = tuple(Answer(each.guess.strip(" "), each.greedy) for each in found)
        perplexity = math.exp(min(700, -fmean(each.log_probability for each in found)))
        return Trial(shots, draw, dict.fromkeys(rules, answers), perplexity)

    def _choose(self, prompts: list[str], progress: Progress) -> dict[Rule, tuple[Answer, ...]]:
        items, bare = self.task.items, self._bare
        if "calibrated" in self.rules and not bare:
            choices = list(dict.fromkeys(choice for item in items for choice in item.choices))
            alone = likelihoods(self.model, [(_BARE_PROMPT, c) for c in choices], progress=progress)
            bare |= {c: each.log_probability for c, each in zip(choices, alone, strict=True)}
        pairs = [(p, c) for p, item in zip(prompts, items, strict=True) for c in item.choices]
        found = iter(likelihoods(self.model, pairs, progress=progress))
        answers: dict[Rule, list[Answer]] = {rule: [] for rule in self.rules}
        for item in items:
            own = [(choice, next(found)) for choice in item.choices]
            by_rule: dict[Rule, list[float]] = {
                "token": [each.log_probability / each.tokens for _, each in own],
                "sum": [each.log_probability for _, each in own],
                "character": [each.log_probability / len(choice) for choice, each in own],
                "calibrated": [each.log_probability - bare[choice] for choice, each in own if bare],
            }
            for rule in self.rules:
                scores = by_rule[rule]
                picked = item.choices[scores.index(max(scores))]
                answers[rule].append(Answer(picked, picked == item.answer, tuple(scores)))
        return {rule: tuple(each) for rule, each in answers.items()}

    def _write(self, prompts: list[str], progress: Progress) -> tuple[Answer, ...]:
        """The first line of the greedy continuation must be the answer, but for letter case,
        spacing and a full stop."""
        tokenizer, items = self.model.tokenizer, self.task.items
        eos = tokenizer.roles.get("eos")
        has_lines = "\n" in tokenizer.decode(tokenizer.encode("a\na", special=False).ids)

        def line(position: int, ids: list[int]) -> tuple[str, bool]:
            """What was written of the answer, and whether that is all of it."""
            text = spell(tokenizer, [token for token in ids if token != eos])
            if not has_lines:  # such a model cannot end a line, so it is told how much to write
                wanted = tokenizer.encode(items[position].answer, special=False).ids
                return text.strip(), len(ids) >= len(wanted) or ids[-1] == eos
            lines = text.lstrip().split("\n")
            count = items[position].answer.count("\n") + 1
            return "\n".join(lines[:count]).strip(), len(lines) > count or ids[-1] == eos

        def is_done(position: int, ids: list[int]) -> bool:
            text, is_whole = line(position, ids)
            answer = items[position].answer
            may_match = "".join(_words(answer)).startswith("".join(_words(text.rstrip("\ufffd"))))
            endless = len(ids) > len(answer.encode()) + _TOKENS_SHOWN
            return is_whole or endless or (not may_match and len(ids) >= _TOKENS_SHOWN)

        answers = []
        for position, ids in enumerate(complete(self.model, prompts, is_done, progress=progress)):
            text, is_whole = line(position, ids)
            right = is_whole and _words(text) == _words(items[position].answer)
            answers.append(Answer(text if is_whole else f"{text}…", right))
        return tuple(answers)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+|\S", text.casefold().strip().removesuffix("."))
