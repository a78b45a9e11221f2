"""`lab.compare`: does a model or a strategy help on a user's own data?"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from lab.data.corpus import Corpus, open_corpus
from lab.data.fetching.sources import Source
from lab.data.rows import Examples
from lab.downstream.answers import answers, head_of
from lab.downstream.shape import TASK
from lab.errors import quoted
from lab.experiments.comparison_arms import (
    Entrant,
    Parents,
    entrants,
    refuse_options_of_one_run,
    seeds_from,
)
from lab.experiments.comparison_result import Arm, Comparison, conclude
from lab.experiments.comparison_rows import Parts, divide
from lab.experiments.intervals import interval
from lab.experiments.results import Row, row_of
from lab.experiments.scoring import score_answers, trivial_answers
from lab.finetuning import task_data
from lab.finetuning.metrics import metrics
from lab.finetuning.run import Finetuning
from lab.finetuning.settings import check_combination, usual_tuning
from lab.model import Model
from lab.progress import Progress, progress_bar, silent
from lab.training.measures import Diverged
from lab.training.objective import TrainingError
from lab.training.watching import speaks

_REHEARSED_ROWS = 16
_ON_MANY_ARMS = (
    "Each interval is for one difference alone, so among many arms one may stand out by chance."
)


def compare(
    models: Parents,
    data: Source,
    *,
    strategies: str | Iterable[str] = "full",
    seeds: int | Iterable[int] = 3,
    labels: int | None = None,
    test: Source | None = None,
    rate: float | Iterable[float] | None = None,
    metric: str | None = None,
    unlabelled: Source | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Comparison:
    """Fine-tune each model under each strategy on `data`, and say whether they really differ.

    `models` is one or several names, runs or models, or a dict that gives each a name of your own.
    Each model under each of `strategies` is an *arm*, and every arm is set against the first. All
    get the same rows and the same `seeds`, which is a count or a list. With `labels`, each seed
    draws so many rows to learn from.

    The arms are scored on up to 2,000 rows of `test`, or else of the source's test or dev split,
    or else of a quarter that is held out. Texts that a fine-tuned model has learned do not count.
    `metric` names one of `lab.evaluate`'s scores, and is by default the first.

    With the first seed, each arm tries three rates, and up to two more while the best is at an
    edge. Validation rows choose among them. `rate` is one rate to use in place of that search, or
    a list to try. `unlabelled` is text for the arms that tune a language model first. Further
    keywords are `lab.finetune`'s settings, for every arm.

    >>> found = lab.compare("bert-mini", "demo-sentiment", strategies=["scratch", "full"])
    >>> found.conclusion, found.arms[1].difference.low
    """
    refuse_options_of_one_run(settings)
    chosen_seeds = seeds_from(seeds)
    with progress_bar() as bar:
        progress = bar if speaks(quiet) else silent
        field = entrants(models, strategies, rate, progress)
        whole = task_data.read_training(data, progress)
        for entrant in field:
            check_combination(entrant.strategy, whole.task, whole.name)
        task_data.check_can_be_learned(whole)
        taught = [head_of(each.parent).shape for each in field if TASK in each.parent.heads]
        searches = len(field[0].rates) > 1
        parts = divide(data, whole, test, taught, searches=searches, progress=progress)
        text = None if unlabelled is None else open_corpus(unlabelled, progress=progress)
        runs = _Runs(field, parts, chosen_seeds, labels, metric, text, settings, progress)
        return runs.comparison(whole.name)


@dataclass(frozen=True)
class _Outcome:
    row: Row
    rate: float
    validation: dict[float, float | None]
    diverged: int


class _Runs:
    """Every run of a comparison. Whatever can be refused is refused before the first."""

    def __init__(
        self,
        field: Sequence[Entrant],
        parts: Parts,
        seeds: list[int],
        labels: int | None,
        metric: str | None,
        unlabelled: Corpus | None,
        settings: dict[str, Any],
        progress: Progress,
    ) -> None:
        self.field, self.parts, self.seeds = field, parts, seeds
        self.settings, self.progress = settings, progress
        self.training = {seed: _drawn(parts.pool, labels, seed) for seed in seeds}
        self.first = self.training[seeds[0]]
        self.metric = _metric(metric, parts.test, trivial_answers(self.first, parts.test)[1])
        self.unlabelled = unlabelled and parts.hide_from(unlabelled)
        for entrant in field:  # a run checks its settings as it is made
            progress("Checking the arms", None)
            self._run(entrant, _few_of(self.first), entrant.rates[0], seeds[0])
        if unlabelled and not any(map(self._reads_text, field)):
            raise TrainingError("No arm reads unlabelled text: add ulmfit, or set lm_epochs.")

        self.notes = task_data.notes_on(self.first, parts.test) + list(parts.validation.notices)
        if labels and labels > len(parts.pool):
            self.notes.append(f"There are only {len(parts.pool):,} rows to learn from.")
        self.notes += [_ON_MANY_ARMS] * (len(field) > 2)
        self._done, self._count = 0, sum(len(each.rates) + len(seeds) - 1 for each in field)

    def comparison(self, data: str) -> Comparison:
        outcomes = [self._outcome(entrant) for entrant in self.field]
        name = trivial_answers(self.first, self.parts.test)[0]
        baseline = self._row(name, [self._answers(None, self.parts.test, s) for s in self.seeds])
        arms = [
            _arm(entrant, outcome, outcomes[0], baseline)
            for entrant, outcome in zip(self.field, outcomes, strict=True)
        ]
        used = {"training": self.first, "validation": self.parts.validation}
        return Comparison(
            arms=arms,
            conclusion=conclude(arms),
            metric=self.metric,
            baseline=baseline.mean,
            baseline_name=name,
            data=data,
            test=self.parts.test.name,
            rows={part: len(rows) for part, rows in (used | {"test": self.parts.test}).items()},
            seeds=self.seeds,
            notes=list(dict.fromkeys(self.notes)),
        )

    def _outcome(self, entrant: Entrant) -> _Outcome:
        rate, model, validation = self._search(entrant)
        found, diverged = [], 0
        for seed in self.seeds:
            if seed != self.seeds[0]:
                model = self._trained(entrant, rate, seed)
            diverged += model is None
            found.append(self._answers(model, self.parts.test, seed))
        return _Outcome(self._row(entrant.name, found), rate, validation, diverged)

    def _search(self, entrant: Entrant) -> tuple[float, Model | None, dict[float, float | None]]:
        """The best rate, its model, and every rate's score. No test row is read."""
        rates, rows, seed = entrant.rates, self.parts.validation, self.seeds[0]
        if len(rates) == 1:
            return rates[0], self._trained(entrant, rates[0], seed), {}
        scores: dict[float, float | None] = {}
        best_score, best_rate, best_model = -math.inf, rates[0], None
        while rate := entrant.next_rate(scores, best_rate):
            self._count += rate not in rates
            scores[rate] = None
            if model := self._trained(entrant, rate, seed):
                found = metrics(rows.task, rows, self._answers(model, rows, seed))
                scores[rate] = score = round(100 * found.get(self.metric, 0.0), 3)
                if score > best_score:
                    best_score, best_rate, best_model = score, rate, model
            elif best_model is None:
                best_rate = min(scores)
        return best_rate, best_model, dict(sorted(scores.items()))

    def _trained(self, entrant: Entrant, rate: float, seed: int) -> Model | None:
        """None if the run diverged."""
        self._done += 1
        self._report(0)
        text = self.unlabelled if self._reads_text(entrant) else None
        run = self._run(entrant, self.training[seed], rate, seed, text)
        try:
            for event in run.events():
                self._report(0 if run.language_model else event.step / run.objective.steps)
        except Diverged:
            return None
        if seed == self.seeds[0]:
            said = {*self.notes, run.summary, task_data.NONE_HELD_OUT}
            self.notes += [f"{entrant.name}: {note}" for note in run.notes if note not in said]
        return run.model

    def _run(
        self, entrant: Entrant, rows: Examples, rate: float, seed: int, text: Corpus | None = None
    ) -> Finetuning:
        own: dict[str, Any] = {"rate": rate, "seed": seed, "unlabelled": text, "hold_out": 0}
        return Finetuning(entrant.parent, rows, strategy=entrant.strategy, **self.settings | own)

    def _reads_text(self, entrant: Entrant) -> bool:
        usual = usual_tuning(entrant.strategy, entrant.parent)
        asked = (self.settings.get(key, getattr(usual, key)) for key in ("lm_epochs", "new_words"))
        return any(asked)

    def _answers(self, model: Model | None, rows: Examples, seed: int) -> list[Any]:
        """A run that diverged has learned nothing, and answers as the baseline does."""
        if model is None:
            return trivial_answers(self.training[seed], rows)[1]
        return answers([model], rows)

    def _row(self, name: str, by_seed: list[list[Any]]) -> Row:
        test = self.parts.test
        measures = [score_answers(test, each, self.metric) for each in by_seed]
        return row_of(test.name, name, self.metric, measures)

    def _report(self, share: float) -> None:
        self.progress("Comparing", (self._done - 1 + share) / self._count)


