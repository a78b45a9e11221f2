"""GPT-2 small, in our own network, reads all of LAMBADA's test passages in OpenAI's form. Every
token of the last word must be its first choice, and the perplexity is per word. As in
lm-evaluation-harness, the last word is all that follows the last space."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from lab.data.examples import read_examples
from lab.data.fetching.sources import locate
from lab.errors import DataError
from lab.experiments.jobs import JobRunner
from lab.experiments.results import Row, row_of
from lab.experiments.scoring import jackknife, mean_of
from lab.progress import Progress, silent
from lab.tasks.scoring import likelihoods
from lab.weights.loading import load

_MODEL, _PASSAGES_A_JOB = "gpt2", 250


def cut_at_last_space() -> list[tuple[str, str]]:
    """Each passage as (context, last word). `read_examples` also cuts at a line break, which asks
    less of the model in seven passages, and lowers the perplexity by 0.3."""
    [file] = locate("lambada", {}, silent).paths
    lines = enumerate(file.read_bytes().splitlines(), 1)
    texts = (_passage(line, f"{file}, line {number}") for number, line in lines if line.strip())
    return [(context, f" {word}") for context, _, word in (text.rpartition(" ") for text in texts)]


def _passage(line: bytes, place: str) -> str:
    """The usual reader would leave a damaged line out, and so shift the figure."""
    try:
        return str(json.loads(line)["text"])
    except (ValueError, LookupError, TypeError):
        raise DataError(f"{place} holds no passage: fetch LAMBADA again.") from None


@dataclass(frozen=True)
class Passages:
    first: int

    def run(self, folder: Path, progress: Progress) -> list[tuple[bool, float]]:
        pairs = cut_at_last_space()[self.first : self.first + _PASSAGES_A_JOB]
        found = likelihoods(load(_MODEL), pairs, progress=progress)
        return [(each.greedy, each.log_probability) for each in found]


def measure(runner: JobRunner) -> list[Row]:
    passages = read_examples("lambada")
    load(_MODEL, device="cpu", progress=runner.progress)
    runner.uses("LAMBADA", f"Scored on all {len(passages):,} rows of lambada", passages)
    jobs = [Passages(first) for first in range(0, len(passages), _PASSAGES_A_JOB)]
    right, logs = zip(*(each for part in runner.do("Reading", jobs) for each in part), strict=True)
    perplexity = jackknife(range(len(logs)), lambda kept: math.exp(-fmean(logs[n] for n in kept)))
    return [
        row_of("Accuracy", "Ours", "accuracy", [mean_of(right)]),
        row_of("Perplexity", "Ours", "perplexity", [perplexity]),
    ]
