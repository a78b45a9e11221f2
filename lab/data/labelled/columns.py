"""Which column is the text, which the second text, and which the label."""

from dataclasses import dataclass, field, replace

from lab.data import names
from lab.data.choices import NO_COLUMN, Choices, Doubt, joined_in, unescaped
from lab.data.formats.line_tables import names_two_sides
from lab.data.formats.tables import Table, cell_text
from lab.data.notices import Advice, Notices, listed_in_quotes
from lab.errors import quoted


class ColumnError(Doubt):
    """A choice of columns that only the user can make: `role` must be one of `columns`."""

    def __init__(self, message: str, columns: tuple[str, ...] = (), role: str = "text") -> None:
        super().__init__(message, role, columns)
        self.columns = columns
        self.problem = message  # without the advice on how to choose, where that was added


@dataclass
class Roles:
    """Positions of columns, and the task where the columns alone settle it."""

    text: int
    pair: int | None = None
    label: int | None = None
    choices: list[int] = field(default_factory=list)
    task: str | None = None
    join: list[int] = field(default_factory=list)


def column_names(table: Table) -> tuple[str, ...]:
    """A column without a name goes by its number."""
    return tuple(name or str(number) for number, name in enumerate(table.columns, 1))


def as_expected(choices: Choices, columns: tuple[str, ...]) -> Choices:
    """The choices, with the columns that a model learned from wherever the table has them."""
    expected, given = choices.expected, choices.given()
    by_key = {names.key(name): name for name in reversed(columns)}

    def find(name: str) -> str | None:
        return name if name in columns else by_key.get(names.key(name))

    def is_free(name: str) -> bool:
        taken = [given[role] for role in ("text", "pair", "label") if role in given]
        taken += choices.join or ()
        is_comparable = not name.isdecimal() or len(columns) == expected.width
        own = find(name)
        if own is None or not is_comparable:
            return False
        return own not in map(find, taken) and str(columns.index(own) + 1) not in taken

    found = {
        role: name if role == "choices" else find(name)
        for role, name in expected.columns.items()
        if role not in given and not role.startswith("join")
        if all(map(is_free, name.split(",") if role == "choices" else [name]))
    }
    is_alike = "text" in found and len(columns) == expected.width
    if is_alike and "pair" not in {*expected.columns, *given}:
        found["pair"] = ""  # the model learned from one text of such a table
    return choices.updated(**found)


def joined_as_expected(table: Table, choices: Choices, notices: Notices) -> Choices:
    """The choices, joining the columns that a model learned from unless others are chosen."""
    expected, columns = choices.expected, column_names(table)
    if choices.join is not None or not joined_in(expected.columns):
        return choices
    learned = [expected.columns["text"], *joined_in(expected.columns)]
    keys = set(map(names.key, columns))
    is_comparable = len(columns) == expected.width
    missing = [
        name
        for name in learned
        if names.key(name) not in keys or (name.isdecimal() and not is_comparable)
    ]
    said = f"The model learned from the columns {listed_in_quotes(learned)} joined"
    if not missing and names.key(unescaped(choices.text or learned[0])) == names.key(learned[0]):
        return replace(choices, text=choices.text or learned[0], join=tuple(learned[1:]))
    if choices.text is None and len(missing) < len(learned):
        raise ColumnError(
            f"{said}, but {quoted(table.name)} lacks {listed_in_quotes(missing)}; add what is "
            f"missing, or to read one column alone, {Advice.TEXT}.",
            columns,
        )
    lack = f", as it lacks {listed_in_quotes(missing)}" if missing else ""
    notices.add(f"{said}, but the text of {quoted(table.name)} is one column{lack}.")
    return choices


