"""The Transfer view's settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from widgets.frame.registry import BERT_TINY
from widgets.frame.settings import Settings, setting

Tab = Literal["race", "ways", "try", "mistakes", "inside", "changed", "file"]
Way = Literal["scratch", "frozen", "tuned", "lora", "own"]
WAYS = ("scratch", "frozen", "tuned", "lora")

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
    # The text and the pair as they were before an edit.
    before: tuple[str, ...] = setting((), longest=10_000, most=2, called="earlier text")
    parent: str = setting("")  # of a model that has learned a task; if empty, it is looked for
    own_data: bool = setting(False)  # such a model is not raced, but shown on the data it had
    file: str = setting("")  # rows to predict; if empty, the held-out ones

    tab: Tab = setting("race", local=True)  # noqa: RUF009 (a str)
    way: Way = setting("own", local=True)  # noqa: RUF009 (a str)
    cell: tuple[int, ...] = setting((), local=True, low=0, most=2)  # of the confusion matrix
    changed: Literal["", "tuned", "lora", "own", "example"] = setting("", local=True)
    layer: int = setting(99, local=True, low=0)  # past a model's top layer, it means the top

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """Choosing data asks for a race on it, and a parent belongs to one model."""
        implied: dict[str, Any] = {"own_data": False} if "data" in changes else {}
        if changes.get("model", self.model) != self.model:
            implied["parent"] = ""
        return super().updated({**implied, **changes})
