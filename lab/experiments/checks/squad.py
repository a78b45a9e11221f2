"""The published DistilBERT for SQuAD answers xquad-en twice. Ours: our windows, network, search and
F1. Independent: transformers' tokenizer and network, a search through every span of up to 30
tokens, and torchmetrics' F1."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from lab.data.examples import read_examples
from lab.data.rows import Example
from lab.downstream.answers import answers
from lab.experiments.jobs import JobRunner
from lab.experiments.results import Row, row_of
from lab.experiments.scoring import mean_of, score_answers
from lab.progress import Progress
from lab.weights.hub import hub_folder
from lab.weights.loading import load

_MODEL, _DATA = "distilbert/distilbert-base-cased-distilled-squad", "xquad-en"
_QUESTIONS_A_JOB, _LONGEST_ANSWER = 200, 30


@dataclass(frozen=True)
class Questions:
    first: int
    is_ours: bool

    def run(self, folder: Path, progress: Progress) -> list[str]:
        rows = read_examples(_DATA)[self.first : self.first + _QUESTIONS_A_JOB]
        if self.is_ours:
            return answers([load(_MODEL)], rows, progress)
        return _independent_answers(hub_folder(_MODEL, progress), rows, progress)


@torch.inference_mode()
def _independent_answers(folder: Path, rows: Sequence[Example], progress: Progress) -> list[str]:
    from transformers import AutoModelForQuestionAnswering, AutoTokenizer

    tokenizer: Any = AutoTokenizer.from_pretrained(folder)
    network = AutoModelForQuestionAnswering.from_pretrained(folder, use_safetensors=True).eval()
    found = []
    for row in rows:
        progress("Answering", None)
        passage, candidates = row.pair or "", []
        cut = {"truncation": "only_second", "max_length": 384, "stride": 128}
        windows = tokenizer(row.text, passage, return_overflowing_tokens=True, **cut)
        for window in windows.encodings:
            output = network(input_ids=torch.tensor([window.ids]))
            starts, ends = output.start_logits[0].tolist(), output.end_logits[0].tolist()
            inside = [place for place, part in enumerate(window.sequence_ids) if part == 1]
            candidates += [
                (starts[first] + ends[last], window.offsets[first][0], window.offsets[last][1])
                for number, first in enumerate(inside)
                for last in inside[number : number + _LONGEST_ANSWER]
            ]
        _, start, end = max(candidates)
        found.append(passage[start:end])
    return found


def _independent_f1(row: Example, answer: str) -> float:
    from torchmetrics.functional.text import squad

    target: Any = {"id": "", "answers": {"text": list(row.answers), "answer_start": []}}
    return float(squad({"id": "", "prediction_text": answer}, target)["f1"]) / 100


def measure(runner: JobRunner) -> list[Row]:
    rows = read_examples(_DATA)
    hub_folder(_MODEL, runner.progress)
    runner.uses("SQuAD 1.1", f"Scored on all {len(rows):,} rows of {_DATA}", rows)
    starts = range(0, len(rows), _QUESTIONS_A_JOB)
    parts = runner.do("Answering", [Questions(n, ours) for ours in (True, False) for n in starts])
    given = [answer for part in parts for answer in part]
    ours, theirs = given[: len(rows)], given[len(rows) :]
    independent = mean_of(list(map(_independent_f1, rows, theirs)), [row.pair for row in rows])
    same = {"same answers": sum(a == b for a, b in zip(ours, theirs, strict=True))}
    return [
        row_of("SQuAD 1.1", "Ours", "F1", [score_answers(rows, ours, "F1")], how=same),
        row_of("SQuAD 1.1", "Independent", "F1", [independent]),
    ]
