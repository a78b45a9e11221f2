"""Tagged words: the sentences of a CoNLL file, and tables with a word a row."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from lab.data import names
from lab.data.choices import Choices
from lab.data.formats import conll
from lab.data.formats.tables import Row, Table, cell_text
from lab.data.labelled.columns import ColumnError, as_expected, column_names
from lab.data.labelled.labels import merged_spellings
from lab.data.notices import Notices, listed
from lab.data.rows import Example, Examples
from lab.errors import quoted

_CONLLU = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_SPAN_TAG = re.compile(r"O|[BIESLU]-\S+")
_SENTENCE_ID = re.compile(r"(?i:sentence:? )?\S*\d\S*")
_STOPS = frozenset(".!?。！？")


def as_sentences(table: Table, choices: Choices, notices: Notices) -> tuple[Table, Choices] | None:
    """A table whose cells are lists, and the choices that read it; None for any other table."""
    may_be_tagged = choices.task in (None, "tagging", "text") and not choices.join
    if not may_be_tagged or not (found := _columns(table, choices)):
        return None
    word, tag = found
    starts, how = _starts(table, word, notices)
    tags = [cell_text(cell) for cell in table.sample(tag)]
    marks_spans = all(map(_SPAN_TAG.fullmatch, tags)) and any(each[:2] == "B-" for each in tags)
    # A word list with a class for each word has the same columns, but no sentences.
    has_sentences = 0 < len(starts) < 0.6 * len(table.rows)
    is_tag = names.key(table.columns[tag]) in names.WORD_TAG or how.startswith("the column")
    if not (marks_spans or choices.task == "tagging" or (has_sentences and is_tag)):
        return None
    notices.settle("task", "tagging", ["classification"])
    notices.add(f"Each row was read as a tagged word, with sentences divided by {how}.")
    merged = merged_spellings([cell_text(cells[tag]) for _, cells in table.rows], notices)
    sentences: list[Row] = []
    original, used = table.as_original(), []
    for start, end in pairwise([0, *starts, len(table.rows)]):
        kept, positions = [], list[int]()
        for number, (place, cells) in enumerate(table.rows[start:end], start):
            if cell_text(cells[word]) in ("", "-DOCSTART-"):
                notices.leave_out(place, "with no word", table.unit)
            else:
                kept.append([*cells[:tag], merged[cell_text(cells[tag])], *cells[tag + 1 :]])
                positions += original.used[number]
        if kept:
            sentences.append((table.rows[start][0], list(zip(*kept, strict=True))))
            used.append(positions)
    shown = column_names(table)
    table = replace(table, rows=sentences, original=replace(original, used=used))
    return table, replace(choices, text=shown[word], label=shown[tag])


def _columns(table: Table, choices: Choices) -> tuple[int, int] | None:
    """The column of the words and that of their tags."""
    if len(keys := list(map(names.key, column_names(table)))) < 2:
        return None

    def find(named: str | None, usual: tuple[str, ...], otherwise: int) -> int | None:
        if named is not None:
            numbers = [str(n + 1) for n in range(len(keys))]
            key = names.key(named)
            return next((each.index(key) for each in (keys, numbers) if key in each), None)
        can_guess = choices.task == "tagging" or not any(table.columns)
        found = (keys.index(key) for key in usual if key in keys)
        return next(found, otherwise if can_guess else None)

    word = find(choices.text, names.WORD, 0)
    tag = find(choices.label, (*names.WORD_TAG_OR_LABEL, *names.PART_OF_SPEECH), len(keys) - 1)
    if word is None or tag is None or word == tag:
        return None
    words = table.sample(word)
    if any(isinstance(cell, list | tuple | dict) for cell in [*words, *table.sample(tag)]):
        return None
    phrases = sum(" " in cell_text(cell) for cell in words)
    return (word, tag) if phrases < len(words) / 20 else None


def _starts(table: Table, word: int, notices: Notices) -> tuple[list[int], str]:
    """The rows after the first at which a sentence starts, and what shows that."""
    for column, name in enumerate(table.columns):
        if names.key(name) not in names.SENTENCE_ID:
            continue
        ids = [(n, id_) for n, row in enumerate(table.rows) if (id_ := cell_text(row[1][column]))]
        if ids and all(_SENTENCE_ID.fullmatch(id_) for _, id_ in ids):
            starts = [n for (_, before), (n, id_) in pairwise(ids) if id_ != before]
            return starts, f"the column {quoted(name)}"
    # Rows that were empty are gone by now, but the numbers of the others show where they were.
    lines = [int(re.findall(r"\d+", f"0 {place}")[-1]) for place, _ in table.rows]
    left_out = {row.place for row in notices.left_out}
    steps = [
        sum(line not in left_out for line in range(a, b)) if b > a else None
        for a, b in pairwise(lines)
    ]
    is_double_spaced = Counter(steps)[2] > 0.9 * len(steps) > 4
    starts = [n for n, step in enumerate(steps, 1) if step is None or step > 1 + is_double_spaced]
    if starts:
        return starts, "empty rows"
    words = [cell_text(cells[word]) for _, cells in table.rows]
    starts = [n for n, (a, b) in enumerate(pairwise(words), 1) if a in _STOPS and b not in _STOPS]
    return starts, "full stops, question marks and exclamation marks"


def from_conll(table: Table, choices: Choices, notices: Notices) -> Examples:
    """A row for each sentence that `read_conll` gave, or with semantic roles for each predicate."""
    name = table.name
    words = [fields for _, (_, sentence) in table.rows[:200] for fields in sentence]
    if not words:
        return Examples((), name, "tagging")
    is_conllu = conll.is_conllu(words)
    widths = list(map(len, words))
    width = 10 if is_conllu else max(set(widths), key=widths.count)
    columns = _CONLLU if is_conllu else tuple(str(n + 1) for n in range(max(width, 2)))
    choices = as_expected(choices, columns)
    is_numbered = width > 2 and all(fields[0].isdecimal() for fields in words)
    word = _conll_column(name, columns, choices.text, "text", int(is_conllu or is_numbered))
    tag = _conll_column(name, columns, choices.label, "label", 3 if is_conllu else len(columns) - 1)
    has_roles = is_conllu and max(widths) > 11 and choices.task != "tagging" and not choices.label
    rows: list[Example] = []
    for place, (text, sentence) in table.rows:
        if is_conllu:  # "1-2" spans the words of a contraction, and "8.1" is an empty node
            sentence = [f for f in sentence if not re.match(r"\d+[-.]\d|#", f[0])]
        short = [n for n, fields in enumerate(sentence) if len(fields) < len(columns)]
        if short or not sentence or not all(f[word] and f[tag] for f in sentence):
            line = place + min(short, default=0) if isinstance(place, int) else place
            notices.leave_out(line, "in which a word lacks a column")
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
            notices.leave_out(place, "with no predicate")
    merged = merged_spellings([tag for row in rows for tag in row.tags], notices)
    if any(tag != spelling for tag, spelling in merged.items()):
        rows = [replace(row, tags=tuple(merged[tag] for tag in row.tags)) for row in rows]
    chosen = {"text": columns[word]} | ({} if has_roles else {"label": columns[tag]})
    task = "roles" if has_roles else "tagging"
    return Examples(tuple(rows), name, task, columns=columns, chosen=chosen)


def _conll_column(
    name: str, columns: tuple[str, ...], wanted: str | None, role: str, usual: int
) -> int:
    if wanted is None:
        return usual
    for position, column in enumerate(columns):
        if wanted.strip().lower() in (column, str(position + 1)):
            return position
    message = f"{quoted(name)} has no column {quoted(wanted)}; choose among {listed(columns)}."
    raise ColumnError(message, columns, role)


def _predicates(row: Example, sentence: list[list[str]]) -> Iterator[Example]:
    """A row for each predicate: column 11 marks them, and each has a further column of roles."""
    marked = [n for n, fields in enumerate(sentence) if fields[10:11] not in ([], ["_"])]
    for column, predicate in enumerate(marked, 11):
        roles = (fields[column] if column < len(fields) else "_" for fields in sentence)
        tags = tuple("O" if role == "_" else role for role in roles)
        yield replace(row, tags=tags, predicate=predicate, group=row.text)
