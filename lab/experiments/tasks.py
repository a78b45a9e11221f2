"""The tasks that the studies share: where their rows come from, and how they are divided."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

from lab.data.examples import read_examples
from lab.data.rows import Examples

_MOST_FOR_VALIDATION = 500


@dataclass(frozen=True)
class Task:
    name: str
    metric: str
    train: str
    test: str | None = None  # None for a quarter of `train`, with each article on one side
    dev: str | None = None  # None for a tenth of the rest
    labels: int | None = None  # each seed draws its own; None for all
    tested: int | None = None  # the same for every seed
    longest_passage: int | None = None  # in words; a test row may have more

    def sized(self, labels: int | None, tested: int | None = None) -> Self:
        return replace(self, labels=labels, tested=tested)

    def parts(self) -> tuple[Examples, Examples, Examples]:
        """All that may be learned from, what chooses the rates, and what is reported on."""
        pool, validation, test = _divided(self.train, self.dev, self.test)
        if self.longest_passage:
            pool, validation = (_short(each, self.longest_passage) for each in (pool, validation))
        most = self.tested or len(test)
        return pool, validation.sample(min(most, _MOST_FOR_VALIDATION)), test.sample(most)

    def training(self, seed: int) -> Examples:
        pool = self.parts()[0]
        return pool.sample(self.labels or len(pool), seed)


def _short(rows: Examples, words: int) -> Examples:
    return replace(rows, rows=tuple(row for row in rows if len((row.pair or "").split()) <= words))


@lru_cache(maxsize=16)
def _divided(train: str, dev: str | None, test: str | None) -> tuple[Examples, Examples, Examples]:
    pool = read_examples(train)
    pool, tested = (pool, read_examples(test)) if test else pool.hold_out(0.25)
    pool, validation = (pool, read_examples(dev)) if dev else pool.hold_out(0.1)
    return pool, validation, tested


def _in_three(name: str, metric: str, source: str) -> Task:
    return Task(name, metric, f"{source}::train", f"{source}::test", f"{source}::dev")


def _in_two(name: str, metric: str, source: str, test: str = "dev") -> Task:
    return Task(name, metric, f"{source}::train", f"{source}::{test}")


SST_2 = _in_three("SST-2", "accuracy", "sst2")
SST_5 = _in_three("SST-5", "accuracy", "sst5")
COLA = _in_two("CoLA", "Matthews correlation", "cola")
MRPC = _in_three("MRPC", "accuracy", "mrpc")
STS_B = _in_three("STS-B", "Spearman", "stsb")
RTE = _in_two("RTE", "accuracy", "rte")
TREC = _in_two("TREC", "accuracy", "trec", "test")
IMDB = _in_two("IMDb", "accuracy", "imdb", "test")
AG_NEWS = Task("AG News", "accuracy", "ag-news-test")
ENTAILMENT = _in_three("Entailment", "accuracy", "snli-revised")
ROLES = Task("Roles", "F1", "propbank-ewt::dev", "propbank-ewt::test")
COREFERENCE = _in_three("Coreference", "F1", "gap")
ENTITIES = _in_three("Entities", "entity F1", "wnut17")
PARTS_OF_SPEECH = _in_three("Parts of speech", "accuracy", "ud-ewt")
SQUAD_1 = Task("SQuAD 1.1", "F1", "squadshifts-wiki", "xquad-en")
SQUAD_2 = Task("SQuAD 2.0", "F1", "squad2-dev-half")

# The whole sets that the papers used, where the above are parts or stand-ins.
WHOLE = {
    AG_NEWS: _in_two("AG News", "accuracy", "ag-news", "test"),
    ENTAILMENT: _in_three("Entailment", "accuracy", "snli"),
    MRPC: _in_three("MRPC", "accuracy", "glue-mrpc"),
    SST_2: _in_two("SST-2", "accuracy", "glue-sst2"),
    SQUAD_1: _in_two("SQuAD 1.1", "F1", "squad"),
    SQUAD_2: _in_two("SQuAD 2.0", "F1", "squad2"),
}
LARGE_GLUE = (
    _in_two("MNLI", "accuracy", "mnli", "dev_matched"),
    _in_two("QQP", "accuracy", "qqp"),
    _in_two("QNLI", "accuracy", "qnli"),
)

# Built in, for a demonstration.
OPINIONS = Task("Opinions", "accuracy", "demo-sentiment")
QUESTION_TYPES = Task("Question types", "accuracy", "demo-question-types")
SENTENCE_PAIRS = Task("Sentence pairs", "accuracy", "demo-entailment")
TAGS = Task("Tags", "accuracy", "demo-tagging")
PASSAGES = Task("Passages", "F1", "demo-questions")


def whole(*tasks: Task) -> list[Task]:
    return [WHOLE.get(task, task) for task in tasks]