def _arm(entrant: Entrant, outcome: _Outcome, first: _Outcome, baseline: Row) -> Arm:
    row, rates = outcome.row, list(outcome.validation)
    own = interval([(1, row)])
    return Arm(
        name=entrant.name,
        model=entrant.parent.name,
        strategy=entrant.strategy,
        scores=row.scores,
        mean=own.difference,
        low=own.low,
        high=own.high,
        difference=None if outcome is first else interval([(1, row), (-1, first.row)]),
        over_baseline=interval([(1, row), (-1, baseline)]),
        rate=outcome.rate,
        validation=outcome.validation,
        at_edge=len(rates) > 1 and outcome.rate in (rates[0], rates[-1]),
        diverged=outcome.diverged,
    )


def _drawn(pool: Examples, labels: int | None, seed: int) -> Examples:
    has_classes = pool.task in ("classification", "coreference")
    least = max(2, len(pool.labels) * has_classes)
    if labels is not None and not (isinstance(labels, Integral) and labels >= least):
        raise TrainingError(
            f"The number of labels is {quoted(labels)}: give a whole number, {least:,} or more"
            + ", so that each class has a row" * has_classes
            + "."
        )
    drawn = pool if labels is None else replace(pool.sample(labels, seed), name=pool.name)
    task_data.check_can_be_learned(drawn)
    return drawn


def _few_of(rows: Examples) -> Examples:
    """Enough to make a run, which for a frozen model reads every row that it is given."""
    try:
        task_data.check_can_be_learned(few := rows.sample(_REHEARSED_ROWS))
    except TrainingError:  # a rare tag or answer is not among them
        return rows
    return few


def _metric(asked: str | None, test: Examples, given: list[Any]) -> str:
    known = [name for name in metrics(test.task, test, given) if name != "RMSE"]  # not in points
    if asked is not None and asked not in known:
        raise TrainingError(
            f"Arms cannot be compared by {quoted(asked)} here: choose from {', '.join(known)}."
        )
    return asked or known[0]
