"""Labelled data from any source: `read_examples`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from lab.data import names
from lab.data.choices import Choices, Expected, choose_split, split_name
from lab.data.fetching.catalogue import CORPUS_TASKS, DataSet
from lab.data.fetching.sources import Found, Source, is_named, locate
from lab.data.formats import binary_tables, conll, files, json_tables, published, readers, tables
from lab.data.labelled.table_rows import examples_from
from lab.data.notices import Notices
from lab.data.rows import Example, Examples, overlap_notice
from lab.errors import DataError, quoted
from lab.progress import Progress, silent

__all__ = ["Example", "Examples", "overlap_notice", "read_examples"]


def read_examples(
    source: Source,
    *,
    split: str | None = None,
    text: str | int | None = None,
    pair: str | int | None = None,
    label: str | int | None = None,
    task: str | None = None,
    progress: Progress = silent,
    **more: str | None,
) -> Examples:
    """The rows of a file, a folder, a named data set, a hub data set, or a table in memory.

    Columns are found by their usual names; `text`, `pair` and `label` name others, or number
    them from 1. Without `split`, the training split is read. docs/data.md lists the rarer
    choices. What was left out or guessed is in the result's `notices`.
    """
    given = {"split": split, "text": text, "pair": pair, "label": label, "task": task, **more}
    return read_expecting(source, Expected(), progress, **given)


def read_expecting(
    source: Source, expected: Expected, progress: Progress, /, **given: object
) -> Examples:
    """The rows of a source, read as a model's training data was, unless choices say otherwise."""
    if is_named(source):
        found = locate(source, given, progress)
        found.choices = replace(found.choices, expected=expected)
        return read_found(found, progress)
    choices = Choices(expected=expected).updated(**given)
    if isinstance(source, Examples):
        if choices.given():
            raise DataError("These rows are already read; give the choices with their source.")
        return source
    return _read_object(source, choices, progress)


def read_found(found: Found, progress: Progress) -> Examples:
    entry = found.entry
    if entry and entry.task in CORPUS_TASKS:
        raise DataError(f"{quoted(found.name)} is a corpus, without labels; choose labelled data.")
    if entry and entry.reader:
        examples = _read_published(found, entry, progress)
    else:
        examples = _read_files(found, progress)
    if found.split:
        split = found.split if len(found.splits) > 1 else None
        examples = replace(examples, name=found.full_name, split=split, splits=tuple(found.splits))
    if entry:
        examples = _as_catalogued(examples, found, entry)
    return _finished(examples, found.notices)


def _read_files(found: Found, progress: Progress) -> Examples:
    choices, notices, paths = found.choices, found.notices, found.paths
    if paths[0].is_dir():
        inside = files.children(paths[0])
        if len(paths) > 1 or not inside or readers.kind_by_name(inside[0]) not in readers.TABLES:
            table = readers.read_folders(found.name, paths, choices, notices, progress)
            return _from_table(table, choices, notices, progress)
        paths = files.files_in(paths[0])
    kinds = [readers.kind_of(path, choices) for path in paths]
    if "conll" in kinds:
        if choices.split:
            choose_split(found.name, choices.split, ["all"])
        texts = [files.read_text(path, choices.encoding, notices, progress) for path in paths]
        return conll.read_conll(found.name, "\n\n".join(texts).split("\n"), choices, notices)
    parts = [
        readers.read_table(path, kind, choices, notices, progress)
        for path, kind in zip(paths, kinds, strict=True)
    ]
    return _from_table(tables.joined(found.name, parts), choices, notices, progress)


def _from_table(
    table: tables.Table, choices: Choices, notices: Notices, progress: Progress
) -> Examples:
    """A column called "split" divides a table. Unless a split is asked for, all of it is read."""
    keys = list(map(names.key, table.columns))
    column = keys.index("split") if "split" in keys else None
    parts = ["all" if column is None else split_name(str(cells[column])) for _, cells in table.rows]
    splits = list(dict.fromkeys(parts))
    split = None
    if choices.split is not None and splits:
        split = choose_split(table.name, choices.split, splits)
        rows = [row for row, part in zip(table.rows, parts, strict=True) if part == split]
        table = replace(table, name=f"{table.name}::{split}", rows=rows, original=None)
    elif len(splits) > 1:
        notices.add("The rows of every split were read; add ::train or ::test to read one.")
    examples = examples_from(table, choices, notices, progress)
    return replace(examples, split=split, splits=() if column is None else tuple(splits))


