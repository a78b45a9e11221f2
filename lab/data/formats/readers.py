"""Which reader a file or folder needs, and reading it with that one."""

import re
from pathlib import Path

from lab.data import limits, names
from lab.data.choices import Choices
from lab.data.formats import binary_tables, conll, delimited, files, json_tables, pairs
from lab.data.formats.tables import Row, Table, could_be_header, from_grid, from_records, with_gaps
from lab.data.notices import Notices, counted, listed_in_quotes
from lab.errors import DataError, quoted
from lab.progress import Progress

PLAIN, PAIRS = "plain text", "pairs"
TABLES = ("delimited", "json", "xlsx", "parquet", "conll")

_BY_SUFFIX = {
    suffix: kind
    for kind, suffixes in {
        "delimited": ".csv .tsv .tab .psv",
        "json": ".json .jsonl .ndjson",
        "xlsx": ".xlsx .xlsm",
        "parquet": ".parquet .pq",
        "conll": ".conll .conllu .iob .iob2 .bio",
        "other": ".xls .ods .numbers .doc .docx .odt .rtf .pdf .epub .pages .png .jpg .jpeg .gif "
        ".pkl .pickle .npy .npz .pt .bin .safetensors .arrow .zst .7z .rar .zip .mp3 .mp4",
    }.items()
    for suffix in suffixes.split()
}
_FASTTEXT = re.compile(r"__label__(\S+)\s+(?!\s|__label__)(.*)")


def kind_by_name(path: Path) -> str:
    return _BY_SUFFIX.get(files.suffix(path), PLAIN)


def kind_of(path: Path, choices: Choices) -> str:
    """The format that a file's name declares, or else the one that its start shows."""
    kind = kind_by_name(path)
    if kind == "other":
        raise DataError(
            f"{quoted(path.name)} is in a format that is not read; "
            "save it as xlsx, CSV, JSON or plain text."
        )
    if kind not in (PLAIN, "delimited") or (kind == PLAIN and choices.layout):
        return kind
    with files.open_bytes(path, limits.CORPUS_BYTES) as stream:
        if hidden := {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}.get(stream.read(4)):
            return hidden
    lines = files.first_lines(path, choices.encoding)
    if pairs.has_arrows(lines):
        return PAIRS
    if kind == "delimited":
        is_tagged = choices.task == "tagging" or "" in lines[1:-2]
        return "conll" if is_tagged and _is_word_a_line(lines, choices) else kind
    start = "".join(lines[:20]).lstrip()
    if re.match(r'(\[\s*)?\{\s*"', start):
        return "json"
    if _FASTTEXT.match(start):
        return "fasttext"
    if _is_word_a_line(lines, choices):
        return "conll"
    return "delimited" if choices.text or delimited.find_delimiter(lines) else PLAIN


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
    if pairs.has_arrows(lines):
        return False  # their reader looks for a header itself
    if kind_by_name(path) != "delimited" or not (mark := delimited.find_delimiter(lines, True)):
        return False
    rows = [cells for _, cells in delimited.read_grid(lines, mark, Notices()) if any(cells)]
    return bool(rows) and not (pairs.names_two_sides(rows[0]) or could_be_header(rows[0], rows[1:]))


def read_table(
    path: Path, kind: str, choices: Choices, notices: Notices, progress: Progress
) -> Table:
    if kind == "xlsx":
        return binary_tables.read_xlsx(path, choices, notices, progress)
    if kind == "parquet":
        records = binary_tables.parquet_records(path, progress, limits.TABLE_BYTES)
        return from_records(path.name, enumerate(records, 1), notices, "row")
    text = files.read_text(path, choices.encoding, notices, progress)
    if kind == "json":
        return json_tables.read_json(path.name, text, choices, notices)
    limits.check_rows(path.name, text.count("\n") - 1)
    lines = text.split("\n")
    if kind == PAIRS:
        return pairs.read_pairs(path.name, lines, choices, notices)
    if kind == "delimited":
        expected = kind_by_name(path) == kind or choices.text is not None
        grid = delimited.read_grid(lines, delimited.find_delimiter(lines, expected), notices)
        return from_grid(path.name, grid, choices, notices)
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if kind == PLAIN:
        return with_gaps(Table(path.name, ["text"], [(n, [line]) for n, line in numbered]))
    rows: list[Row] = []
    for number, line in numbered:
        if match := _FASTTEXT.match(line.strip()):
            rows.append((number, match.groups()))
        else:
            notices.leave_out(number, "without one __label__ and a text")
    return with_gaps(Table(path.name, ["label", "text"], rows))


