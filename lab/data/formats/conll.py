"""Tagged sentences with a word a line: CoNLL columns, CoNLL-U, and CoNLL-U with semantic roles."""

import re
from collections.abc import Iterator
from dataclasses import replace

from lab.data.choices import Choices
from lab.data.labelled.columns import ColumnError, as_expected
from lab.data.labelled.labels import merged_spellings
from lab.data.notices import Notices, listed
from lab.data.rows import Example, Examples
from lab.errors import quoted

_CONLLU = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_COMMENT = re.compile(r"#\s*[\w.][\w.\s]*=|#\s(newdoc|newpar)|# [^\t]* [^\t]* [^\t]*$")
_TAG = re.compile(r"O|[BIESLU]-\S+|[A-Z]{2,6}\$?")

_Sentence = tuple[int, str | None, list[list[str]]]  # first line, "# text", fields of each word


def looks_like_conll(lines: list[str]) -> bool:
    sentences = [words for _, _, words in _sentences(lines)]
    words = [fields for sentence in sentences for fields in sentence]
    if len(words) < 2 or _is_conllu(words):
        return len(words) >= 2
    tagged = sum(
        len(fields) == len(words[0]) > 1
        and " " not in fields[0]
        and bool(_TAG.fullmatch(fields[-1]))
        for fields in words
    )
    return tagged > 0.7 * len(words)


def read_conll(name: str, lines: list[str], choices: Choices, notices: Notices) -> Examples:
    sentences = list(_sentences(lines))
    words = [fields for _, _, sentence in sentences[:200] for fields in sentence]
    if not words:
        return Examples((), name, "tagging")
    is_conllu = _is_conllu(words)
    widths = list(map(len, words))
    width = 10 if is_conllu else max(set(widths), key=widths.count)
    columns = _CONLLU if is_conllu else tuple(str(n + 1) for n in range(max(width, 2)))
    choices = as_expected(choices, columns)
    is_numbered = width > 2 and all(fields[0].isdecimal() for fields in words)
    word = _column(name, columns, choices.text, "text", int(is_conllu or is_numbered))
    tag = _column(name, columns, choices.label, "label", 3 if is_conllu else len(columns) - 1)
    has_roles = is_conllu and max(widths) > 11 and choices.task != "tagging" and not choices.label
    rows: list[Example] = []
    for line, text, sentence in sentences:
        if is_conllu:  # "1-2" spans the words of a contraction, and "8.1" is an empty node
            sentence = [f for f in sentence if not re.match(r"\d+[-.]\d|#", f[0])]
        short = [n for n, fields in enumerate(sentence) if len(fields) < len(columns)]
        if short or not sentence or not all(f[word] and f[tag] for f in sentence):
            notices.leave_out(line + min(short, default=0), "in which a word lacks a column")
            continue
        forms = tuple(fields[word] for fields in sentence)
        row = Example(text or " ".join(forms), words=forms, tags=tuple(f[tag] for f in sentence))
        if is_conllu and all(fields[6].isdecimal() for fields in sentence):
            heads = tuple(int(fields[6]) for fields in sentence)
            row = replace(row, heads=heads, relations=tuple(fields[7] for fields in sentence))
        if not has_roles:
            rows.append(row)
        elif predicates := list(_predicates(row, sentence)):
            rows.extend(predicates)
        else:
            notices.leave_out(line, "with no predicate")
    merged = merged_spellings([tag for row in rows for tag in row.tags], notices)
    if any(tag != spelling for tag, spelling in merged.items()):
        rows = [replace(row, tags=tuple(merged[tag] for tag in row.tags)) for row in rows]
    chosen = {"text": columns[word]} | ({} if has_roles else {"label": columns[tag]})
    task = "roles" if has_roles else "tagging"
    return Examples(tuple(rows), name, task, columns=columns, chosen=chosen)


def _column(name: str, columns: tuple[str, ...], wanted: str | None, role: str, usual: int) -> int:
    if wanted is None:
        return usual
    for position, column in enumerate(columns):
        if wanted.strip().lower() in (column, str(position + 1)):
            return position
    message = f"{quoted(name)} has no column {quoted(wanted)}; choose among {listed(columns)}."
    raise ColumnError(message, columns, role)


def _is_conllu(words: list[list[str]]) -> bool:
    fitting = sum(len(fields) >= 10 and fields[0][:1].isdecimal() for fields in words)
    return fitting > len(words) / 2


def _sentences(lines: list[str]) -> Iterator[_Sentence]:
    start, text = 0, None
    words: list[list[str]] = []
    for number, line in enumerate([*lines, ""], 1):
        line = line.strip()
        if not line or line.startswith("-DOCSTART-"):
            if words:
                yield start, text, words
            text, words = None, []
        elif not words and _COMMENT.match(line):
            if match := re.match(r"#\s*text\s*=\s*(.*)", line):
                text = match[1]
        else:
            start = start if words else number
            fields = re.split(r" *\t[\t ]*" if "\t" in line else " +", line)
            words.append(fields)


def _predicates(row: Example, sentence: list[list[str]]) -> Iterator[Example]:
    """A row for each predicate: column 11 marks them, and each has a further column of roles."""
    marked = [n for n, fields in enumerate(sentence) if fields[10:11] not in ([], ["_"])]
    for column, predicate in enumerate(marked, 11):
        roles = (fields[column] if column < len(fields) else "_" for fields in sentence)
        tags = tuple("O" if role == "_" else role for role in roles)
        yield replace(row, tags=tags, predicate=predicate, group=row.text)
