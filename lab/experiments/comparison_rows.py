"""The rows of a comparison: those to learn from, those that choose a rate, and those that count."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lab.data.corpus import Corpus, open_corpus
from lab.data.fetching.sources import Source
from lab.data.notices import counted
from lab.data.rows import Examples, shared_texts, text_key
from lab.downstream.shape import TaskShape
from lab.errors import DataError, quoted
from lab.experiments.results import FOLDS
from lab.finetuning import memory, task_data
from lab.finetuning.evaluation import later_split
from lab.progress import Progress
from lab.storage import fingerprint

_TEST_SHARE, _VALIDATION_SHARE = 0.25, 0.2
_LEAST_TEST, _LEAST_VALIDATION, _MOST_VALIDATION = FOLDS, 10, 500


@dataclass(frozen=True)
class Parts:
    """No two of them share a text."""

    pool: Examples
    validation: Examples  # empty where there is no rate to choose
    test: Examples

    def hide_from(self, corpus: Corpus) -> Corpus:
        """The unlabelled text, less every sentence of a row that is scored."""
        scored = replace(self.test, rows=(*self.validation, *self.test))
        hidden = set(map(text_key, open_corpus(scored).sentences()))

        def documents(progress: Progress) -> Iterator[list[str]]:
            for document in corpus.documents(progress):
                if kept := [each for each in document if text_key(each) not in hidden]:
                    yield kept

        key = fingerprint(corpus.fingerprint, scored.fingerprint)
        return Corpus(corpus.name, key, documents, told=corpus.told)


def divide(
    data: Source,
    whole: Examples,
    test: Source | None,
    taught: Sequence[TaskShape],
    *,
    searches: bool,
    progress: Progress,
) -> Parts:
    """`whole` is the training split of `data`. `taught` has the heads of fine-tuned parents."""
    given = _test_split(data, whole, progress) if test is None else _read(test, whole, progress)
    pool, tested = task_data.divide(whole, whole, given, _TEST_SHARE, progress)
    tested = _new_to(taught, tested)
    _require(_LEAST_TEST, tested, "to test on", "give more rows, or others as the test")
    task_data.check_can_be_learned(tested)

    validation = pool[:0]
    if searches:
        pool, validation = _with_validation(data, pool, tested, progress)
        validation = _new_to(taught, validation).sample(_MOST_VALIDATION)
        _require(_LEAST_VALIDATION, validation, "to choose a rate", "give more rows, or one rate")
    scored = {text_key(row.text) for row in (*validation, *tested)}
    unlabelled = tuple(text for text in pool.unlabelled if text_key(text) not in scored)
    return Parts(replace(pool, unlabelled=unlabelled), validation, tested)


def _test_split(data: Source, train: Examples, progress: Progress) -> Examples | None:
    """The source's test split, or else its dev split, unless it is itself what was read."""
    choice = {} if isinstance(data, Examples) else later_split(data, train)
    if not choice or train.split in (None, choice["split"]):
        return None
    return task_data.read_beside(train, data, progress, **choice)


def _read(test: Source, train: Examples, progress: Progress) -> Examples:
    read = task_data.read_beside(train, test, progress)
    choice = {} if isinstance(test, Examples) else later_split(test, read)
    return task_data.read_beside(train, test, progress, **choice) if choice else read


def _with_validation(
    data: Source, pool: Examples, test: Examples, progress: Progress
) -> tuple[Examples, Examples]:
    """The source's dev split, unless that is the test, and otherwise a share of the pool."""
    share = min(_VALIDATION_SHARE, _MOST_VALIDATION / len(pool))
    rest, validation = task_data.divide(data, pool, None, share, progress)
    if len(shared := set(shared_texts(test, validation))) > len(validation) / 10:
        return task_data.divide(pool, pool, None, share, progress)
    rows = tuple(row for position, row in enumerate(validation) if position not in shared)
    return rest, replace(validation, rows=rows)


def _new_to(taught: Sequence[TaskShape], rows: Examples) -> Examples:
    """A row that one parent has learned counts for no arm, so that all are scored alike."""
    seen = memory.were_seen(taught, rows)
    if not any(seen):
        return rows
    notice = (
        f"Not scored, as a model has already learned from their texts: {sum(seen):,} of the "
        f"{counted(len(rows), 'row')} of {quoted(rows.name)}."
    )
    kept = tuple(row for row, was_seen in zip(rows, seen, strict=True) if not was_seen)
    return replace(rows, rows=kept, notices=(*rows.notices, notice), original=None)


def _require(least: int, rows: Examples, purpose: str, advice: str) -> None:
    if len(rows) < least:
        why = [f" {each}" for each in rows.notices if each.startswith("Not scored")]
        raise DataError(
            f"The data leaves {counted(len(rows), 'row')} {purpose}, and a comparison needs "
            f"{least}: {advice}.{''.join(why)}"
        )
