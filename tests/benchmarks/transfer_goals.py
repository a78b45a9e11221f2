"""How well fine-tuning does on public data: `python -m tests.benchmarks.transfer_goals [ROW ...]`.

It writes its rows into docs/finetuning.md. Each rate is chosen on a part of the training split,
and the scored split is read once for each seed.
"""

import re
import sys
from dataclasses import dataclass, field
from statistics import fmean

import lab
from lab.finetuning.evaluation import evaluate
from lab.training.measures import Diverged
from tests.benchmarks.training import public_text
from tests.hosts import ROOT

PAGE, MARK, SEEDS = ROOT / "docs" / "finetuning.md", "<!-- goals -->\n", 3
HEAD = "| Model | Strategy | Labels | Scored on | Rates tried | Accuracy (seeds) | Goal |"


@dataclass
class Row:
    model: str
    strategy: str
    data: str
    rates: tuple
    goal: str
    labels: int | None = None
    options: dict = field(default_factory=dict)


FEW = {"rates": (1e-4, 3e-4, 1e-3, 3e-3), "labels": 200, "options": {"epochs": 15, "batch": 16}}
ROWS = [
    Row("bert-tiny", "full", "trec::test", (3e-4, 1e-3), "90%"),
    Row("bert-tiny", "full", "sst2::dev", (1e-4, 3e-4), "80%", options={"epochs": 2}),
    Row("ulmfit-mini", "ulmfit", "trec::test", (1e-2, 3e-2), "90%"),
    Row("bert-tiny", "full", "trec::test", goal="10 over scratch", **FEW),
    Row("bert-tiny", "scratch", "trec::test", goal="", **FEW),
]


def accuracy(row, train, scored, rate, seed):
    some = train.sample(row.labels or len(train), seed)
    options = {"strategy": row.strategy, "rate": rate, "seed": seed, "hold_out": 0, **row.options}
    try:
        model = lab.finetune(row.model, some, quiet=True, **options)
    except Diverged:
        return 0.0
    found = evaluate(model, scored).overall.scores["accuracy"]
    print(row.model, row.strategy, scored.name, rate, seed, f"{found:.3f}", flush=True)
    return found


def measured(row):
    train = lab.read_examples(row.data.split("::")[0], split="train")
    part, validation = train.hold_out(0.1)
    best = max(row.rates, key=lambda rate: accuracy(row, part, validation, rate, 0))
    scored = lab.read_examples(row.data)
    scores = [accuracy(row, train, scored, best, seed) for seed in range(SEEDS)]
    rates = ", ".join(f"**{rate:g}**" if rate == best else f"{rate:g}" for rate in row.rates)
    result = f"**{fmean(scores):.1%}** ({', '.join(f'{100 * each:.1f}' for each in scores)})"
    labels = f"{row.labels or len(train):,}"
    cells = f"`{row.model}`", f"`{row.strategy}`", labels, f"`{row.data}`", rates, result, row.goal
    return f"| {' | '.join(cells)} |"


def write(number, line):
    page = PAGE.read_text()
    table = re.search(rf"{MARK}((?:\|.*\n)*)", page)
    lines = (table[1].splitlines()[2:] + ["| |"] * len(ROWS))[: len(ROWS)]
    lines[number] = line
    fresh = "\n".join([HEAD, "|---" * 7 + "|", *lines, ""])
    PAGE.write_text(page[: table.start(1)] + fresh + page[table.end(1) :])


if __name__ == "__main__":
    public_text("trec")
    for number in map(int, sys.argv[1:] or range(len(ROWS))):
        write(number, measured(ROWS[number]))
