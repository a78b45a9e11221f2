"""Fine-tuning several arms on several tasks, each with the same search for its rate."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from lab.data.corpus import open_corpus
from lab.downstream.answers import answers, head_of
from lab.experiments import abstaining
from lab.experiments.jobs import SEEDS, WHOLE_JOB, Job, JobRunner
from lab.experiments.pretrained import Pretrained
from lab.experiments.rate_search import MOST_FURTHER, best_rate, further_rate
from lab.experiments.results import Row, row_of, sign_of
from lab.experiments.scoring import score_answers, trivial_answers
from lab.experiments.tasks import Task
from lab.finetuning.run import Finetuning
from lab.progress import Progress
from lab.training.measures import Diverged
from lab.weights.loading import load


@dataclass(frozen=True)
class Entry:
    task: Task
    arm: str
    model: str | Pretrained
    rates: tuple[float, ...]
    settings: dict[str, Any] = field(default_factory=dict)  # of `lab.finetune`
    unlabelled: int | None = None  # the texts that ULMFiT's language model reads
    at: int | None = None  # its place on a curve
    step: int | None = None  # the pretraining step to start from, if not the last
    seeds: tuple[int, ...] = SEEDS
    pretrains_once: bool = False  # else each seed has a model of its own

    @property
    def sign(self) -> int:
        return sign_of(self.task.metric)

    def parent(self, seed: int) -> str | Pretrained:
        if isinstance(self.model, str) or self.pretrains_once:
            return self.model
        return replace(self.model, seed=seed)

    def job(self, rate: float, seed: int) -> Job:
        settings = self.settings | {"rate": rate, "seed": seed}
        return FineTune(self.task, self.parent(seed), self.step, settings, self.unlabelled)


@dataclass(frozen=True)
class FineTune:
    task: Task
    model: str | Pretrained
    step: int | None
    settings: dict[str, Any]
    unlabelled: int | None

    def run(self, folder: Path, progress: Progress) -> dict[str, Any]:
        pool, validation, test = self.task.parts()
        train, model = self.task.training(self.settings["seed"]), self.model
        run = Finetuning(
            model if isinstance(model, str) else model.place(folder, self.step),
            train,
            unlabelled=pool.sample(self.unlabelled) if self.unlabelled else None,
            hold_out=0,
            progress=progress,
            **self.settings,
        )
        found: dict[str, Any] = {"diverged": False}
        try:
            for event in run.events():
                progress(WHOLE_JOB, 0 if run.language_model else event.step / run.objective.steps)
        except Diverged:
            found["diverged"] = True
        abstains = not found["diverged"] and head_of(run.model).shape.abstains
        parts = {"validation": validation} if abstains or self.settings["seed"] == SEEDS[0] else {}
        for name, rows in (parts | {"test": test}).items():
            if found["diverged"]:  # it has learned nothing
                given = trivial_answers(train, rows)[1]
            elif abstains:
                guesses = abstaining.guesses(run.model, rows, progress)
                if rows is validation:
                    found["threshold"] = abstaining.best_threshold(rows, guesses)
                given = abstaining.answers_above(found["threshold"], guesses)
            else:
                given = answers([run.model], rows, progress)
            found[name] = score_answers(rows, given, self.task.metric)
        return found


def contest(runner: JobRunner, entries: Sequence[Entry]) -> list[Row]:
    """The first seed searches for a rate, and its validation rows choose one for all the seeds."""
    baselines = _get_ready(runner, entries)
    tried = _search(runner, entries)
    best = [best_rate(scores, each.sign) for each, scores in zip(entries, tried, strict=True)]
    chosen = list(zip(entries, best, strict=True))
    jobs = [entry.job(rate, seed) for entry, rate in chosen for seed in entry.seeds]
    outcomes, rows = iter(runner.do("Training the other seeds", jobs)), []
    for (entry, rate), scores in zip(chosen, tried, strict=True):
        own, model = [next(outcomes) for _ in entry.seeds], entry.model
        how = {
            "model": model if isinstance(model, str) else asdict(model),
            "settings": entry.settings | {"rate": rate},
            "validation": {f"{each:g}": scores[each] for each in sorted(scores)},
            "diverged": sum(each["diverged"] for each in own),
        }
        if thresholds := [each["threshold"] for each in own if "threshold" in each]:
            how["thresholds"] = thresholds
        measures, task = [each["test"] for each in own], entry.task
        rows.append(row_of(task.name, entry.arm, task.metric, measures, at=entry.at, how=how))
    return rows + baselines


def _search(runner: JobRunner, entries: Sequence[Entry]) -> list[dict[float, float]]:
    """For each entry, the validation score of every rate that it tried."""
    tried: list[dict[float, float]] = [{} for _ in entries]
    wanted = [(number, rate) for number, entry in enumerate(entries) for rate in entry.rates]
    for doing in ("Training the first seed", *["Widening the search"] * MOST_FURTHER):
        outcomes = runner.do(doing, [entries[n].job(rate, SEEDS[0]) for n, rate in wanted])
        for (number, rate), outcome in zip(wanted, outcomes, strict=True):
            tried[number][rate] = round(outcome["validation"]["score"], 2)
        further = (further_rate(tried[n], entry.sign) for n, entry in enumerate(entries))
        if not (wanted := [(number, rate) for number, rate in enumerate(further) if rate]):
            break
    return tried


def _get_ready(runner: JobRunner, entries: Sequence[Entry]) -> list[Row]:
    """Whatever is missing stops the study before any training. Gives the trivial baselines."""
    baselines = {}
    for entry in sorted(entries, key=lambda each: each.at is not None):
        if (task := entry.task).name not in baselines:
            runner.progress(f"Reading {task.name}", None)
            train, (pool, validation, test) = task.training(SEEDS[0]), task.parts()
            described = (
                f"Learned from {len(train):,} rows of {task.train}, tuned on {len(validation):,} "
                f"others, and scored on {len(test):,} of {task.test or 'the rest'}"
            )
            runner.uses(task.name, described, pool, test)
            name, given = trivial_answers(train, test)
            measure = score_answers(test, given, task.metric)
            baselines[task.name] = row_of(task.name, name, task.metric, [measure], trivial=True)
    parents = [entry.parent(seed) for entry in entries for seed in entry.seeds]
    for name in {each for each in parents if isinstance(each, str)}:
        load(name, device="cpu", progress=runner.progress)
    if own := [each for each in parents if isinstance(each, Pretrained)]:
        corpus = open_corpus(own[0].corpus, progress=runner.progress)
        tokens = max(each["tokens"] for each in runner.do("Pretraining", own))
        described = f"{own[0].steps:,} steps on {own[0].corpus}, up to {tokens:,} tokens"
        runner.uses("Pretraining", described, corpus)
    return list(baselines.values())
