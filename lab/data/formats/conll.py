"""Tagged sentences with a word a line: CoNLL columns, CoNLL-U, and CoNLL-U with semantic roles."""

import re
from collections.abc import Iterator
from pathlib import Path

from lab.data.choices import Choices
from lab.data.formats import files
from lab.data.formats.tables import Row, Table
from lab.data.notices import Notices
from lab.progress import Progress

_COMMENT = re.compile(r"#\s*[\w.][\w.\s]*=|#\s(newdoc|newpar)|# [^\t]* [^\t]* [^\t]*$")
_WORD_ID = re.compile(r"\d+([-.]\d+)?")
_TAG = re.compile(r"O|[BIESLU]-\S+|[A-Z]{2,6}\$?")


def read_conll(path: Path, choices: Choices, notices: Notices, progress: Progress) -> Table:
    """A row for each sentence: its "# text" if it has one, and the fields of each word."""
    lines = files.read_text(path, choices.encoding, notices, progress).split("\n")
    return Table(path.name, ["text", "words"], list(_sentences(lines)))


def looks_like_conll(lines: list[str]) -> bool:
    sentences = [words for _, (_, words) in _sentences(lines)]
    words = [fields for sentence in sentences for fields in sentence]
    if len(words) < 2 or is_conllu(words):
        return len(words) >= 2
    tagged = sum(
        len(fields) == len(words[0]) > 1
        and " " not in fields[0]
        and bool(_TAG.fullmatch(fields[-1]))
        for fields in words
    )
    return tagged > 0.7 * len(words)


def is_conllu(words: list[list[str]]) -> bool:
    fitting = sum(len(fields) >= 10 and bool(_WORD_ID.fullmatch(fields[0])) for fields in words)
    return fitting > len(words) / 2


def _sentences(lines: list[str]) -> Iterator[Row]:
    start, text = 0, None
    words: list[list[str]] = []
    for number, line in enumerate([*lines, ""], 1):
        line = line.strip()
        if not line or line.startswith("-DOCSTART-"):
            if words:
                yield start, (text, words)
            text, words = None, []
        elif not words and _COMMENT.match(line):
            if match := re.match(r"#\s*text\s*=\s*(.*)", line):
                text = match[1]
        else:
            start = start if words else number
            fields = re.split(r" *\t[\t ]*" if "\t" in line else " +", line)
            words.append(fields)
