"""`transfer-lab data`: look at a source, or list the named data sets."""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from apps.terminal import describe_columns, printable
from lab.progress import progress_bar

_CHOICES = {
    "split": "such as train, dev or test",
    "text": "the column with the text, by name or number",
    "pair": "the column with the second text",
    "label": "the column with the label, or none",
    "task": "such as classification or regression, if the labels mislead",
}


def add_commands(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    data = subparsers.add_parser("data", help="preview your data, or list the named data sets")
    commands = data.add_subparsers(dest="data_command", required=True, metavar="{show,list}")

    show = commands.add_parser("show", help="the first rows, the label balance and the lengths")
    show.add_argument("source", metavar="SOURCE", help="a file, a folder, a name or a hub id")
    show.add_argument("--json", action="store_true", help="every row, as one JSON object a line")
    show.add_argument("--rows", type=int, default=5, metavar="N", help="how many rows to preview")
    for name, meaning in _CHOICES.items():
        show.add_argument(f"--{name}", metavar="NAME", help=meaning)
    repeated = partial(show.add_argument, action="append")
    repeated("--join", metavar="NAME", help="a further column of the text; may be repeated")
    repeated("--drop", metavar="LABEL", help="leave out the rows with this label; may be repeated")
    repeated("--merge", nargs=2, metavar=("LABEL", "INTO"), help="read one label as another")
    show.set_defaults(run=_show)

    names = commands.add_parser("list", help="the named data sets, and which need no network")
    names.add_argument("--json", action="store_true", help="one JSON object a line")
    names.set_defaults(run=_list)


def _show(arguments: argparse.Namespace) -> None:
    from lab.data.corpus import Corpus
    from lab.data.preview import open_source, preview

    choices = {name: getattr(arguments, name) for name in [*_CHOICES, "join", "drop", "merge"]}
    if not arguments.json:
        with progress_bar() as progress:
            rows = max(0, arguments.rows)
            described = preview(arguments.source, rows=rows, progress=progress, **choices)
        _print(_describe(described))
        return
    with progress_bar() as progress:
        data = open_source(arguments.source, progress=progress, **choices)
    if isinstance(data, Corpus):
        _print(
            json.dumps({"text": sentence, "label": None, "document": number})
            for number, document in enumerate(data.documents())
            for sentence in document
        )
    else:
        _print(json.dumps(row.as_dict()) for row in data)
    for notice in data.notices:
        print(printable(notice), file=sys.stderr)


def _list(arguments: argparse.Namespace) -> None:
    from lab.data.fetching.catalogue import listing

    if arguments.json:
        _print(map(json.dumps, listing()))
        return
    for entry in listing():
        where = "built in" if entry["builtin"] else "here" if entry["available"] else "not here"
        about = f"{entry['about']} ({entry['credit']}; {entry['licence']})"
        _print([f"{entry['name']:20}{entry['task']:16}{where:10}{about}"])


def _describe(described: dict[str, Any]) -> Iterator[str]:
    from lab.data.notices import counted

    if described["kind"] == "corpus":
        size = f"{counted(described['count'], 'sentence')} in "
        size += counted(described["documents"], "document")
        size = size if described["complete"] else f"starts with {size}"
    else:
        size = counted(described["count"], "row")
    yield f"{described['name']}: {described['task']}, {size}"
    yield f"Fingerprint: {described['fingerprint']}"
    if len(described["splits"]) > 1:
        yield f"Splits: {', '.join(described['splits'])}"
    if encoding := described["settled"].get("encoding"):
        yield f"Encoding: {encoding['value']}"
    if described["chosen"]:
        yield describe_columns(described["chosen"])
    yield ""
    yield from map(_row, described["rows"])
    yield ""
    yield from _balance(described["labels"])
    for heading, key in [("Values", "values"), ("Length in words", "lengths")]:
        if spread := described[key]:
            yield (
                f"{heading}: {spread['min']:g} to {spread['max']:g}, median {spread['median']:g}, "
                f"95% up to {spread['p95']:g}"
            )
    yield from (f"Note: {notice}" for notice in described["notices"])


def _row(row: dict[str, Any]) -> str:
    if "tags" in row:
        return "  " + _short(" ".join(map("/".join, zip(row["words"], row["tags"], strict=True))))
    texts = [row["text"], *filter(None, [row.get("pair")]), *row.get("choices", ())]
    label = "" if row["label"] is None else f"[{_short(row['label'], 30)}] "
    return f"  {label}" + " | ".join(_short(text, max(20, 90 // len(texts))) for text in texts)


def _balance(counts: dict[str, int], most: int = 20) -> Iterator[str]:
    commonest = sorted(counts, key=counts.__getitem__, reverse=True)[:most]
    width = max((len(_short(label, 30)) for label in commonest), default=0)
    total = sum(counts.values())
    for label in filter(commonest.__contains__, counts):
        bar = "#" * round(30 * counts[label] / counts[commonest[0]])
        yield f"  {_short(label, 30):{width}} {counts[label]:9,} {counts[label] / total:6.1%} {bar}"
    if len(counts) > most:
        yield f"  and {len(counts) - most:,} rarer labels"
    if counts:
        yield ""


def _short(text: str, most: int = 90) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 3] + "..."


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))
