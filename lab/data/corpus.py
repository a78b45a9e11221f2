"""Running text from any source, as documents of sentences. It is read afresh on every pass."""

import hashlib
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path

from lab.data import limits, names
from lab.data.corpora import layouts
from lab.data.examples import read_examples, read_found
from lab.data.fetching.catalogue import CORPUS_TASKS
from lab.data.fetching.sources import Found, Source, is_named, locate
from lab.data.formats import binary_tables, files, json_tables, published, readers
from lab.data.formats import semcor as semcor_files
from lab.data.formats.semcor import TaggedSentence
from lab.data.formats.tables import cell_text
from lab.data.notices import Notices
from lab.data.rows import Examples
from lab.errors import DataError, quoted
from lab.progress import Progress, silent
from lab.storage import cache_entry, fingerprint, written_aside

_READING = 1  # raise it when the same files give other sentences, so that caches are made again
_SMALL_FILE = 10**6  # in a folder, a smaller file is one document
_STREAMED_TABLE = 20 * 10**6  # larger JSON Lines and Parquet files are not held in memory

Documents = Iterator[list[str]]


@dataclass(frozen=True, repr=False)
class Corpus:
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
        return self.tagged_with is not None

    @property
    def notices(self) -> tuple[str, ...]:
        """What was left out or guessed in the text that has been read so far."""
        return self.told.sentences()

    def documents(self, progress: Progress = silent) -> Documents:
        """Each document as a list of sentences. None is empty, and no sentence has a line break."""
        is_empty = True
        for document in self.documents_with(progress):
            is_empty = False
            yield document
        if is_empty:
            raise DataError(f"{quoted(self.name)} has no text in it; choose another source.")

    def sentences(self, progress: Progress = silent) -> Iterator[str]:
        return chain.from_iterable(self.documents(progress))


def open_corpus(source: Source, *, progress: Progress = silent, **choices: str | None) -> Corpus:
    """Text files, a folder of them or a named corpus; or the texts of any labelled source."""
    if isinstance(source, Corpus):
        return source
    if not is_named(source):
        given = choices if isinstance(source, Examples) else {"task": "text", **choices}
        return _of_examples(read_examples(source, progress=progress, **given))
    return open_found(locate(source, dict(choices), progress), progress)


def open_found(found: Found, progress: Progress) -> Corpus:
    if not (holds_running_text(found) or _is_large_table(found)):
        choices = found.choices if found.entry else replace(found.choices, task="text")
        return _of_examples(read_found(replace(found, choices=choices), progress))
    if found.choices.split:
        raise DataError(f"{quoted(found.name)} has no splits; leave the split out.")
    paths = [
        path
        for each in found.paths
        for path in (readers.text_files(each, found.notices) if each.is_dir() else [each])
    ]
    reader = found.entry.reader if found.entry else None
    contents = _content_hash(found.name, paths, progress)
    how = [found.choices.layout, found.choices.encoding, found.choices.text, reader]
    return Corpus(
        found.full_name,
        fingerprint(_READING, contents, how),
        partial(_documents, found, paths),
        partial(_tagged, found.name, paths) if reader == "semcor" else None,
        found.notices,
    )


def holds_running_text(found: Found) -> bool:
    """Whether the files are plain text, rather than a table or tagged words."""
    if found.entry:
        return found.entry.task in CORPUS_TASKS
    first = found.paths[0]
    return first.is_dir() or readers.kind_of(first, found.choices) in (readers.PLAIN, readers.PAIRS)


def sample_sentences(
    corpus: Corpus, count: int, seed: int = 0, *, progress: Progress = silent
) -> list[str]:
    """Up to `count` sentences, each as likely as any other, in the order of the corpus."""
    from lab.data.corpora.word_index import open_index

    index = open_index(corpus, progress)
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
            if document := [s for text in texts for s in _sentences(text, told, is_one)]:
                yield document

    return Corpus(examples.name, fingerprint(_READING, examples.fingerprint), documents, None, told)


def _sentences(text: str, notices: Notices, is_one: bool = False) -> Iterator[str]:
    for paragraph in text.split("\n\n"):
        yield from layouts.sentences_of(paragraph, notices, is_one)


def _is_large_table(found: Found) -> bool:
    is_streamable = all(files.suffix(p) in (".jsonl", ".ndjson", ".parquet") for p in found.paths)
    size = sum(path.stat().st_size for path in found.paths)
    if found.entry or found.choices.split or not is_streamable or size <= _STREAMED_TABLE:
        return False
    column = names.key(found.choices.text or "text")
    first = next(_records(found.paths[0], found, Notices(), silent), (0, {}))[1]
    return column in first


