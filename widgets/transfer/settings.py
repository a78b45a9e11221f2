"""The Transfer view's settings."""

from dataclasses import dataclass
from typing import Literal

from widgets.frame.registry import BERT_TINY
from widgets.frame.settings import Settings, setting

Tab = Literal["race", "ways", "try", "mistakes", "inside", "file"]
WAYS = ("scratch", "frozen", "tuned")

DATA = "demo-question-types"
FEW_LABELS = 50  # for a model or data of the user's, whose race may be slow


@dataclass(frozen=True)
class TransferSettings(Settings):
    model: str = setting(BERT_TINY)
    data: str = setting(DATA, called="data source")
    labels: int = setting(200, low=4, called="number of labels")  # past the last, it means all
    seeds: int = setting(3, low=1, high=10, called="number of seeds")
    seed: int = setting(0, low=0, high=2**31)  # the first
    strategy: Literal["full", "ulmfit"] = setting("full")  # of the fine-tuned contestant
    tune: bool = setting(False)  # search for the rates on this data, even if some are recorded
    text: str = setting("", longest=5000)  # if empty, a held-out row is tried
    pair: str = setting("", longest=10_000, called="second text")  # or choices, parted by |
    file: str = setting("")  # rows to predict; if empty, the held-out ones

    tab: Tab = setting("race", local=True)  # noqa: RUF009 (a str)
    way: Literal["scratch", "frozen", "tuned", "own"] = setting("own", local=True)
    cell: tuple[int, ...] = setting((), local=True, low=0, most=2)  # of the confusion matrix
