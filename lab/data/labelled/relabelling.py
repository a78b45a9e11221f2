"""Dropping and merging labels, as the user chose, or as a model's training data had it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches

from lab.data.choices import Choices
from lab.data.labelled.labels import label_key
from lab.data.notices import Notices, counted, listed_in_quotes
from lab.data.rows import Examples, Relabelled
from lab.errors import DataError, quoted

TASKS_WITH_CLASSES = ("classification", "tagging", "roles")


class Relabelling:
    """What becomes of each of some labels. All change at once, so that two can be swapped."""

    def __init__(self, name: str, labels: Iterable[str], choices: Choices, notices: Notices):
        counts = Counter(labels)
        self._keys = {label: label_key(label) for label in counts}
        spellings = {self._keys[label]: label for label, _ in reversed(counts.most_common())}
        totals = Counter[str]()
        for label, count in counts.items():
            totals[self._keys[label]] += count
        learned = {label_key(old): (old, new) for old, new in choices.expected.relabelled}
        wanted = learned | _chosen(choices)
        staying = {key: label for key, label in spellings.items() if key not in wanted}
        targets = {label_key(new): new for _, new in wanted.values()} | staying
        self._changes = {
            key: Relabelled(
                label=spellings.get(key, old),
                into=new and targets[label_key(new)],
                count=totals[key],
                is_new=label_key(new) not in staying,
            )
            for key, (old, new) in wanted.items()
        }
        self.changes = tuple(self._changes.values())
        for key, (old, new) in wanted.items():
            if key in spellings and learned.get(key) == (old, new):
                notices.add("Labels were dropped or merged as in the model's training data.")
            elif key not in spellings and key not in learned:
                problem = _no_such_label(name, old, spellings)
                if not choices.is_a_part:
                    raise DataError(problem)
                notices.add(problem)
        if counts and not any(map(self.of, counts)):
            raise DataError(f"Every label of {quoted(name)} is dropped; keep at least one.")

    def of(self, label: str) -> str:
        """The label as it is to be read, which is empty if it is dropped."""
        change = self._changes.get(self._keys.get(label, ""))
        return change.into if change else label

    def tell(self, notices: Notices, unit: str) -> None:
        for change in self.changes:
            if change.count and change.into:
                notices.add(
                    f"The label {quoted(change.label)} was read as {quoted(change.into)}: "
                    f"{counted(change.count, unit)}."
                )

    def why_left_out(self, label: str) -> str:
        return f"with the dropped label {quoted(self._changes[self._keys[label]].label)}"


def is_wanted(choices: Choices) -> bool:
    """Rows that are only to be predicted, or read as plain text, all stay."""
    is_asked = choices.drop or choices.merge or choices.expected.relabelled
    return bool(is_asked) and "text" not in (choices.task, choices.expected.task)


def _chosen(choices: Choices) -> dict[str, tuple[str, str]]:
    chosen: dict[str, tuple[str, str]] = {}
    for old, new in [*((label, "") for label in choices.drop), *choices.merge]:
        _, before = chosen.setdefault(label_key(old), (old, new))
        if label_key(before) != label_key(new):
            raise DataError(f"The label {quoted(old)} is dropped or merged twice; choose one way.")
    return chosen


def _no_such_label(name: str, wanted: str, spellings: dict[str, str]) -> str:
    near = [spellings[key] for key in get_close_matches(label_key(wanted)[:100], spellings, 3)]
    which = f"the nearest {'are' if len(near) > 1 else 'is'}" if near else "it has"
    known = listed_in_quotes(near or sorted(spellings.values()), 10) or "none"
    return f"{quoted(name)} has no label {quoted(wanted)} to drop or merge; {which} {known}."


def of_rows(examples: Examples, choices: Choices, notices: Notices) -> Examples:
    """For labels that are in no plain column: tags, and the named classes of a published set.
    A sentence is left out if one of its words has a dropped tag."""
    if examples.relabelled or not examples.rows or not is_wanted(choices):
        return examples
    if examples.task not in TASKS_WITH_CLASSES:
        if choices.drop or choices.merge:
            raise DataError(f"{quoted(examples.name)} has no classes or tags to drop or merge.")
        return examples
    of_each = [row.tags or ((row.label,) if row.label else ()) for row in examples]
    labels = (label for own in of_each for label in own)
    relabelling = Relabelling(examples.name, labels, choices, notices)
    has_tags = examples.task != "classification"
    relabelling.tell(notices, "word" if has_tags else "row")
    rows = {}
    for position, (row, own) in enumerate(zip(examples, of_each, strict=True)):
        if dropped := [label for label in own if not relabelling.of(label)]:
            unit = "sentence" if has_tags else "example"
            notices.leave_out(position + 1, relabelling.why_left_out(dropped[0]), unit)
        else:
            label = row.label and relabelling.of(row.label)
            rows[position] = replace(row, label=label, tags=tuple(map(relabelling.of, row.tags)))
    if original := examples.original:
        original = replace(original, used=[original.used[position] for position in rows])
    return replace(
        examples, rows=tuple(rows.values()), original=original, relabelled=relabelling.changes
    )