def _read_published(found: Found, entry: DataSet, progress: Progress) -> Examples:
    rows: list[Example] = []
    for path in found.paths:
        progress(f"Reading {found.name}", None)
        try:
            rows.extend(published.READERS[str(entry.reader)](path, found))
        except (ValueError, LookupError, SyntaxError) as error:
            raise _not_as_published(path, entry) from error
    return Examples(tuple(rows), found.name, entry.task)


def _not_as_published(path: Path, entry: DataSet) -> DataError:
    return DataError(
        f"{quoted(path, 200)} is not laid out as {entry.name} is published; replace or delete it."
    )


def _as_catalogued(examples: Examples, found: Found, entry: DataSet) -> Examples:
    """Classes get their names, and a copy that is not the whole set gets a name of its own."""
    examples = replace(examples, original=None)
    if entry.labels:
        rows = (
            replace(row, label=entry.labels.get(row.label or "", row.label)) for row in examples
        )
        examples = replace(examples, rows=tuple(rows))
    count = len(examples) + sum(row.unit != "file" for row in found.notices.left_out)
    expected = entry.rows.get(found.split or "", count)
    if count != expected:
        name = replace(found, name=f"{entry.name}-{count}").full_name
        found.notices.add(
            f"This copy of {examples.name} has {count:,} rows, not the published {expected:,}, "
            f"so results call it {name}."
        )
        examples = replace(examples, name=name)
    return examples


def _read_object(source: object, choices: Choices, progress: Progress) -> Examples:
    notices, name = Notices(), type(source).__name__
    if isinstance(source, Mapping) and source and all(map(_is_dataset, source.values())):
        split = choose_split(name, choices.split, list(map(str, source)))
        examples = _read_object(source[split], replace(choices, split=None), progress)
        splits = tuple(map(str, source))
        return replace(examples, name=f"{name}::{split}", split=split, splits=splits)
    if _is_dataset(source):
        table = binary_tables.from_dataset(name, source, notices)
    elif hasattr(source, "notna"):
        frame = source.to_frame("text") if hasattr(source, "to_frame") else source
        table = binary_tables.from_frame(name, frame)
    elif isinstance(source, Mapping):
        table = json_tables.from_value(name, source, choices, notices)
    elif (
        isinstance(source, Iterable)
        and not isinstance(source, bytes)
        and not hasattr(source, "read")
    ):
        items = [item.as_dict() if isinstance(item, Example) else item for item in source]
        table = json_tables.from_value(name, _named_fields(items), choices, notices)
    else:
        raise DataError(
            f"A {name} is not a source; give a path, a name, a DataFrame or a list of rows."
        )
    return _finished(_from_table(table, choices, notices, progress), notices)


def _is_dataset(source: object) -> bool:
    return hasattr(source, "features") and hasattr(source, "num_rows")


def _named_fields(items: list[object]) -> list[object]:
    """Tuples are (text, label) or (text, pair, label)."""
    fields = {2: ("text", "label"), 3: ("text", "pair", "label")}
    return [
        dict(zip(fields[len(item)], item, strict=True))
        if isinstance(item, tuple) and len(item) in fields
        else item
        for item in items
    ]


def _finished(examples: Examples, notices: Notices) -> Examples:
    if not examples.rows:
        why = " ".join(notices.sentences()[:1]) or "It needs a row for each text."
        raise DataError(f"{quoted(examples.name)} has no usable rows: {why[0].lower()}{why[1:]}")
    said, left_out = notices.sentences(), tuple(notices.left_out)
    return replace(examples, notices=said, left_out=left_out, settled=notices.settled)
