"""Which uses of the word go on the map: the gallery's, a corpus's, or pasted and typed ones."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from lab.data.corpora.uses import Use
from lab.data.corpus import open_corpus, sample_sentences
from lab.data.fetching.catalogue import lookup
from lab.data.gallery import built_in_sentences, gallery_entry
from lab.data.labelled.columns import ColumnError
from lab.data.preview import open_source
from lab.data.rows import Examples
from lab.data.search import find_uses
from lab.errors import quoted
from lab.progress import Progress
from lab.text.checks import check_text
from lab.text.forms import inflections, spans_of
from lab.text.sentences import split_sentences
from lab.text.words import fold, split_words, word_spans
from widgets.polysemy.pasted import text_and_sense
from widgets.polysemy.settings import PolysemySettings

_MOST_FOUND = 1000  # uses from a corpus; more are sampled
_MOST_BUILT_IN = 150
_INDEXED_SENTENCES = 1200  # of a corpus, for its other words
_LONGEST_INDEXED = 200  # characters
_FEWEST_OTHER_WORDS = 1000  # among fewer, even the nearest are far


@dataclass(frozen=True)
class Source:
    word: str
    uses: Sequence[Use]
    name: str  # short, for a button
    credit: str
    glosses: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    @property
    def senses(self) -> list[str]:
        """In the gallery's order, or else the commonest first."""
        counts = Counter(use.sense for use in self.uses if use.sense is not None)
        return list(self.glosses) or [sense for sense, _ in counts.most_common()]


def find_source(settings: PolysemySettings, corpus: Any, progress: Progress) -> Source:
    word = check_text(settings.word, "word").strip()
    pasted = _pasted(word, settings.sentences)
    if pasted.uses:
        return pasted
    source = _from_data(word, corpus, progress) if settings.corpus else _built_in(word)
    if settings.sentences and source.uses:
        notice = f"{quoted(word)} is in none of the pasted sentences, so others are shown."
        return replace(source, notices=[notice])
    return source


def with_another_word(source: Source, corpus: Any, progress: Progress) -> Source:
    """For a corpus that lacks the word: it opens on one that it has, and is not turned away."""
    words = [word for text in _sample(corpus, progress) for word in _words(text)]
    common = Counter(_words(" ".join(built_in_sentences()))).most_common(100)
    counts = Counter(words)
    counts.subtract({word: len(words) for word, _ in common})
    if not words:
        return source
    word = counts.most_common(1)[0][0]
    notice = (
        f"{quoted(source.word)} is not in {source.name}, so this is {quoted(word)}: "
        "choose any other under Word."
    )
    return replace(_from_data(word, corpus, progress), notices=[notice])


def _built_in(word: str) -> Source:
    if entry := gallery_entry(word):
        credit = f"Gallery sentences are {entry.origin}"
        return Source(entry.word, entry.uses, "Gallery", credit, entry.glosses)
    uses = [
        Use(text, *span)
        for text in built_in_sentences()
        if fold(word) in fold(text)
        for span in spans_of(text, word)
    ]
    return Source(word, uses[:_MOST_BUILT_IN], "Gallery", "Built-in sentences are model-written")


def _pasted(word: str, lines: Iterable[str]) -> Source:
    uses, without = [], []
    senses: dict[str, str] = {}
    for number, (text, sense) in enumerate(map(text_and_sense, lines), 1):
        label = senses.setdefault(fold(sense), sense) if sense else None
        found = [Use(text, *span, label) for span in spans_of(text, word)]
        uses += found
        if text and not found:
            without.append(number)
    notices = []
    if without:
        listed = ", ".join(map(str, without[:8])) + ("…" if len(without) > 8 else "")
        which = f"line {listed}" if len(without) == 1 else f"{len(without)} lines ({listed})"
        notices.append(f"Left out, as {quoted(word)} is not there: {which}.")
    return Source(word, uses, "Pasted", "Your own sentences", notices=notices)


def _from_data(word: str, source: Any, progress: Progress) -> Source:
    try:
        data = open_source(source, progress=progress)
    except ColumnError:  # a corpus needs only the column of the text
        data = open_corpus(source, progress=progress)
    if isinstance(data, Examples) and data.task == "classification" and not data[0].pair:
        uses = _labelled_uses(word, data, progress)
        total, colours = len(uses), ", coloured by its labels"
        kept = random.Random(0).sample(range(total), min(total, _MOST_FOUND))
        uses = [uses[index] for index in sorted(kept)]
    else:
        corpus = open_corpus(data, progress=progress)
        found = find_uses(corpus, word, limit=_MOST_FOUND, progress=progress)
        uses, total, colours = found.uses, found.total, ""
    share = f"{len(uses):,} of " if len(uses) < total else ""
    credit = f"{share}{total:,} uses in {data.name}{colours}"
    if entry := lookup(data.name.partition("::")[0]):
        credit += f" ({entry.credit})"
    return Source(word, uses, data.name, credit)


def _labelled_uses(word: str, rows: Examples, progress: Progress) -> list[Use]:
    forms, uses = inflections(word), []
    for number, row in enumerate(rows):
        progress(f"Searching {rows.name}", number / len(rows))
        folded = fold(row.text)
        if any(form in folded for form in forms):
            for text in split_sentences(row.text):
                uses += [Use(text, *span, row.label) for span in spans_of(text, word)]
    return uses


def sentences_to_index(corpus: Any, progress: Progress) -> list[str] | None:
    """The sentences that a corpus's other words are taken from, or None if it is too small."""
    sample = _sample(corpus, progress)
    return sample if len(set(_words(" ".join(sample)))) >= _FEWEST_OTHER_WORDS else None


def _sample(corpus: Any, progress: Progress) -> list[str]:
    opened = open_corpus(corpus, progress=progress)
    drawn = sample_sentences(opened, 3 * _INDEXED_SENTENCES, 0, progress=progress)
    short = [text for text in drawn if len(text) <= _LONGEST_INDEXED] or drawn
    return short[:: max(1, len(short) // _INDEXED_SENTENCES)][:_INDEXED_SENTENCES]


def _words(text: str) -> list[str]:
    return [fold(word) for word in split_words(text) if word.isalpha()]


def typed_uses(settings: PolysemySettings, word: str) -> dict[str, Use]:
    """By the name that the `selected` setting knows them by."""
    uses = {}
    for index, text in enumerate(settings.typed):
        starts = [start for start, _ in word_spans(check_text(text, "sentence"))]
        for span in spans_of(text, word):
            uses[f"t{index}:{starts.index(span[0])}"] = Use(text, *span)
    return uses
