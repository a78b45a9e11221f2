import unicodedata

import pytest

from apps.class_tables import class_table, confusions
from lab.finetuning.breakdown import Confusion


def confusion(labels, unanswered=0):
    size = range(len(labels))
    counts = [[90 if i == j else (i + 1) * (j == 0) for j in size] for i in size]
    return Confusion(labels, counts, [unanswered, *[0] * (len(labels) - 1)])


def cells(line):
    return sum(1 + (unicodedata.east_asian_width(letter) == "W") for letter in line)


@pytest.mark.parametrize("count", [2, 8, 50])
@pytest.mark.parametrize("name", ["c{}", "体育新闻{}", "a long name " * 9 + "{}", "{}" + "长" * 41])
def test_the_tables_line_up_and_fit_the_terminal(count, name):
    found = confusion([name.format(n) for n in range(count)], unanswered=99)
    _, *matrix = confusions(found, 80)
    for lines in (class_table(found.by_class()), matrix):
        [width] = set(map(cells, lines))
        assert width <= 80 and len(set(lines)) == len(lines)
    assert "(no answer)" in "".join(matrix)


def test_many_classes_give_their_commonest_confusions():
    heading, _, first, *_ = confusions(confusion([f"c{n}" for n in range(50)]), 80)
    assert "15 of 49" in heading and first.split() == ["c49", "c0", "50"]


def test_labels_stay_text_and_stay_apart():
    alike = [f"{'x' * 30}{n}{'y' * 30}" for n in range(2)]
    _, *lines = class_table(confusion([*alike, "\x1b[2J\n"]).by_class())
    assert [line.split()[0] for line in lines] == [*alike, "[2J"]
