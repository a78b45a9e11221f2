"""Labelled data from any source: `read_examples`.

A file goes through four steps:

1. `fetching.sources.locate` turns the source into files, downloading or unpacking them if need be.
2. `formats.readers.reader_for` picks the reader, such as `formats.delimited.read_csv`. That takes
   the text from `formats.files`, and makes a `Table` with named columns through `formats.tables`.
3. `labelled.columns` finds the text and the label among the columns, and `labelled.labels` finds
   the task from the labels, once `labelled.relabelling` has dropped and merged some.
4. `labelled.table_rows` makes an `Example` of each row that the task can use.

Each step follows the user's `Choices`, and tells `Notices` what it guessed or left out.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from lab.data.choices import Choices, Expected, choose_split, joined_in, split_name
from lab.data.fetching.catalogue import CORPUS_TASKS
from lab.data.fetching.sources import Found, Source, is_named, locate
from lab.data.formats import binary_tables, files, folders, json_tables, readers, tables
from lab.data.formats.conll import read_conll
from lab.data.labelled import published, relabelling
from lab.data.labelled.suspects import suspects
from lab.data.labelled.table_rows import examples_from
from lab.data.labelled.tagged_words import from_conll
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
    join: str | int | Iterable[str | int] | None = None,
    drop: str | int | Iterable[str | int] | None = None,
    merge: Mapping[str, str] | None = None,
    progress: Progress = silent,
    **more: str | None,
) -> Examples:
    """Read one split of a source of labelled texts, and return its rows as `Examples`.

    ```python
    import lab

    rows = lab.read_examples("demo-sentiment")
    rows[0].text, rows[0].label, rows.task, rows.notices
    ```

    `source` is a file, a folder, a zip or tar archive, a named data set or a Hugging Face data set
    id. It can also be a pandas DataFrame, a `datasets.Dataset` or `DatasetDict`, or a list of
    dictionaries, tuples or strings. Whatever is not chosen is found from the data:

    - `split` names the split, which is the training split unless it is given. A table with a
      column `split` is read whole unless one is named.
    - `text`, `pair` and `label` name the columns of the text, the second text and the label, or
      number them from 1. For `pair` and `label`, `"none"` reads no such column.
    - `task` names the task, such as `"classification"` or `"regression"`, where the labels mislead.
    - `join` names one or more further columns, whose cells are added to the text after a space.
    - `drop` names one or more labels whose rows are left out. `merge` gives labels another name,
      which may be new, as in `{"Buisness": "Business"}`. Case and spaces do not count.
    - The rarer choices are `choices`, `header`, `sheet`, `encoding`, `decimal` and `config`.

    A choice can also follow the source, as in `"reviews.csv::label=Stars"`; a keyword wins over it.
    `progress` is called often with what is being done and the share that is done.

    The result's `notices` say what was guessed and which rows were left out. A `DataError` is
    raised if the source cannot be read, has no usable row, or leaves a doubt that needs a choice.
    """
    given = {"split": split, "text": text, "pair": pair, "label": label, "task": task, **more}
    return read_expecting(source, Expected(), progress, join=join, drop=drop, merge=merge, **given)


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
        notices = Notices()
        examples = relabelling.of_rows(source, choices, notices)
        said = notices.sentences()
        return replace(examples, notices=(*source.notices, *said)) if said else source
    return _read_object(source, choices, progress)


def read_found(found: Found, progress: Progress) -> Examples:
    entry = found.entry
    if entry and entry.task in CORPUS_TASKS:
        raise DataError(f"{quoted(found.name)} is a corpus, without labels; choose labelled data.")
    is_a_part = len(found.splits) > 1 and split_name(found.split or "") != "train"
    choices = found.choices = replace(found.choices, is_a_part=is_a_part)
    if entry and entry.reader:
        examples = published.read_published(found, entry, progress)
    elif entry:  # its labels are dropped or merged only once they have their names
        expected = replace(choices.expected, relabelled=())
        as_published = replace(choices, drop=(), merge=(), expected=expected)
        examples = _read_files(replace(found, choices=as_published), progress)
    else:
        examples = _read_files(found, progress)
    if found.split:
        split = found.split if len(found.splits) > 1 else None
        examples = replace(examples, name=found.full_name, split=split, splits=tuple(found.splits))
    if entry:
        examples = published.as_catalogued(examples, found, entry)
        found.notices.settled.pop("task", None)
    examples = relabelling.of_rows(examples, choices, found.notices)
    return _finished(examples, choices, found.notices, is_published=entry is not None)


def _read_files(found: Found, progress: Progress) -> Examples:
    choices, notices, paths = found.choices, found.notices, found.paths
    if paths[0].is_dir():
        inside = files.children(paths[0])
        if len(paths) > 1 or not inside or not readers.is_table(inside[0]):
            table = folders.read_folders(found.name, paths, choices, notices, progress)
            return examples_from(table, choices, notices, progress)
        paths = files.files_in(paths[0])
    needed = [readers.reader_for(path, choices) for path in paths]
    if read_conll in needed:  # a short one among them may not have been recognised
        choose_split(found.name, choices.split or None, ["all"])
        parts = [read_conll(path, choices, notices, progress) for path in paths]
        return from_conll(tables.joined(found.name, parts), choices, notices)
    parts = [
        read(path, choices, notices, progress) for read, path in zip(needed, paths, strict=True)
    ]
    return examples_from(tables.joined(found.name, parts), choices, notices, progress)


def _read_object(source: object, choices: Choices, progress: Progress) -> Examples:
    notices, name = Notices(), type(source).__name__
    if isinstance(source, Mapping) and source and all(map(_is_dataset, source.values())):
        split = choose_split(name, choices.split, list(map(str, source)))
        choices = replace(choices, split=None, is_a_part=split_name(split) != "train")
        examples = _read_object(source[split], choices, progress)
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
    return _finished(examples_from(table, choices, notices, progress), choices, notices)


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


def _finished(
    examples: Examples, choices: Choices, notices: Notices, is_published: bool = False
) -> Examples:
    if not examples.rows:
        why = " ".join(notices.sentences()[:1]) or "It needs a row for each text."
        raise DataError(f"{quoted(examples.name)} has no usable rows: {why[0].lower()}{why[1:]}")
    if choices.join and not joined_in(examples.chosen):
        raise DataError(f"{quoted(examples.name)} has no columns of text to join.")
    for suspect in [] if is_published else suspects(examples):
        notices.add(suspect.notice)
    if examples.task != "text" and "task" not in notices.settled:
        notices.settle("task", examples.task, [])
    said, left_out = notices.sentences(), tuple(notices.left_out)
    return replace(examples, notices=said, left_out=left_out, settled=notices.settled)
