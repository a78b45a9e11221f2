"""The Schedules view."""

from typing import Any

from lab.visitors import visitor_folder
from widgets.frame.registry import ModelSource, Registry, best_at_hand
from widgets.frame.runners import Runner
from widgets.frame.view import View
from widgets.schedules.settings import DATA, MINI, MOST_PINNED, Schedule, SchedulesSettings


class Schedules(View[SchedulesSettings]):
    """Draw a schedule of learning rates, fine-tune with it, and see what it did to the model.

    `model` is a Model or anything that `lab.load` takes, and `data` any texts with classes.
    `schedule` may hold curve, peak, cut, ratio, divisor, unfreeze, lm, steps and seed. With no
    arguments, a run with none of ULMFiT's tricks is pinned beside its recipe.
    """

    NAME = "schedules"
    TITLE = "Schedules"
    QUESTION = "How fast can a model learn without forgetting?"
    _TRAINS = True

    def __init__(
        self,
        model: "ModelSource | None" = None,
        data: object = None,
        *,
        runner: Runner | None = None,
        **schedule: Any,
    ) -> None:
        registry = Registry()
        usual = MINI if visitor_folder() else best_at_hand(MINI)  # visitors train only small ones
        settings = Schedule().updated(schedule).values() | {
            "model": registry.name(usual if model is None else model),
            "data": registry.source_name(DATA if data is None else data),
        }
        if schedule or model is not None or data is not None:
            settings["pinned"] = ()
        super().__init__(SchedulesSettings().updated(settings), registry, runner)

    def pin(self) -> None:
        """Keep the present run in the picture while the schedule changes."""
        pin = self._wanted.schedule.as_pin()
        brought = [each for each in self._wanted.preset_pins if each != pin]
        self.update(pinned=list(dict.fromkeys([*self._wanted.pinned, pin])), preset_pins=brought)

    def _extras(self) -> dict[str, Any]:
        return {"mostPinned": MOST_PINNED}
