"""A published BERT is fine-tuned whole, with a start and an end vector. The baseline needs no
model: in the sentence that shares most words with the question, it takes the longest run of other
words. At laptop scale the model is all-MiniLM-L6-v2, a BERT of six narrow layers that also learned
to match sentences, among them SQuAD's training questions to their passages, but never to mark an
answer. It learns from SQuADShifts' shorter passages, and is scored on SQuAD's own development
questions. For SQuAD 2.0, validation rows choose how sure the model has to be before it answers."""

import re
from dataclasses import replace
from itertools import groupby

from lab.data.rows import Example
from lab.experiments import tasks
from lab.experiments.contest import Entry, contest
from lab.experiments.jobs import JobRunner
from lab.experiments.results import Row, row_of
from lab.experiments.scoring import score_answers

_LONGEST_GUESS = 4  # words


def by_overlap(row: Example) -> str:
    asked = set(re.findall(r"\w+", row.text.lower()))
    sentences = [
        re.findall(r"\w+", each) for each in re.split(r"[.!?]\s", (row.pair or "").lower())
    ]
    nearest = max(sentences, key=lambda words: len(asked & set(words)))
    runs = [list(run) for is_asked, run in groupby(nearest, asked.__contains__) if not is_asked]
    return " ".join(max(runs, key=len, default=[])[:_LONGEST_GUESS])


def measure(runner: JobRunner) -> list[Row]:
    size, short = runner.size, replace(tasks.SQUAD_1, longest_passage=100)
    quick = tasks.PASSAGES if size.demonstration else short.sized(200, 100)
    paper = tasks.whole(tasks.SQUAD_1, tasks.SQUAD_2)
    chosen = size.pick([quick], [short.sized(2000, 400)], paper)
    model = size.pick("bert-mini", "sentence-transformers/all-MiniLM-L6-v2", "bert-base-uncased")
    rates = size.pick((1e-3,), (1e-4, 2e-4, 4e-4), (2e-5, 3e-5, 5e-5))
    settings = {"epochs": size.pick(1, 1, 2), "batch": size.pick(8, 8, 32)}
    rows = contest(runner, [Entry(task, "BERT", model, rates, settings) for task in chosen])
    for task in chosen:
        test = task.parts()[2]
        measured = score_answers(test, list(map(by_overlap, test)), task.metric)
        rows.append(row_of(task.name, "Word overlap", task.metric, [measured]))
    return rows