def choose_columns(table: Table, choices: Choices, notices: Notices) -> Roles:
    finder = _Finder(table, choices)
    roles = finder.tagging() or finder.questions()
    if roles is None:
        options = finder.options()
        text, pair = finder.texts(with_pair=not options)
        wants_label = choices.task != "text" and not finder.is_declined("label")
        # Beside choices, "correct_answer" is the label even where there is a "category" too.
        tiers = (names.LABEL[0], names.RIGHT_CHOICE, names.LABEL[1]) if options else names.LABEL
        label = finder.find("label", tiers) if wants_label else None
        if text is None:
            text = finder.guess_text(has_label=label is not None, notices=notices)
        if label is None and wants_label and choices.task != "last-word":
            label = finder.guess_label(notices)
        if not options and choices.task is None:
            for column in finder.free(names.CHOICES):
                notices.add(
                    f"The column {quoted(finder.names[column])} was not read as choices; "
                    "for multiple choice, give each choice a column of its own."
                )
        roles = Roles(text, pair, label, options, "choice" if options else None)
    return roles if roles.task == "tagging" else replace(roles, join=finder.joined)


class _Finder:
    def __init__(self, table: Table, choices: Choices) -> None:
        self.table, self.choices = table, choices
        self.names = column_names(table)
        self.keys = [names.key(name.split(" (column ")[0]) for name in table.columns]
        self.samples = [table.sample(column) for column in range(len(self.names))]
        self.named = {
            role: self.position(name, role)
            for role in ("text", "pair", "label")
            if (name := getattr(choices, role)) is not None and not self.is_declined(role)
        }
        self.joined = [self.position(name, "join") for name in choices.join or ()]
        self.taken = {*self.named.values(), *self.joined}
        if len(self.taken) < len(self.named) + len(self.joined):
            raise self.error("One column was chosen twice", "label")

    def error(self, problem: str, role: str) -> ColumnError:
        error = ColumnError(
            f"{problem}: {quoted(self.table.name)} has the columns "
            f"{listed_in_quotes(self.names, 40)}; {Advice[role.upper()]}.",
            self.names,
            role,
        )
        error.problem = f"{problem}."
        return error

    def is_declined(self, role: str) -> bool:
        name = getattr(self.choices, role)
        return role != "text" and name in ("", NO_COLUMN) and name not in self.names

    def position(self, name: str, role: str) -> int:
        if name in self.names:
            return self.names.index(name)
        if names.key(name) in self.keys and name:
            return self.keys.index(names.key(name))
        if name.isdecimal() and 1 <= int(name[:9]) <= len(self.names):
            return int(name) - 1
        if unescaped(name) in self.names:
            return self.names.index(unescaped(name))
        raise self.error(f"There is no column {quoted(name)}", role)

    def free(self, keys: frozenset[str]) -> list[int]:
        return [n for n, key in enumerate(self.keys) if key in keys and n not in self.taken]

    def holds_lists(self, column: int) -> bool:
        return any(isinstance(cell, list | tuple | dict) for cell in self.samples[column])

    def find(self, role: str, tiers: tuple[frozenset[str], ...]) -> int | None:
        if role in self.named:
            return self.named[role]
        for tier in tiers:
            if len(found := self.free(tier)) > 1:
                found = [column for column in found if self.samples[column]] or found
            if len(found) > 1:
                raise self.error(f"More than one column could be the {role}", role)
            if found:
                self.taken.add(found[0])
                return found[0]
        return None

    def tagging(self) -> Roles | None:
        words = [self.named["text"]] if "text" in self.named else self.free(names.WORDS)
        if not words or not self.holds_lists(words[0]):
            return None
        if self.choices.task == "text":
            return Roles(words[0], task="tagging")
        if (tags := self.find("label", names.TAGS)) is None or not self.holds_lists(tags):
            return None
        return Roles(words[0], label=tags, task="tagging")

    def questions(self) -> Roles | None:
        question, passage, answers = (
            [self.named[role]] if role in self.named else self.free(keys)
            for role, keys in [
                ("text", frozenset(["question"])),
                ("pair", names.PASSAGE),
                ("label", names.ANSWERS),
            ]
        )
        if not (question and passage and answers):
            return None
        is_squad = self.keys[passage[0]] == "context" and self.keys[answers[0]] in names.ANSWERS
        if self.choices.task in (None, "text") and not self.free(names.CHOICES):
            if not (is_squad or self.holds_lists(answers[0])):
                return None
        elif self.choices.task != "questions":
            return None
        return Roles(question[0], passage[0], answers[0], task="questions")

    def options(self) -> list[int]:
        if self.choices.choices is not None:
            found = [self.position(n.strip(), "choices") for n in self.choices.choices.split(",")]
        elif self.choices.task not in (None, "choice"):
            found = []
        elif not (found := [n for n in self.free(names.CHOICES) if self.holds_lists(n)][:1]):
            numbered = filter(names.NUMBERED_CHOICE.fullmatch, self.keys)
            found = sorted(self.free(frozenset(numbered)), key=self.keys.__getitem__)
            is_quiz = self.free(names.RIGHT_CHOICE) or any(
                self.keys[n].startswith(("opt", "choice")) for n in found
            )
            if len(found) < 2 or not (is_quiz or names.count_usual(self.keys) > 1):
                found = []
        if not found and self.choices.task == "choice":
            raise self.error("The columns with the choices were not found", "choices")
        self.taken.update(found)
        return found

    def texts(self, with_pair: bool) -> tuple[int | None, int | None]:
        text, pair = self.named.get("text"), self.named.get("pair")
        if pair is None and with_pair and not self.is_declined("pair"):
            for first, second in names.PAIRS:
                firsts = self.free(frozenset([first])) if text is None else [text]
                seconds = self.free(frozenset([second]))
                if firsts and seconds and self.keys[firsts[0]] == first:
                    self.taken.update([firsts[0], seconds[0]])
                    return firsts[0], seconds[0]
        return self.find("text", names.TEXT), pair

    def candidates(self) -> list[int]:
        """The columns left over, without empty ones and without those that number the rows."""
        return [
            column
            for column, cells in enumerate(self.samples)
            if cells and column not in self.taken and not self.is_index(column)
        ]

    def is_index(self, column: int) -> bool:
        cells = list(map(cell_text, self.samples[column]))
        if self.keys[column]:
            is_id = names.ID.search(self.table.columns[column]) is not None
            return is_id or names.INDEX.fullmatch(self.keys[column]) is not None
        is_numbered = all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)
        return column == 0 and is_numbered and (len(self.names) > 2 or any(self.keys))

    def is_prose(self, column: int) -> bool:
        cells = list(map(cell_text, self.samples[column]))
        long = sum(len(cell.split(maxsplit=1)) > 1 or len(cell.encode()) > 24 for cell in cells)
        return min(long, len(set(cells))) > len(cells) / 2

    def is_bare_pair(self) -> bool:
        """Two columns that are unnamed, or named as two sides: a text, and what goes with it."""
        return self.table.columns == ["", ""] or names_two_sides(self.table.columns)

    def variety(self, column: int) -> bool:
        cells = self.samples[column]
        return len(set(map(cell_text, cells))) > len(cells) / 2

    def guess_text(self, has_label: bool, notices: Notices) -> int:
        left = self.candidates()
        prose = [column for column in left if self.is_prose(column)]
        if self.is_bare_pair() and len(left) == 2 and len(prose) != 1:
            left = prose = [max(left, key=self.variety)]  # in a tie, the first
        if len(left) > 1 and (len(prose) != 1 or (len(left) > 2 and not has_label)):
            raise self.error("It is not clear which column is the text", "text")
        if not left:
            raise self.error("No column holds texts", "text")
        return self.guessed((prose or left)[0], "text", notices)

    def guess_label(self, notices: Notices) -> int | None:
        left = self.candidates()
        if not left:
            return None
        may_be_prose = self.choices.task == "generation" or self.is_bare_pair()
        if len(left) > 1 or (self.is_prose(left[0]) and not may_be_prose):
            raise self.error("It is not clear which column is the label, if any", "label")
        return self.guessed(left[0], "label", notices)

    def guessed(self, column: int, role: str, notices: Notices) -> int:
        self.taken.add(column)
        if len(self.names) > 1:
            notices.add(f"The column {quoted(self.names[column])} was taken as the {role}.")
        return column
