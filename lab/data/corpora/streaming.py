"""The documents of a corpus's files, read a piece at a time, and the hash of those files."""

import hashlib
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lab.data import limits, names
from lab.data.corpora import layouts, published
from lab.data.corpora.uses import TaggedSentence
from lab.data.fetching.sources import Found
from lab.data.formats import binary_tables, files, folders, json_tables, readers
from lab.data.formats.tables import cell_text
from lab.data.notices import LAYOUT_HINT, Notices
from lab.errors import DataError, quoted
from lab.progress import Progress, silent
from lab.storage import cache_entry, fingerprint, written_aside

_SMALL_FILE = 10**6  # in a folder, a smaller file is one document
_STREAMED_TABLE = 20 * 10**6  # larger JSON Lines and Parquet files are not held in memory


def documents(found: Found, paths: list[Path], progress: Progress) -> Iterator[list[str]]:
    reader = found.entry.reader if found.entry else None
    could_be_classes = 1 < len(paths) <= 20 and all(
        path.parent == found.paths[0] and readers.is_plain(path) for path in paths
    )
    if could_be_classes and not found.entry and not found.choices.layout:
        folders.note_unlabelled_files(len(paths), "one corpus", found.notices)
    for path, report in _each_file(found.name, paths, progress):
        if reader == "semcor":
            yield [text for text, _ in published.semcor_sentences(path)]
        elif reader == "wordnet":
            yield from published.wordnet_documents(path, report)
        elif readers.is_table(path):
            yield from _table_documents(path, found, report)
        else:
            yield from _text_documents(path, found, len(paths) > 1, report)


def _text_documents(
    path: Path, found: Found, is_in_folder: bool, progress: Progress
) -> Iterator[list[str]]:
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
        notices.add(f"Text was read as {layouts.DESCRIPTIONS[layout]}{LAYOUT_HINT}{layout}).")
    notices.settle("layout", layout, layouts.DESCRIPTIONS)
    blocks = files.read_blocks(path, limits.CORPUS_BYTES, encoding, notices, progress)
    yield from layouts.documents_of(layouts.lines_of(blocks), layout, notices)


def _table_documents(path: Path, found: Found, progress: Progress) -> Iterator[list[str]]:
    column, notices = names.key(found.choices.text or "text"), found.notices
    records = _records(path, found, notices, progress)
    if layout := found.choices.layout:  # the rows are the lines of a text, as in WikiText
        lines = ((cell_text(record.get(column)), True) for _, record in records)
        yield from layouts.documents_of(lines, layout, notices)
        return
    for place, record in records:
        if document := list(layouts.sentences_in(cell_text(record.get(column)), notices)):
            yield document
        else:
            notices.leave_out(f"{path.name} row {place}", "with no text")


def is_large_table(found: Found) -> bool:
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


def tagged_sentences(name: str, paths: list[Path], progress: Progress) -> Iterator[TaggedSentence]:
    for path, _ in _each_file(name, paths, progress):
        yield from published.semcor_sentences(path)


def content_hash(name: str, paths: list[Path], progress: Progress) -> str:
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
