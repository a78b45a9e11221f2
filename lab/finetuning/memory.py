"""What a fine-tuned model remembers of its training data: its columns, labels and rows."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

from lab.data.choices import Expected, joined_in
from lab.data.labelled.labels import label_key
from lab.data.notices import listed
from lab.data.rows import Example, Examples, texts_of
from lab.downstream.shape import TaskShape
from lab.errors import quoted

_HASH_BYTES = 6  # eight characters; among a million rows, one stranger in 300 million matches


def remembering(shape: TaskShape, train: Examples, seen_before: str) -> TaskShape:
    hashes = {*map(_hash, train), *_hashes(seen_before), *_hashes(shape.seen)}
    return replace(
        shape,
        columns=tuple(train.chosen.items()),
        column_count=len(train.columns),
        relabelled=_relabelled(train),
        seen="".join(sorted(hashes)),
    )


def were_seen(shapes: Iterable[TaskShape], examples: Examples) -> list[bool]:
    """For each row, whether one of these models learned from its text."""
    hashes = {each for shape in shapes for each in _hashes(shape.seen)}
    return [_hash(row) in hashes for row in examples]


def _hash(row: Example) -> str:
    digest = hashlib.sha256(ascii(texts_of(row)).encode()).digest()
    return base64.b64encode(digest[:_HASH_BYTES]).decode()


def _hashes(seen: str) -> list[str]:
    size = _HASH_BYTES * 4 // 3
    return [seen[start : start + size] for start in range(0, len(seen), size)]


def expected_by(shape: TaskShape) -> Expected:
    return Expected(shape.kind, dict(shape.columns), shape.column_count, shape.relabelled)


def expected_from(train: Examples) -> Expected:
    return Expected(train.task, train.chosen, len(train.columns), _relabelled(train))


def _relabelled(train: Examples) -> tuple[tuple[str, str], ...]:
    return tuple((change.label, change.into) for change in train.relabelled)


def spelled_as(known: Sequence[str], examples: Examples) -> Examples:
    """Labels and tags match those of another file as they match within one."""
    if examples.task not in ("classification", "tagging", "roles"):
        return examples
    by_key = {label_key(label): label for label in known}
    new = set(examples.labels).difference(known)
    spelling = {label: by_key[label_key(label)] for label in new if label_key(label) in by_key}
    if not spelling:
        return examples
    rows = (
        replace(
            row,
            label=spelling.get(row.label or "", row.label),
            tags=tuple(spelling.get(tag, tag) for tag in row.tags),
        )
        for row in examples
    )
    return replace(examples, rows=tuple(rows))


def columns_read(examples: Examples) -> str:
    """Such as “Story” as the text and “Topic” as the label. Empty if there are no columns."""
    read = {role: quoted(name) for role, name in examples.chosen.items() if "join" not in role}
    for name in joined_in(examples.chosen):
        read["text"] += f" + {quoted(name)}"
    return listed(f"{name} as the {role}" for role, name in read.items())