def _records(
    path: Path, found: Found, notices: Notices, progress: Progress
) -> Iterator[tuple[object, dict[str, object]]]:
    if files.suffix(path) == ".parquet":
        rows = binary_tables.parquet_records(path, progress, limits.CORPUS_BYTES)
        records: Iterator[tuple[object, object]] = enumerate(rows, 1)
    else:
        blocks = files.read_blocks(
            path, limits.CORPUS_BYTES, found.choices.encoding, notices, progress
        )
        lines = layouts.lines_of(blocks, longest=limits.TABLE_BYTES)
        records = json_tables.parse_lines((line for line, _ in lines), notices)
    for place, record in records:
        fields = record.items() if isinstance(record, dict) else ()
        yield place, {names.key(name): value for name, value in fields}


def _each_file(name: str, paths: list[Path], progress: Progress) -> Iterator[tuple[Path, Progress]]:
    """Each file, with a `Progress` that turns its share into a share of them all."""
    sizes = [path.stat().st_size + 1 for path in paths]
    total, done = sum(sizes), 0

    def report(before: int, size: int, doing: str, share: float | None) -> None:
        progress(f"Reading {name}", (before + size * (share or 0)) / total)

    for path, size in zip(paths, sizes, strict=True):
        report(done, size, "", 0)
        yield path, partial(report, done, size)
        done += size


def _documents(found: Found, paths: list[Path], progress: Progress) -> Documents:
    reader = found.entry.reader if found.entry else None
    could_be_classes = 1 < len(paths) <= 20 and all(
        path.parent == found.paths[0] and readers.kind_by_name(path) == readers.PLAIN
        for path in paths
    )
    if could_be_classes and not found.entry and not found.choices.layout:
        readers.note_unlabelled_files(len(paths), "one corpus", found.notices)
    for path, report in _each_file(found.name, paths, progress):
        if reader == "semcor":
            yield [text for text, _ in semcor_files.tagged_sentences(path)]
        elif reader == "wordnet":
            yield from published.wordnet_documents(path, report)
        elif readers.kind_by_name(path) in readers.TABLES:
            yield from _table_documents(path, found, report)
        else:
            yield from _text_documents(path, found, len(paths) > 1, report)


def _text_documents(path: Path, found: Found, is_in_folder: bool, progress: Progress) -> Documents:
    encoding, notices = found.choices.encoding, found.notices
    try:
        start = files.first_lines(path, encoding)
    except DataError:
        if not is_in_folder:
            raise
        notices.leave_out(quoted(path.name), "that could not be read as text", "file")
        return
    if not (layout := found.choices.layout):
        layout = layouts.detect_layout(start, is_in_folder and path.stat().st_size < _SMALL_FILE)
        notices.add(f"Text was read as {layouts.DESCRIPTIONS[layout]} (::layout={layout}).")
    notices.settle("layout", layout, layouts.DESCRIPTIONS)
    blocks = files.read_blocks(path, limits.CORPUS_BYTES, encoding, notices, progress)
    yield from layouts.documents_of(layouts.lines_of(blocks), layout, notices)


def _table_documents(path: Path, found: Found, progress: Progress) -> Documents:
    column, notices = names.key(found.choices.text or "text"), found.notices
    records = _records(path, found, notices, progress)
    if layout := found.choices.layout:  # the rows are the lines of a text, as in WikiText
        lines = ((cell_text(record.get(column)), True) for _, record in records)
        yield from layouts.documents_of(lines, layout, notices)
        return
    for place, record in records:
        if document := list(_sentences(cell_text(record.get(column)), notices)):
            yield document
        else:
            notices.leave_out(f"{path.name} row {place}", "with no text")


def _tagged(name: str, paths: list[Path], progress: Progress) -> Iterator[TaggedSentence]:
    for path, _ in _each_file(name, paths, progress):
        yield from semcor_files.tagged_sentences(path)


def _content_hash(name: str, paths: list[Path], progress: Progress) -> str:
    """A hash of the files' bytes, remembered for as long as their sizes and times stay the same."""
    states = [(str(path.absolute()), path.stat()) for path in paths]
    limits.check_size(name, sum(state.st_size for _, state in states), limits.CORPUS_BYTES)
    key = fingerprint([(path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in states])
    remembered = cache_entry("fingerprints", key)
    if remembered.is_file() and re.fullmatch(b"[0-9a-f]{64}", known := remembered.read_bytes()):
        return known.decode()
    digest = hashlib.sha256()
    for path, report in _each_file(name, paths, progress):
        size = path.stat().st_size
        digest.update(f"{size}:".encode())
        try:
            with path.open("rb") as stream:
                while block := stream.read(files.BLOCK):
                    digest.update(block)
                    report("", stream.tell() / max(size, 1))
        except OSError as error:
            raise files.unreadable(path, error) from error
    with written_aside(remembered) as draft:
        draft.write_text(digest.hexdigest())
    return digest.hexdigest()
