"""The Schedules view's settings. Those of `Schedule` describe one run, and can be pinned."""

import json
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, Self

from lab.errors import LabError
from widgets.frame.settings import Settings, setting

MINI, DATA = "ulmfit-mini", "demo-question-types"
MOST_PINNED = 5


@dataclass(frozen=True)
class Schedule(Settings):
    curve: Literal["constant", "linear", "cosine", "slanted", "own"] = setting("slanted")
    own: str = setting("")  # the name of a function that Python has passed to the view
    peak: float = setting(0.0, low=0, high=10, called="peak rate")  # 0 is the model's usual one
    cut: float = setting(0.1, low=0, high=1)
    ratio: float = setting(32.0, low=1, high=1000)
    divisor: float = setting(2.6, low=1, high=10)
    unfreeze: bool = setting(True)
    lm: bool = setting(True, called="language-model stage")
    steps: int = setting(80, low=1, high=2000, called="number of steps")
    seed: int = setting(0, low=0, high=2**31)

    def values(self) -> dict[str, Any]:
        names = _OF_A_RUN if self.curve == "own" else _OF_A_RUN - {"own"}
        return {name: value for name, value in asdict(self).items() if name in names}

    def as_pin(self) -> str:
        return json.dumps(self.values(), separators=(",", ":"))

    @classmethod
    def from_pin(cls, pin: str) -> Self:
        try:
            return cls().updated({**json.loads(pin)})
        except (ValueError, TypeError, RecursionError):
            raise LabError("A pinned run is damaged: copy the whole link, or Reset.") from None


_OF_A_RUN = {each.name for each in fields(Schedule)} - {"theme"}
PLAIN = {"curve": "constant", "divisor": 1, "unfreeze": False, "lm": False}
_OPENING_PINS = (Schedule().updated(PLAIN).as_pin(),)


@dataclass(frozen=True)
class SchedulesSettings(Schedule):
    model: str = setting(MINI)
    data: str = setting(DATA, called="data source")
    trained: bool = setting(True)  # if not, the schedule is only drawn
    only_drawn: bool = setting(False)  # until `trained`, the pinned runs are only drawn too
    pinned: tuple[str, ...] = setting(_OPENING_PINS, most=MOST_PINNED)

    # The pins that a preset brought. The next preset replaces these, and keeps the user's own.
    preset_pins: tuple[str, ...] = setting(_OPENING_PINS, local=True, most=MOST_PINNED)
    at: int = setting(-1, local=True, low=-1)  # the cursor's step, or -1 to follow the training

    @property
    def schedule(self) -> Schedule:
        return Schedule(**self.values())
