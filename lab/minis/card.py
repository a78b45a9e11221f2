"""A mini's card, written from its run and its scores."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import asdict

from lab.data.fetching.catalogue import data_sets
from lab.devices import describe_processor
from lab.minis.scores import Score
from lab.minis.text import CORPORA
from lab.pretraining.run import Pretraining
from lab.training.events import Event, Finished, Started

_LIMITS = """\
Three quarters of the text is English fiction from before 1923, so the model knows little of modern
words, and repeats the prejudices of those books. It is a teaching aid: do not rely on its output.
"""


def card(name: str, run: Pretraining, events: Sequence[Event], scores: Sequence[Score]) -> str:
    started = next(event for event in events if isinstance(event, Started))
    finished = events[-1]
    assert isinstance(finished, Finished)
    sources = [data_sets()[corpus] for corpus in CORPORA]
    hardware = describe_processor() if started.device == "CPU" else started.device
    lines = [
        f"# {name}\n",
        f'`lab.load("{name}")`. This card was written by `python -m lab.minis ship`.\n',
        "## Training\n",
        f"```sh\npython -m lab.minis text {run.made['corpus']['source']}",
        f"{command(run, started.processes)}\n```\n",
        f"{started.parameters:,} parameters read {finished.tokens:,} tokens in "
        f"{finished.seconds / 60:.0f} minutes, on {hardware}.",
        "`run.json` has every setting, and `events.jsonl` the log.\n",
        "| Text | Credit | Licence |\n|---|---|---|",
        *(f"| {each.name} | {each.credit} | {each.licence} |" for each in sources),
        "\n## Scores\n",
        "Of the half-precision weights in this folder.\n",
        "| Test | Score | Beside | Method |\n|---|---|---|---|",
        *map(_row, scores),
        "\n## Limits\n",
        _LIMITS,
    ]
    return "\n".join(lines)


def command(run: Pretraining, processes: int) -> str:
    """With every setting spelled out, so that it holds if the size's presets change."""
    made, plan = run.made, run.plan
    length = f"--minutes {plan.minutes:g}" if plan.minutes else f"--steps {plan.steps}"
    settings = asdict(run.settings) | {"report_every": plan.report_every}
    if plan.precision != "auto":
        length += f" --precision {plan.precision}"
    given = [
        f"{name}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}"
        for name, value in settings.items()
        if name != "steps" and value is not None
    ]
    rows = [shlex.join(given[start : start + 5]) for start in range(0, len(given), 5)]
    program = f"torchrun --nproc-per-node {processes} -m apps" if processes > 1 else "transfer-lab"
    return (
        f"{program} pretrain {made['family']} --corpus {made['corpus']['source']} "
        f"--size {made['size']} {length} --seed {plan.seed} --out run --set \\\n  "
    ) + " \\\n  ".join(rows)


def _row(score: Score) -> str:
    beside = "; ".join(f"{name} {value:.3g}" for name, value in score.beside.items())
    return f"| {score.name} | {score.value:.3g} | {beside} | {score.method} |"
