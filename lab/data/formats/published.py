"""Readers for the published sets that have a layout of their own."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree import ElementTree

from lab.data import limits
from lab.data.corpora import layouts
from lab.data.fetching.sources import Found
from lab.data.formats import files, readers, tables
from lab.data.rows import Example
from lab.progress import Progress, silent

Reader = Callable[[Path, Found], Iterator[Example]]


def _lines(path: Path, found: Found) -> Iterator[str]:
    text = files.read_text(path, found.choices.encoding, found.notices)
    return filter(None, map(str.strip, text.split("\n")))


def _records(path: Path, found: Found) -> Iterator[dict[str, str]]:
    table = readers.read_table(
        path, readers.kind_by_name(path), found.choices, found.notices, silent
    )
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
    choices = found.choices.updated(header="no")
    table = readers.read_table(path, "delimited", choices, found.notices, silent)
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


READERS: dict[str, Reader] = {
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


def wordnet_documents(path: Path, progress: Progress) -> Iterator[list[str]]:
    """A document for each meaning: its words with their gloss, and then its examples."""
    for line, _ in layouts.lines_of(files.read_blocks(path, limits.TABLE_BYTES, progress=progress)):
        head, bar, gloss = line.partition(" | ")
        if bar and not line.startswith(" "):  # the licence at the top is indented
            fields = head.split()
            words = ", ".join(fields[4 : 4 + 2 * int(fields[3], 16) : 2])
            words = re.sub(r"\(\w+\)", "", words).replace("_", " ")
            definition = gloss.partition('"')[0].strip(" ;:")
            examples = filter(None, map(str.strip, re.findall(r'"([^"]+)"', gloss)))
            yield [f"{words}: {definition}", *examples]
