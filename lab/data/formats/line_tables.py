"""Formats with a row a line and no columns: plain text, fastText's, and "France => Paris"."""

import re
from collections.abc import Sequence
from pathlib import Path

from lab.data import names
from lab.data.choices import Choices
from lab.data.formats import files
from lab.data.formats.tables import Row, Table, with_gaps
from lab.data.notices import Notices
from lab.progress import Progress

FASTTEXT = re.compile(r"__label__(\S+)\s+(?!\s|__label__)(.*)")
_ARROW = re.compile(r"==?>|--?>|[→⇒]")
# Nothing in their shape sets these names apart from the words below them.
_SIDES = (
    "source target src tgt singular plural en fr english french german spanish italian portuguese "
    "dutch swedish danish norwegian finnish polish czech hungarian romanian greek latin russian "
    "ukrainian turkish arabic hebrew persian hindi chinese japanese korean vietnamese"
)


def read_plain(path: Path, choices: Choices, notices: Notices, progress: Progress) -> Table:
    lines = files.read_lines(path, choices.encoding, notices, progress)
    rows: list[Row] = [(number, [line]) for number, line in enumerate(lines, 1) if line.strip()]
    return with_gaps(Table(path.name, ["text"], rows))


def read_fasttext(path: Path, choices: Choices, notices: Notices, progress: Progress) -> Table:
    rows: list[Row] = []
    for number, (line,) in read_plain(path, choices, notices, progress).rows:
        if match := FASTTEXT.match(line.strip()):
            rows.append((number, match.groups()))
        else:
            notices.leave_out(number, "without one __label__ and a text")
    return with_gaps(Table(path.name, ["label", "text"], rows))


def read_pairs(path: Path, choices: Choices, notices: Notices, progress: Progress) -> Table:
    """Pairs as a few-shot prompt shows them, with an arrow between their sides."""
    rows: list[Row] = []
    for number, (line,) in read_plain(path, choices, notices, progress).rows:
        if len(cells := _ARROW.split(line)) == 2:
            rows.append((number, cells))
        else:
            notices.leave_out(number, "without one arrow")
    first = rows[0][1] if rows else ()
    is_named = names.count_usual(first) == 2 or names_two_sides(first)
    has_header = choices.header == "yes" or (is_named and choices.header is None)
    start = int(rows[0][0]) + 1 if has_header and rows else 1
    return with_gaps(Table(path.name, ["text", "answer"], rows[has_header:]), start)


def names_two_sides(cells: Sequence[str]) -> bool:
    """Whether a row is a header such as "english,french"."""
    return len(cells) == 2 == len(set(map(names.key, cells)).intersection(_SIDES.split()))


def has_arrows(lines: list[str]) -> bool:
    """Whether nearly every line has one, and the first is no header of a table."""
    filled = [line for line in lines if line.strip()]
    if filled and filled[0].rstrip().endswith(":"):  # the task's description
        filled = filled[1:]
    paired = [len(_ARROW.findall(line)) == 1 and "\t" not in line.strip() for line in filled]
    return any(paired[:1]) and sum(paired) >= 0.75 * len(paired)
