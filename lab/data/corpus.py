"""Running text from any source, as documents of sentences. It is read afresh on every pass."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any

from lab.data.corpora import layouts, streaming
from lab.data.corpora.uses import TaggedSentence
from lab.data.corpora.word_index import WordIndex, open_index
from lab.data.examples import read_examples, read_found
from lab.data.fetching.catalogue import CORPUS_TASKS
from lab.data.fetching.sources import Found, Source, is_named, locate
from lab.data.formats import folders, readers
from lab.data.formats.line_tables import read_pairs, read_plain
from lab.data.notices import Notices
from lab.data.rows import Examples
from lab.errors import DataError, quoted
from lab.progress import Progress, silent
from lab.storage import fingerprint

_READING = 1  # raise it when the same files give other sentences, so that caches are made again

Documents = Iterator[list[str]]


@dataclass(frozen=True, repr=False)
class Corpus:
    """Running text as documents of sentences, as `open_corpus` returns it.

    Text files are read afresh on every pass, so a corpus can be larger than the memory. `name` is
    what results call it. `fingerprint` is a hash of its contents and of how they are read, under
    which its index and its token ids are cached.
    """

    name: str
    fingerprint: str
    documents_with: Callable[[Progress], Documents] = field(compare=False)
    tagged_with: Callable[[Progress], Iterator[TaggedSentence]] | None = field(
        default=None, compare=False
    )
    told: Notices = field(default_factory=Notices, compare=False)

    def __repr__(self) -> str:
        return f"<Corpus {quoted(self.name)}>"

    @property
    def has_senses(self) -> bool:
        """Whether its words are tagged with their senses, as those of `semcor` are."""
        return self.tagged_with is not None

    @property
    def notices(self) -> tuple[str, ...]:
        """Sentences on what was left out or guessed in the text that has been read so far."""
        return self.told.sentences()

    def documents(self, progress: Progress = silent) -> Documents:
        """Yield each document as a list of sentences.

        No document is empty, and no sentence has a line break. A `DataError` is raised if the
        corpus turns out to have no text.
        """
        is_empty = True
        for document in self.documents_with(progress):
            is_empty = False
            yield document
        if is_empty:
            raise DataError(f"{quoted(self.name)} has no text in it; choose another source.")

    def sentences(self, progress: Progress = silent) -> Iterator[str]:
        """Yield the sentences of all the documents, in order."""
        return chain.from_iterable(self.documents(progress))

    def word_index(self, progress: Progress = silent) -> WordIndex:
        """Return the index that searches use. The first call builds it in the cache folder."""

        def untagged(progress: Progress) -> Iterator[TaggedSentence]:
            return ((sentence, []) for sentence in self.sentences(progress))

        return open_index(self.name, self.fingerprint, self.tagged_with or untagged, progress)


def open_corpus(source: Source, *, progress: Progress = silent, **choices: str | None) -> Corpus:
    """Open a source of running text, and return it as a `Corpus`.

    ```python
    from lab.data.corpus import open_corpus

    corpus = open_corpus("demo-corpus")
    next(corpus.documents())  # a list of sentences
    ```

    `source` is a text file or a folder of them, compressed or not, or a named corpus. It can also
    be anything that `read_examples` takes, whose texts are then the documents.

    The `choices` are those of `read_examples`, and `layout`, which says what a document is:
    `"wrapped"`, `"file"`, `"lines"`, `"sentences"`, `"articles"` or `"wikitext"`. Without it, each
    file's layout is judged from its start and named in the corpus's `notices`. A `DataError` is
    raised if the source cannot be found or read.
    """
    if isinstance(source, Corpus):
        return source
    if not is_named(source):
        given: dict[str, Any] = {} if isinstance(source, Examples) else {"task": "text"}
        given |= choices
        return _of_examples(read_examples(source, progress=progress, **given))
    return open_found(locate(source, dict(choices), progress), progress)


def open_found(found: Found, progress: Progress) -> Corpus:
    if found.choices.join or not (holds_running_text(found) or streaming.is_large_table(found)):
        choices = found.choices if found.entry else replace(found.choices, task="text")
        return _of_examples(read_found(replace(found, choices=choices), progress))
    if found.choices.split:
        raise DataError(f"{quoted(found.name)} has no splits; leave the split out.")
    paths = [
        path
        for each in found.paths
        for path in (folders.text_files(each, found.notices) if each.is_dir() else [each])
    ]
    reader = found.entry.reader if found.entry else None
    contents = streaming.content_hash(found.name, paths, progress)
    how = [found.choices.layout, found.choices.encoding, found.choices.text, reader]
    return Corpus(
        found.full_name,
        fingerprint(_READING, contents, how),
        partial(streaming.documents, found, paths),
        partial(streaming.tagged_sentences, found.name, paths) if reader == "semcor" else None,
        found.notices,
    )


def holds_running_text(found: Found) -> bool:
    """Whether the files are plain text, rather than a table or tagged words."""
    if found.entry:
        return found.entry.task in CORPUS_TASKS
    first = found.paths[0]
    return first.is_dir() or readers.reader_for(first, found.choices) in (read_plain, read_pairs)


def sample_sentences(
    corpus: Corpus, count: int, seed: int = 0, *, progress: Progress = silent
) -> list[str]:
    """Up to `count` sentences, each as likely as any other, in the order of the corpus."""
    index = corpus.word_index(progress)
    chosen = random.Random(seed).sample(range(len(index)), max(0, min(count, len(index))))
    return [index.sentence(number) for number in sorted(chosen)]


def _of_examples(examples: Examples) -> Corpus:
    told = Notices()
    for notice in examples.notices:
        told.add(notice)
    told.settled.update(examples.settled)

    def documents(progress: Progress) -> Documents:
        seen = set()  # a passage or a sentence has a row for each question or predicate
        for done, row in enumerate(examples):
            if done % 200 == 0:
                progress(f"Reading {examples.name}", done / len(examples))
            texts = [row.text, row.pair or ""]
            if examples.task in ("last-word", "analogy"):
                texts = [f"{row.text} {row.label}"]
            elif examples.task in ("questions", "roles"):
                texts = [text for text in reversed(texts) if text not in seen]
                seen.update(texts)
            is_one = bool(row.words)
            if document := [s for text in texts for s in layouts.sentences_in(text, told, is_one)]:
                yield document

    return Corpus(examples.name, fingerprint(_READING, examples.fingerprint), documents, None, told)
