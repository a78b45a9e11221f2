"""The Schedules view's data. Finished runs are kept, so pinning and redrawing cost nothing."""

from collections.abc import Iterator
from dataclasses import replace

from lab.errors import DataError, quoted
from lab.finetuning.forgetting import GeneralText
from lab.model import Model
from lab.progress import Progress
from widgets.frame.labelled import Labelled, labelled
from widgets.frame.latest import Latest
from widgets.frame.layer_names import layer_names
from widgets.frame.registry import Registry, describe
from widgets.frame.reporting import Pace
from widgets.frame.view import Data
from widgets.frame.visiting import check_may_train, training_turn
from widgets.schedules import presets
from widgets.schedules.experiment import Experiment, usual_peak
from widgets.schedules.settings import Schedule, SchedulesSettings

_MOST_KEPT = 50


class Painter:
    def __init__(self, registry: Registry) -> None:
        self._registry, self._kept = registry, Latest()

    def pictures(self, settings: SchedulesSettings, progress: Progress) -> Iterator[Data]:
        pins = [Schedule.from_pin(each).as_pin() for each in settings.pinned]
        model = self._registry.get(settings.model, progress)
        check_may_train(model)
        data = labelled(self._registry, self._kept, settings.data, progress)
        if data.pool.task != "classification":
            raise DataError(
                f"{quoted(settings.data)} is data for {data.pool.task}: choose texts with classes."
            )
        own = settings.schedule.as_pin()
        runs = self._experiments(model, data, [*pins, own])
        trains_pins = settings.trained or not settings.only_drawn
        wanted = list(dict.fromkeys([*[own] * settings.trained, *pins * trains_pins]))
        common = self._kept("common", (model.fingerprint, data.key), lambda: _common(model, data))

        def picture() -> Data:
            shown = [_run(pin, run, pin in pins) for pin, run in runs.items()]
            return common | {"runs": shown, "own": list(runs).index(own)}

        yield picture()
        pace = Pace()
        for pin in [each for each in wanted if not runs[each].is_over]:
            run, doing = runs[pin], "Training" if pin == own else "Training a pinned run"
            with training_turn(progress) as check_time:
                while not run.is_over:
                    check_time()
                    run.advance(doing, progress)
                    if pace.is_due() or run.is_over:
                        yield picture()

    def _experiments(self, model: Model, data: Labelled, pins: list[str]) -> dict[str, Experiment]:
        known: dict[str, Experiment] = self._kept("runs", (model.fingerprint, data.key), dict)
        for pin in [each for each in known if each not in pins]:
            if not known[pin].is_over or len(known) > _MOST_KEPT:
                del known[pin]
        for pin in pins:
            if pin not in known:
                schedule = Schedule.from_pin(pin)
                own = self._registry.plugin(schedule.own) if schedule.curve == "own" else None
                known[pin] = Experiment(model, data, schedule, own)
        return {pin: known[pin] for pin in pins}


def _common(model: Model, data: Labelled) -> Data:
    return {
        "models": [describe(model)],
        "task": data.described(),
        "layers": ["head", *layer_names(model)],
        "usualPeak": usual_peak(model),
        "pretrainedLoss": GeneralText(model).loss(model),
        "commonest": max(data.held.label_counts.values()) / len(data.held),
        "presets": presets.presets(usual_peak(model)),
    }


def _run(pin: str, run: Experiment, is_pinned: bool) -> Data:
    return {
        "pin": pin,
        "name": _name(run.schedule, usual_peak(run.model)),
        "isPinned": is_pinned,
        "isOver": run.is_over,
        "rates": run.rates,
        "outcome": run.outcome,
    }


def _name(schedule: Schedule, usual: float) -> str:
    def gist(each: Schedule) -> Schedule:
        return replace(each, peak=each.peak or usual, seed=0)

    names = (name for name, each in presets.named(usual).items() if gist(each) == gist(schedule))
    curve = f"{schedule.own}, peak" if schedule.curve == "own" else schedule.curve
    has_cut = schedule.curve not in ("constant", "own")
    traits = {
        f"{curve} {schedule.peak or usual:g}": True,
        f"cut {schedule.cut:.0%}": has_cut and schedule.cut != Schedule.cut,
        f"ratio {schedule.ratio:g}": schedule.curve == "slanted"
        and schedule.ratio != Schedule.ratio,
        f"÷{schedule.divisor:g}": schedule.divisor > 1,
        "unfreezing": schedule.unfreeze,
        "LM": schedule.lm,
        f"{schedule.steps} steps": schedule.steps != Schedule.steps,
    }
    name = next(names, ", ".join(trait for trait, holds in traits.items() if holds))
    return f"{name}, seed {schedule.seed}" if schedule.seed else name
