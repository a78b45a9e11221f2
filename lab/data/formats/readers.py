"""Which reader a file needs: the one that its name declares, or else that its start shows."""

import re
from collections.abc import Callable
from pathlib import Path

from lab.data import limits, names
from lab.data.choices import Choices
from lab.data.formats import conll, delimited, files, line_tables
from lab.data.formats.binary_tables import read_parquet, read_xlsx
from lab.data.formats.conll import read_conll
from lab.data.formats.delimited import read_csv
from lab.data.formats.json_tables import read_json
from lab.data.formats.line_tables import read_fasttext, read_pairs, read_plain
from lab.data.formats.tables import Table, could_be_header
from lab.data.notices import Notices
from lab.errors import DataError, quoted
from lab.progress import Progress

Reader = Callable[[Path, Choices, Notices, Progress], Table]

FORMATS: dict[Reader, tuple[str, ...]] = {
    read_csv: delimited.ENDINGS,
    read_json: (".json", ".jsonl", ".ndjson"),
    read_xlsx: (".xlsx", ".xlsm"),
    read_parquet: (".parquet", ".pq"),
    read_conll: (".conll", ".conllu", ".iob", ".iob2", ".bio"),
}
_NOT_TEXT = (
    ".xls .ods .numbers .doc .docx .odt .rtf .pdf .epub .pages .png .jpg .jpeg .gif "
    ".pkl .pickle .npy .npz .pt .bin .safetensors .arrow .zst .7z .rar .zip .mp3 .mp4"
)
_BY_FIRST_BYTES: dict[bytes, Reader] = {b"PK\x03\x04": read_xlsx, b"PAR1": read_parquet}


def reader_by_name(path: Path) -> Reader:
    ending = files.suffix(path)
    return next((reader for reader, endings in FORMATS.items() if ending in endings), read_plain)


def is_table(path: Path) -> bool:
    """Whether a file's name declares one of the `FORMATS`."""
    return reader_by_name(path) is not read_plain


def is_plain(path: Path) -> bool:
    """Whether a file may be plain text, going by its name."""
    return not is_table(path) and files.suffix(path) not in _NOT_TEXT.split()


def reader_for(path: Path, choices: Choices) -> Reader:
    """People save all sorts of things as .txt and .csv, so those two are looked into."""
    if not (is_table(path) or is_plain(path)):
        raise DataError(
            f"{quoted(path.name)} is in a format that is not read; "
            "save it as xlsx, CSV, JSON or plain text."
        )
    declared = reader_by_name(path)
    if declared not in (read_plain, read_csv) or (declared is read_plain and choices.layout):
        return declared
    with files.open_bytes(path, limits.CORPUS_BYTES) as stream:
        if hidden := _BY_FIRST_BYTES.get(stream.read(4)):
            return hidden
    lines = files.first_lines(path, choices.encoding)
    if line_tables.has_arrows(lines):
        return read_pairs
    if declared is read_csv:
        is_tagged = choices.task == "tagging" or "" in lines[1:-2]
        return read_conll if is_tagged and _is_word_a_line(lines, choices) else read_csv
    start = "".join(lines[:20]).lstrip()
    if re.match(r'(\[\s*)?\{\s*"', start):
        return read_json
    if line_tables.FASTTEXT.match(start):
        return read_fasttext
    if _is_word_a_line(lines, choices):
        return read_conll
    return read_csv if choices.text or delimited.find_delimiter(lines) else read_plain


def _is_word_a_line(lines: list[str], choices: Choices) -> bool:
    """Whether these are CoNLL columns. With a header or with commas, they are a table."""
    delimiter = delimited.find_delimiter(lines, expected=True)
    first = {names.key(cell) for cell in lines[0].split(delimiter)} if delimiter else set()
    if first & {*names.WORD} and first & {*names.WORD_TAG, *names.WORD_TAG_OR_LABEL}:
        return False
    if choices.task == "tagging":
        filled = [line for line in lines if line.strip()]
        return delimiter in (None, "\t") or not all(str(delimiter) in line for line in filled)
    return not choices.task and conll.looks_like_conll(lines)


def starts_with_data(path: Path) -> bool:
    """Whether the first row of a CSV or TSV file looks just like the others."""
    lines = files.first_lines(path)
    if line_tables.has_arrows(lines):
        return False  # their reader looks for a header itself
    if reader_by_name(path) is not read_csv or not (mark := delimited.find_delimiter(lines, True)):
        return False
    rows = [cells for _, cells in delimited.read_grid(lines, mark, Notices()) if any(cells)]
    return bool(rows) and not (
        line_tables.names_two_sides(rows[0]) or could_be_header(rows[0], rows[1:])
    )
