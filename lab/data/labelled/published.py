"""The catalogue's labelled sets: readers for those with a layout of their own, and their names."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from lab.data.fetching.catalogue import DataSet
from lab.data.fetching.sources import Found
from lab.data.formats import files, readers, tables
from lab.data.formats.delimited import read_csv
from lab.data.rows import Example, Examples
from lab.errors import DataError, quoted
from lab.progress import Progress, silent


def read_published(found: Found, entry: DataSet, progress: Progress) -> Examples:
    rows: list[Example] = []
    for path in found.paths:
        progress(f"Reading {found.name}", None)
        try:
            rows.extend(READERS[str(entry.reader)](path, found))
        except (ValueError, LookupError, SyntaxError) as error:
            raise DataError(
                f"{quoted(path, 200)} is not laid out as {entry.name} is published; "
                "replace or delete it."
            ) from error
    return Examples(tuple(rows), found.name, entry.task)


def as_catalogued(examples: Examples, found: Found, entry: DataSet) -> Examples:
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


def _lines(path: Path, found: Found) -> Iterator[str]:
    text = files.read_text(path, found.choices.encoding, found.notices)
    return filter(None, map(str.strip, text.split("\n")))


def _records(path: Path, found: Found) -> Iterator[dict[str, str]]:
    table = readers.reader_by_name(path)(path, found.choices, found.notices, silent)
    return (dict(zip(table.columns, cells, strict=True)) for _, cells in table.rows)


def _label_first(path: Path, found: Found) -> Iterator[Example]:
    for line in _lines(path, found):
        label, text = line.split(maxsplit=1)
        yield Example(text, label=label)


def _trec(path: Path, found: Found) -> Iterator[Example]:
    """The six coarse classes: "NUM" of "NUM:dist"."""
    for row in _label_first(path, found):
        yield Example(row.text, label=str(row.label).partition(":")[0])


def _label_in_suffix(path: Path, found: Found) -> Iterator[Example]:
    return (Example(line, label=path.suffix[1:]) for line in _lines(path, found))


def _ag_news(path: Path, found: Found) -> Iterator[Example]:
    """The title and the description as one text, as the hub's copy has them."""
    if path.suffix == ".parquet":
        for record in _records(path, found):
            yield Example(record["text"].strip(), label=record["label"])
        return
    table = read_csv(path, found.choices.updated(header="no"), found.notices, silent)
    for _, (label, title, description) in table.rows:
        yield Example(f"{title} {description}".strip(), label=label)


def _word_pairs(path: Path, found: Found) -> Iterator[Example]:
    for line in _lines(path, found):
        if not line.startswith("#"):
            first, second, score = line.split("\t")
            yield Example(first, second, score, float(score))


def _analogies(path: Path, found: Found) -> Iterator[Example]:
    """`words` are a, b and c of "a is to b as c is to the label"; `group` is the section."""
    section = None
    for line in _lines(path, found):
        if line.startswith(":"):
            section = line[1:].strip()
        else:
            a, b, c, d = line.split()
            yield Example(f"{a} is to {b} as {c} is to", label=d, words=(a, b, c), group=section)


def _gap(path: Path, found: Found) -> Iterator[Example]:
    for record in _records(path, found):
        starts = {part: int(record[f"{part}-offset"]) for part in ("Pronoun", "A", "B")}
        spans = tuple((start, start + len(record[part])) for part, start in starts.items())
        right = [n for n, part in enumerate("AB") if record[f"{part}-coref"].upper() == "TRUE"]
        yield Example(
            record["Text"],
            label="AB"[right[0]] if right else "neither",
            choices=(record["A"], record["B"]),
            choice=right[0] if right else None,
            spans=spans,
        )


def _copa(path: Path, found: Found) -> Iterator[Example]:
    """The premise, with its question as the pair."""
    questions = {"cause": "What was the cause?", "effect": "What happened as a result?"}
    for item in ElementTree.fromstring(path.read_bytes()).iter("item"):
        premise, *options = (item.findtext(part, "").strip() for part in ("p", "a1", "a2"))
        label = item.attrib["most-plausible-alternative"]
        question = questions[item.attrib["asks-for"]]
        yield Example(premise, question, label, choices=tuple(options), choice=int(label) - 1)


def _hellaswag(path: Path, found: Found) -> Iterator[Example]:
    """As it is usually scored: the activity first, and without WikiHow's tags in brackets."""

    def plain(text: str) -> str:
        return " ".join(re.sub(r"\[.*?\]", "", text.replace(" [title]", ". ")).split())

    for record in _records(path, found):
        text = f"{record['activity_label']}: {record['ctx_a']} {record['ctx_b'].capitalize()}"
        label, endings = tables.cell_text(record["label"]), tuple(map(plain, record["endings"]))
        yield Example(plain(text), label=label, choices=endings, choice=int(label))


READERS: dict[str, Callable[[Path, Found], Iterator[Example]]] = {
    "label-first": _label_first,
    "label-in-suffix": _label_in_suffix,
    "trec": _trec,
    "ag-news": _ag_news,
    "word-pairs": _word_pairs,
    "analogies": _analogies,
    "gap": _gap,
    "copa": _copa,
    "hellaswag": _hellaswag,
}
