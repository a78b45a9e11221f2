"""The Schedules view."""

from collections.abc import Callable, Sequence
from typing import Any

from lab.errors import LabError
from lab.visitors import visitor_folder
from widgets.frame.registry import ModelSource, Registry, best_at_hand
from widgets.frame.runners import Runner
from widgets.frame.view import View
from widgets.schedules.settings import DATA, MINI, MOST_PINNED, PLAIN, Schedule, SchedulesSettings

Curve = str | Callable[[int, int], float]


class Schedules(View[SchedulesSettings]):
    """Draw a schedule of learning rates, fine-tune with it, and see what it did to the model.

    `model` is a Model or anything that `lab.load` takes, and `data` any texts with classes.
    Further keywords may be curve, peak, cut, ratio, divisor, unfreeze, lm, steps and seed. With no
    arguments, a run with none of ULMFiT's tricks is pinned beside its recipe.

    `schedule` is your own function `share(step, steps)`, the name of a curve, or a list of those.
    They come without ULMFiT's tricks, and are only drawn until you press Train or give
    `trained=True`. With `trained=False`, any schedule is only drawn.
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
        schedule: Curve | Sequence[Curve] | None = None,
        trained: bool | None = None,
        runner: Runner | None = None,
        **given: Any,
    ) -> None:
        registry = Registry()
        usual = MINI if visitor_folder() else best_at_hand(MINI)  # visitors train only small ones
        if callable(given.get("curve")) and schedule is None:
            schedule = given.pop("curve")
        base = Schedule().updated(given if schedule is None else PLAIN | given)
        settings = base.values() | {
            "model": registry.name(usual if model is None else model),
            "data": registry.source_name(DATA if data is None else data),
        }
        if given or schedule is not None or model is not None or data is not None:
            settings["pinned"] = ()
        if schedule is not None:
            settings |= _curve_settings(registry, base, schedule)
        trained = schedule is None if trained is None else trained
        settings |= {"trained": trained, "only_drawn": not trained}
        super().__init__(SchedulesSettings().updated(settings), registry, runner)

    def update(self, **changes: Any) -> None:
        """Change settings by name. With `trained=False` nothing is trained, pinned or not.

        A new `schedule` is only drawn, unless you add `trained`. It takes the place of the opening
        example, with its tricks and its pinned run.
        """
        if callable(changes.get("curve")):
            changes["schedule"] = changes.pop("curve")
        if "schedule" in changes:
            schedule, opening = changes.pop("schedule"), SchedulesSettings()
            if (self._wanted.schedule, self._wanted.pinned) == (opening.schedule, opening.pinned):
                changes = PLAIN | {"pinned": ()} | changes
            curves = _curve_settings(self._registry, self._wanted.updated(changes), schedule)
            changes = {"trained": False} | changes | curves
        if changes.get("trained") is False:
            changes = {"only_drawn": True} | changes
        super().update(**changes)

    def pin(self) -> None:
        """Keep the present run in the picture while the schedule changes."""
        pin = self._wanted.schedule.as_pin()
        brought = [each for each in self._wanted.preset_pins if each != pin]
        self.update(pinned=list(dict.fromkeys([*self._wanted.pinned, pin])), preset_pins=brought)

    def _extras(self) -> dict[str, Any]:
        return {"mostPinned": MOST_PINNED}


def _curve_settings(registry: Registry, base: Schedule, schedule: object) -> dict[str, Any]:
    """The first curve is the view's own, and any others are pinned beside it."""
    curves = list(schedule) if isinstance(schedule, list | tuple) else [schedule]
    if not 1 <= len(curves) <= MOST_PINNED + 1:
        raise LabError(f"There are {len(curves)} schedules: give from 1 to {MOST_PINNED + 1}.")
    first, *others = (
        {"curve": each}
        if isinstance(each, str)
        else {"curve": "own", "own": registry.plugin_name("schedule", each)}
        for each in curves
    )
    pins = [base.updated(each).as_pin() for each in others]
    return first | ({"pinned": pins} if pins else {})
