"""Lesson 9: fine-tuning."""

from collections import Counter

import numpy as np

import lab
from lab.data.rows import Example
from lab.downstream.forms import Former
from lab.downstream.head import TaskHead
from lab.downstream.shape import TaskShape
from lab.downstream.spans import best_span
from lab.finetuning.metrics import metrics
from lab.trace import Floats
from widgets.lessons.exercises import Cases, exercise


def head_parameters(width: int, classes: int) -> int:
    return width * classes + classes


@exercise(
    head_parameters,
    "Each class has a row of W and one entry of b.",
    {"That counts W. Each class has a bias too.": lambda width, classes: width * classes},
)
def _head_parameters() -> Cases:
    bert = lab.load("bert-mini").backbone
    for width, classes in ((768, 2), (768, 3), (1024, 6)):
        labels = tuple(map(str, range(classes)))
        shape = TaskShape(kind="classification", labels=labels, length=512, width=width)
        yield (width, classes), sum(each.numel() for each in TaskHead(bert, shape).parameters())


def best_answer(starts: Floats, ends: Floats) -> tuple[int, int]:
    spans = [(first, last) for first in range(len(starts)) for last in range(first, len(ends))]
    return max(spans, key=lambda span: starts[span[0]] + ends[span[1]])


@exercise(
    best_answer,
    "List every (first, last) with first <= last, and take the one with the greatest sum.",
    {
        "The best end may come before the best start. Choose them together.": lambda s, e: (
            s.argmax(),
            e.argmax(),
        )
    },
)
def _best_answer() -> Cases:
    shape = TaskShape(kind="questions", length=64, width=1)
    example = Example("Who came?", "The old doctor came first.")
    ((row,),) = Former(lab.load("bert-mini").tokenizer, shape).groups(example)
    tokens, dice = row.of_part(1), np.random.default_rng(0)
    begins, finishes = row.offsets[tokens].T.tolist()
    for _ in range(6):
        scores = dice.normal(size=(len(row), 2)).astype(np.float32)
        (begin, finish), _ = best_span([(row, scores)], shape)
        yield tuple(scores[tokens].T), (begins.index(begin), finishes.index(finish))


def answer_f1(given: list[str], right: list[str]) -> float:
    shared = (Counter(given) & Counter(right)).total()
    return 2 * shared / (len(given) + len(right))


@exercise(
    answer_f1,
    "Counter(given) & Counter(right) holds the shared words. F1 is twice their number over the "
    "sum of both lengths.",
    {
        "A word that both have twice counts twice.": lambda given, right: (
            2 * len({*given} & {*right}) / (len(given) + len(right))
        ),
        "That is recall alone. Extra words must cost something too.": lambda given, right: (
            (Counter(given) & Counter(right)).total() / len(right)
        ),
    },
)
def _answer_f1() -> Cases:
    for given, right in (
        ("in early spring", "early spring"),
        ("step by step", "slowly step by step"),
        ("by boat", "on foot"),
    ):
        found = metrics("questions", [Example("", answers=(right,))], [given])
        yield (given.split(), right.split()), found["F1"]
