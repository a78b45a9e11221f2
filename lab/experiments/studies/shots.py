"""No weight changes. Each seed draws its own examples for the prompt. As in GPT-3's paper, a
LAMBADA passage is plain text when it stands alone, and has a blank to fill when it follows
examples. Few-shot has 6 examples for LAMBADA, 16 for translation and 8 for sentiment, and is left
out where they do not fit. One-shot is only shown, so it has one seed. The sizes of a family share
their training text, though SmolLM2 360M read twice as much of it as 135M."""

from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path
from typing import Any

from lab.data.examples import read_examples
from lab.experiments.jobs import SEEDS, JobRunner, Size
from lab.experiments.results import Row, row_of
from lab.experiments.scoring import mean_of
from lab.progress import Progress
from lab.tasks.few_shot import Examiner, shots_that_fit
from lab.tasks.prompts import FewShotTask, few_shot_task
from lab.weights.hub import cached_folder
from lab.weights.loading import load

_GPT_2 = ["gpt2", *(f"openai-community/gpt2-{size}" for size in ("medium", "large", "xl"))]
_SMOL_LM_2 = [f"HuggingFaceTB/SmolLM2-{size}" for size in ("135M", "360M", "1.7B")]


@dataclass(frozen=True)
class Exam:
    name: str
    source: str
    items: int
    few: int
    description: str = ""
    template: str | None = None
    is_plain_alone: bool = False  # with no examples, it has no description or template

    def task(self, shots: int = 0) -> FewShotTask:
        form = (
            ("", None) if self.is_plain_alone and not shots else (self.description, self.template)
        )
        return few_shot_task(read_examples(self.source), *form, items=self.items, draws=len(SEEDS))


@dataclass(frozen=True)
class Sitting:
    model: str
    exam: Exam
    shots: int
    seed: int

    def run(self, folder: Path, progress: Progress) -> dict[str, Any] | None:
        model, task = load(self.model), self.exam.task(self.shots)
        if shots_that_fit(model, task, self.shots) < self.shots:
            return None
        trial = Examiner(model, task, ["token"]).trial(self.shots, self.seed, progress)
        return dict(mean_of([answer.right for answer in trial.answers["token"]]))


def exams(size: Size) -> list[Exam]:
    sources = ["lambada", "en-fr-words", "sst2::dev"]
    if size.demonstration:
        sources = ["demo-last-word", "demo-translation", "demo-sentiment"]
    last = "Last words" if size.demonstration else "LAMBADA"
    blank = "Fill in the blank:", "{text} ____. -> {answer}"
    review = "Is each review positive or negative?", "Review: {text}\nSentiment: {answer}"
    french = "Translate English to French:"
    return [
        Exam(last, sources[0], size.pick(20, 150, 2500), size.pick(1, 6, 6), *blank, True),
        Exam("French", sources[1], size.pick(20, 200, 2300), size.pick(8, 16, 16), french),
        Exam("Sentiment", sources[2], size.pick(20, 200, 430), size.pick(2, 8, 8), *review),
    ]


def _families(size: Size) -> dict[str, list[str]]:
    at_hand = {"GPT-2": _GPT_2[:1]} if cached_folder("gpt2") and not size.demonstration else {}
    return size.pick(
        {"gpt-mini": ["gpt-mini"]} | at_hand,
        {"GPT-2": _GPT_2[:2], "SmolLM2": _SMOL_LM_2[:2]},
        {"GPT-2": _GPT_2, "SmolLM2": _SMOL_LM_2},
    )


def measure(runner: JobRunner) -> list[Row]:
    families, counts, rows = _families(runner.size), {}, []
    for name in chain(*families.values()):
        backbone = load(name, device="cpu", progress=runner.progress).backbone
        counts[name] = sum(each.numel() for each in backbone.parameters())
    cells = {}
    for exam in exams(runner.size):
        task = exam.task()
        described = f"Scored on {len(task.items):,} rows of {exam.source}"
        runner.uses(exam.name, described, read_examples(exam.source))
        arms = {"Zero-shot": (0, 1), "One-shot": (1, 1), "Few-shot": (exam.few, len(SEEDS))}
        for family, names in families.items():
            rows.append(_trivial(called := f"{exam.name}, {family}", task))
            for name, (arm, (shots, seeds)) in product(names, arms.items()):
                cells[called, arm, name] = [Sitting(name, exam, shots, n) for n in SEEDS[:seeds]]

    outcomes = iter(runner.do("Prompting", list(chain(*cells.values()))))
    for (called, arm, name), jobs in cells.items():
        if all(own := [next(outcomes) for _ in jobs]):
            how = {"model": name, "shots": jobs[0].shots}
            rows.append(row_of(called, arm, "accuracy", own, at=counts[name], how=how))
    return rows


def _trivial(called: str, task: FewShotTask) -> Row:
    if task.method == "choose":
        name, right = "Chance", [1 / len(item.choices) for item in task.items]
    elif task.method == "write":
        name = "Copying the word"
        right = [item.text.casefold() == item.answer.casefold() for item in task.items]
    else:
        answers = [item.answer for item in task.items]
        commonest = max(answers, key=answers.count)
        name, right = "Commonest answer", [answer == commonest for answer in answers]
    return row_of(called, name, "accuracy", [mean_of(right)], trivial=True)
