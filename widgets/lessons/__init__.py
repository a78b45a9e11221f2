"""What lessons and homework call besides `lab` and the views."""

from widgets.lessons.checking import check, yours_or_ours
from widgets.lessons.choosing import at_hand
from widgets.lessons.excerpts import source
from widgets.lessons.figures import bars, grid, table
from widgets.lessons.handouts import hand_out, with_tests
from widgets.lessons.homework import set_exercise
from widgets.lessons.measures import fixed_weights, tally

__all__ = [
    "at_hand",
    "bars",
    "check",
    "fixed_weights",
    "grid",
    "hand_out",
    "set_exercise",
    "source",
    "table",
    "tally",
    "with_tests",
    "yours_or_ours",
]
