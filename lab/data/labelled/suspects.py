"""Labels that may be mistakes: a slip of a common one, or a mark that stands for no label.

They are pointed out, with the choice that mends them, and never changed unasked.
"""

import re
import unicodedata
from dataclasses import dataclass
from itertools import takewhile

from lab.data.choices import Choices
from lab.data.labelled.labels import label_key
from lab.data.labelled.relabelling import TASKS_WITH_CLASSES
from lab.data.notices import counted
from lab.data.rows import Examples
from lab.errors import quoted

_NO_LABEL = re.compile(r"\?+|[-–—]+|n[/.]? ?a\.?|nan|null|missing|unknown|unlabell?ed|tbd")
_TIMES_COMMONER = 4
_SHORTEST_WORD = 5  # shorter words often differ in one letter, as "spam" and "scam" do
_MOST_COMPARED, _MOST_SUSPECTS = 200, 12


@dataclass(frozen=True)
class Suspect:
    label: str
    into: str  # empty for a label to drop
    why: str

    @property
    def notice(self) -> str:
        if self.into:
            doing, choice = "merge them", Choices(merge=((self.label, self.into),))
        else:
            doing, choice = "drop it", Choices(drop=(self.label,))
        return f"{self.why}; to {doing}, add {choice.written()} to the source."


def suspects(examples: Examples) -> list[Suspect]:
    if examples.task not in TASKS_WITH_CLASSES:
        return []
    counts, unit = examples.label_counts, "row" if examples.task == "classification" else "word"
    commonest = sorted(counts, key=counts.__getitem__, reverse=True)[:_MOST_COMPARED]
    meant = {change.into for change in examples.relabelled}
    found = []
    for label, count in counts.items():
        if label in meant:
            continue
        named, size = f"The label {quoted(label)}", counted(count, unit)
        commoner = (each for each in commonest if counts[each] >= _TIMES_COMMONER * count)
        if _NO_LABEL.fullmatch(label_key(label)) and not (label == "-" and "+" in counts):
            why = f"{named} was read as a class ({size}), but may mean no label"
            found.append(Suspect(label, "", why))
        elif common := next((each for each in commoner if is_slip(label, each)), None):
            why = f"{named} ({size}) may be a slip for {quoted(common)} ({counts[common]:,})"
            found.append(Suspect(label, common, why))
        if len(found) == _MOST_SUSPECTS:
            break
    return found


def is_slip(typed: str, meant: str) -> bool:
    """Whether one letter of a long word was added, lost, changed or swapped with the next."""
    if abs(len(typed) - len(meant)) > 1:
        return False
    typed, meant = _plain(typed), _plain(meant)
    start = _shared_start(typed, meant)
    end = _shared_start(typed[start:][::-1], meant[start:][::-1])
    wrong, right = typed[start : len(typed) - end], meant[start : len(meant) - end]
    is_swap = len(wrong) == 2 and wrong == right[::-1]
    if not (is_swap or max(len(wrong), len(right)) == 1) or not (wrong + right).isalpha():
        return False
    if unicodedata.east_asian_width((wrong + right)[0]) == "W":  # such a sign is a whole word
        return False
    words = re.finditer(r"[^\W\d_]+", meant)
    word = next((each for each in words if each.start() <= start <= each.end()), None)
    if word is None or (wrong + right == "a" and start == word.start()):  # as in "atypical"
        return False
    return len(word[0]) + is_swap >= _SHORTEST_WORD


def _shared_start(first: str, second: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, first, second)))


def _plain(label: str) -> str:
    """The "A" of "classA" is a word of its own."""
    return label_key(re.sub(r"(?<=[a-z])(?=[A-Z]+\b)", " ", label))
