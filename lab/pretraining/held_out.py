"""Setting aside passages from all over a corpus, before even the tokenizer has seen it."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby, islice

from lab.data.corpus import Corpus, Documents
from lab.data.rows import text_key
from lab.errors import DataError, quoted
from lab.progress import Progress
from lab.storage import fingerprint

_SPLIT = 2  # raise it when other sentences are held out, so that caches are made again
_PASSAGE, _PERIOD = 20, 1000  # sentences: a passage is held out from each period
_LAST = 2_000_000  # none is held out after this sentence, which bounds memory


@dataclass(frozen=True)
class _Rule:
    is_due: Callable[[int], bool]  # whether a sentence's place in the corpus is one to hold out
    keeps_apart: bool = True  # equal sentences


def hold_out(corpus: Corpus) -> tuple[Corpus, Corpus]:
    """The text to train on and the rest: 2% of a large corpus, and up to 10% of a small one.
    No sentence is in both, unless there is no other."""
    rule = cache(partial(_rule_for, corpus))

    def training(progress: Progress) -> Documents:
        return _passages(corpus, rule(), False, progress)

    def held_out(progress: Progress) -> Documents:
        passages = list(_passages(corpus, rule(), True, progress))
        random.Random(0).shuffle(passages)  # so that the first few are a fair sample
        yield from passages

    def part(name: str, documents: Callable[[Progress], Documents]) -> Corpus:
        mark = fingerprint(_SPLIT, corpus.fingerprint, name)
        return Corpus(corpus.name, mark, documents, None, corpus.told)

    return part("training", training), part("held", held_out)


def unseen_part(given: Corpus, training: Corpus) -> Corpus:
    """A text that was given for evaluation, less the sentences that are trained on."""

    @cache
    def unseen() -> frozenset[str]:
        keys = set(map(text_key, given.sentences()))
        keys.difference_update(map(text_key, training.sentences()))
        if not keys:
            raise DataError(
                f"Every sentence of {quoted(given.name)} is trained on, so its loss would measure "
                "only memory: give another held-out text, or none."
            )
        return frozenset(keys)

    def documents(progress: Progress) -> Documents:
        for document in given.documents(progress):
            runs = groupby(document, lambda sentence: text_key(sentence) in unseen())
            yield from (list(run) for is_unseen, run in runs if is_unseen)

    mark = fingerprint(_SPLIT, given.fingerprint, training.fingerprint)
    return Corpus(given.name, mark, documents, None, given.told)


def _rule_for(corpus: Corpus) -> _Rule:
    """The periods are fitted to the part of a small corpus in which new sentences come."""
    firsts: dict[str, int] = {}
    number = 0
    for number, sentence in enumerate(islice(corpus.sentences(), _LAST)):
        if firsts.setdefault(text_key(sentence), number) >= 5 * _PERIOD:
            break
    if not number:
        raise DataError(
            f"{quoted(corpus.name)} has one sentence, and some must be held out: give more text."
        )
    last = max(firsts.values()) or number
    count = min(last + 1, 5 * _PERIOD)
    period = min(count, max(10 * _PASSAGE, count // 5))
    passage = max(1, min(_PASSAGE, period // 10))

    def is_due(number: int) -> bool:
        return number % period >= period - passage

    if len(firsts) == 1:
        corpus.told.add("Every sentence is the same, so the held-out loss measures only memory.")
        return _Rule(is_due, keeps_apart=False)
    return _Rule(is_due if any(map(is_due, firsts.values())) else lambda number: number == last)


def _passages(corpus: Corpus, rule: _Rule, wanted: bool, progress: Progress) -> Iterator[list[str]]:
    """A document is cut where a passage is taken out, so no false neighbours arise."""
    was_held: dict[int, bool] = {}  # by the hash of each sentence so far

    def is_held(numbered: tuple[int, str]) -> bool | None:
        """The first occurrence decides. None is for a held-out sentence that comes again."""
        number, key = numbered[0], hash(text_key(numbered[1]))
        if not rule.keeps_apart:
            return number < _LAST and rule.is_due(number)
        if key in was_held:
            return None if was_held[key] else False
        return number < _LAST and was_held.setdefault(key, rule.is_due(number))

    start = 0
    for document in corpus.documents(progress):
        if wanted and start >= _LAST:
            return
        for held, run in groupby(enumerate(document, start), is_held):
            if held == wanted:
                yield [sentence for _, sentence in run]
        start += len(document)
