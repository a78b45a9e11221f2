"""The Recurrent view's settings."""

from dataclasses import dataclass
from typing import Literal

from widgets.frame.settings import Settings, setting

Tab = Literal["gates", "fading", "directions", "spelling", "mix"]

MINI = "elmo-mini"
SENTENCE = "The actors who wrote the play were standing on the stage."
SPELLINGS = ("beautifull", "glorping", "Zorbington", "unflappish", "1987")
MOST_WORDS = 40  # with more, a word's column is too narrow to read
CELLS_SHOWN = 12
MOST_WEIGHT = 4


@dataclass(frozen=True)
class RecurrentSettings(Settings):
    model: str = setting(MINI)
    text: str = setting(SENTENCE, called="sentence")
    spelling: str = setting(SPELLINGS[0], longest=100, called="word")
    word: str = setting("play", longest=100)  # of the gallery, for the mix

    tab: Tab = setting("gates", local=True)  # noqa: RUF009 (a str)
    lstm: int = setting(0, local=True, low=0)  # from the bottom; past the last, it means the last
    own: str = setting("")  # the name of an LSTM cell that Python has passed to the view
    cell: int = setting(0, local=True, low=0, high=CELLS_SHOWN - 1)  # among those shown
    swapped: int = setting(1, local=True, low=-1)  # a word's position, or -1 for the mean of all
    hidden: int = setting(8, local=True, low=0)  # the word that both directions guess
    use: int = setting(-1, local=True, low=-1)  # the sentence that is mixed, or -1 for yours
    weights: tuple[float, ...] = setting(
        (), local=True, low=-MOST_WEIGHT, high=MOST_WEIGHT, most=50
    )  # before the softmax; those that are absent are 0, and the lowest switches a layer off
    gamma: float = setting(1.0, local=True, low=0.1, high=3)
