"""No weight changes. Each seed draws its own examples for the prompt; few-shot has 4 of them for
LAMBADA and 16 otherwise, and is left out where they do not fit. Endings are compared by their
log-probability per token. Only the GPT-2 sizes share their training text: gpt-mini read old
fiction, and DistilGPT2 learned from GPT-2."""

from dataclasses import dataclass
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


@dataclass(frozen=True)
class Exam:
    name: str
    source: str
    description: str
    items: int
    few: int

    def task(self) -> FewShotTask:
        examples = read_examples(self.source)
        return few_shot_task(examples, self.description, items=self.items, draws=len(SEEDS))


@dataclass(frozen=True)
class Trainer:
    model: str
    exam: Exam
    shots: int
    seed: int

    def run(self, folder: Path, progress: Progress) -> dict[str, Any] | None:
        model, task = load(self.model), self.exam.task()
        if shots_that_fit(model, task, self.shots) < self.shots:
            return None
        trial = Examiner(model, task, ["token"]).trial(self.shots, self.seed, progress)
        return dict(mean_of([answer.right for answer in trial.answers["token"]]))


def exams(size: Size) -> list[Exam]:
    sources = ["lambada", "codah", "en-fr-words"]
    if size.demonstration:
        sources = ["demo-last-word", "demo-endings", "demo-translation"]
    last = "Last words" if size.demonstration else "LAMBADA"
    return [
        Exam(last, sources[0], "", size.pick(20, 300, 2500), 4),
        Exam("Endings", sources[1], "", size.pick(20, 400, 1380), size.pick(4, 16, 16)),
        Exam(
            "Translation", sources[2], "Translate English to French:", size.pick(20, 400, 2300), 16
        ),
    ]


def measure(runner: JobRunner) -> list[Row]:
    size, counts, rows = runner.size, {}, []
    at_hand = ["gpt2"] if cached_folder("gpt2") and not size.demonstration else []
    larger = size.pick(at_hand, ["distilgpt2", *_GPT_2[:2]], ["distilgpt2", *_GPT_2])
    for name in [*reversed(larger), "gpt-mini"]:
        backbone = load(name, device="cpu", progress=runner.progress).backbone
        counts[name] = sum(each.numel() for each in backbone.parameters())
    for exam in exams(size):
        task = exam.task()
        described = f"Scored on {len(task.items):,} rows of {exam.source}"
        runner.uses(exam.name, described, read_examples(exam.source))
        rows.append(_trivial(exam, task))

    cells = {
        (exam, arm, name): [Trainer(name, exam, shots, seed) for seed in SEEDS if shots or not seed]
        for name in counts
        for exam in exams(size)
        for arm, shots in {"Zero-shot": 0, "One-shot": 1, "Few-shot": exam.few}.items()
    }
    outcomes = iter(runner.do("Prompting", [job for own in cells.values() for job in own]))
    for (exam, arm, name), jobs in cells.items():
        if all(own := [next(outcomes) for _ in jobs]):
            how = {"model": name, "shots": jobs[0].shots}
            rows.append(row_of(exam.name, arm, "accuracy", own, at=counts[name], how=how))
    return rows


def _trivial(exam: Exam, task: FewShotTask) -> Row:
    if task.method == "choose":
        name, right = "Chance", [1 / len(item.choices) for item in task.items]
    elif task.method == "write":
        name = "Copying the word"
        right = [item.text.casefold() == item.answer.casefold() for item in task.items]
    else:
        answers = [item.answer for item in task.items]
        commonest = max(answers, key=answers.count)
        name, right = "Commonest answer", [answer == commonest for answer in answers]
    return row_of(exam.name, name, "accuracy", [mean_of(right)], trivial=True)