def text_files(folder: Path, notices: Notices) -> list[Path]:
    """The files of a folder that may be plain text. The others are reported."""
    found = []
    for path in files.files_in(folder):
        if kind_by_name(path) == PLAIN:
            found.append(path)
        else:
            notices.leave_out(quoted(path.name), "in another format", "file")
    return found


def class_folders(folder: Path) -> list[Path]:
    """The folders inside that each hold the texts of one class, or none if there are under two."""
    inside = [path for path in files.children(folder) if path.is_dir()]
    return inside if len(inside) > 1 else []


def note_unlabelled_files(count: int, read_as: str, notices: Notices) -> None:
    notices.settle("task", "text", ["text", "classification"])
    notices.add(
        f"The {counted(count, 'file')} were read as {read_as}, without labels; if each file is a "
        "class with a text a line, add ::task=classification."
    )


def _read_class_files(
    name: str, paths: list[Path], choices: Choices, notices: Notices, progress: Progress
) -> Table:
    """A row for each line, labelled with the name of its file, as in pos.txt and neg.txt."""
    rows: list[Row] = []
    for path in paths:
        label = re.sub(r"(?i)(\.te?xt)?(\.(gz|bz2|xz))?$", "", path.name)
        for number, (line,) in read_table(path, PLAIN, choices, notices, progress).rows:
            rows.append((f"{path.name} line {number}", [line, label]))
    limits.check_rows(name, len(rows))
    notices.add("Each line was read as a text, with the name of its file as the label.")
    return _of_classes(name, rows, "line", notices)


def _of_classes(name: str, rows: list[Row], unit: str, notices: Notices) -> Table:
    """A folder or file with a name such as IMDb's "unsup" is no class."""
    no_class = {label for label in {c[1] for _, c in rows} if names.key(label) in names.UNLABELLED}
    texts = [text for _, (text, label) in rows if label in no_class and text.strip()]
    if no_class:
        notices.add(
            f"{listed_in_quotes(sorted(no_class))} was read as unlabelled text, and not as a "
            f"class: {counted(len(texts), 'text')}."
        )
    labelled = [row for row in rows if row[1][1] not in no_class]
    return Table(name, ["text", "label"], labelled, unit, unlabelled=texts)


def read_folders(
    name: str, folders: list[Path], choices: Choices, notices: Notices, progress: Progress
) -> Table:
    """A row for each text file, labelled with the folder that it is in, if there are several."""
    if len(folders) == 1 and (classes := class_folders(folders[0])):
        for path in filter(Path.is_file, files.children(folders[0])):
            notices.leave_out(quoted(path.name), "outside the folders of the classes", "file")
        folders = classes
    paths = [(path, folder) for folder in folders for path in text_files(folder, notices)]
    limits.check_size(name, sum(path.stat().st_size for path, _ in paths), limits.TABLE_BYTES)
    if len(folders) == 1 and len(paths) > 1:
        if choices.task == "classification":
            notices.settle("task", "classification", ["text"])
            return _read_class_files(name, [path for path, _ in paths], choices, notices, progress)
        note_unlabelled_files(len(paths), "a text each", notices)
    rows: list[Row] = []
    for done, (path, folder) in enumerate(paths):
        progress(f"Reading {name}", done / len(paths))
        place = quoted(f"{folder.name}/{path.name}")
        try:
            text = files.read_text(path, choices.encoding, notices)
        except DataError:
            notices.leave_out(place, "that could not be read as text", "file")
        else:
            rows.append((place, [text, folder.name] if len(folders) > 1 else [text]))
    if len(folders) > 1:
        return _of_classes(name, rows, "file", notices)
    return Table(name, ["text"], rows, "file")
