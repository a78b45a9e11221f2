"""The Transfer view's data. The race is kept, so typing a sentence does not start it again."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean

from lab.data.rows import Examples
from lab.downstream.answers import head_of
from lab.downstream.shape import TASK
from lab.errors import DataError, LabError, quoted
from lab.finetuning.predictions import Sheet, read_sheet
from lab.finetuning.race import Contestant, Race
from lab.finetuning.race_rates import RECORDED_ON
from lab.finetuning.settings import COMBINATIONS
from lab.model import Model
from lab.progress import Progress
from widgets.frame.labelled import Labelled, labelled
from widgets.frame.latest import Latest
from widgets.frame.registry import Registry, describe, version_of
from widgets.frame.reporting import Pace
from widgets.frame.view import Data
from widgets.frame.visiting import check_may_train, training_turn
from widgets.transfer import diagram, results, sheets, trying
from widgets.transfer.settings import WAYS, TransferSettings


@dataclass
class Heat:
    """One race, and the parts of the picture that follow from it."""

    race: Race
    parts: Latest = field(default_factory=Latest)

    @property
    def contestants(self) -> dict[str, Contestant]:
        return dict(zip(WAYS, self.race.contestants, strict=True))

    @property
    def models(self) -> dict[str, Model]:
        """Those that have finished training."""
        own = {"own": self.race.parent} if TASK in self.race.parent.heads else {}
        ended = self.contestants.items() if self.race.has_models else ()
        return {way: each.first.model for way, each in ended if each.first} | own


class Painter:
    def __init__(self, registry: Registry) -> None:
        self._registry, self._kept = registry, Latest()
        self.shown: Heat | None = None

    def pictures(self, settings: TransferSettings, progress: Progress) -> Iterator[Data]:
        model = self._registry.get(settings.model, progress)
        check_may_train(model)
        data = labelled(self._registry, self._kept, settings.data, progress)
        if data.pool.task in ("roles", "coreference"):
            raise DataError(
                f"{quoted(settings.data)} is data for {data.pool.task}, which has no picture: "
                "train on it with transfer-lab finetune."
            )
        strategy = (
            settings.strategy if data.pool.task in COMBINATIONS[settings.strategy] else "full"
        )
        setup = model.fingerprint, data.key, strategy, settings.tune
        labels = min(settings.labels, len(data.pool))
        seeds = range(settings.seed, settings.seed + settings.seeds)
        new = partial(Race, model, data.pool, data.held, labels=labels, seeds=seeds)
        heat = self._kept(
            "heat",
            (setup, labels, seeds),
            lambda: Heat(new(fine_tuning=strategy, tunes_here=settings.tune)),
        )
        finals: dict[int, Data] = self._kept("finals", setup, dict)
        race, pace = heat.race, Pace(0.4)

        def picture() -> Data:
            drawn = self._picture(heat, data, settings, progress)
            self.shown = heat
            return drawn | {"byLabels": sorted(finals.items())}

        if not race.is_over:
            with training_turn(progress) as check_time:
                while not race.is_over:
                    if pace.is_due():
                        yield picture()
                    check_time()
                    try:
                        race.advance(progress)
                    except Exception:
                        self._kept.forget("heat")  # a run that has failed cannot go on
                        raise
        finals[labels] = {way: _finals(each) for way, each in heat.contestants.items()}
        yield picture()

    def rows(self, heat: Heat, model: Model, file: str, progress: Progress) -> Sheet:
        """The rows to predict."""
        if not file:
            return Sheet.of(heat.race.held)
        shape = head_of(model).shape
        read = partial(read_sheet, shape, self._registry.source(file), progress)
        return heat.parts(
            f"rows {shape.kind} {shape.pairs} {shape.columns}", version_of(file), read
        )

    def _picture(
        self, heat: Heat, data: Labelled, settings: TransferSettings, progress: Progress
    ) -> Data:
        race, models, kept, held = heat.race, heat.models, heat.parts, data.held
        example = min(held[:20], key=lambda row: abs(len(" ".join(trying.as_typed(row))) - 40))
        is_typed = settings.text.strip() or settings.pair.strip()
        typed = (settings.text, settings.pair) if is_typed else trying.as_typed(example)
        picture: Data = {
            "models": [describe(race.parent)],
            "task": data.described() | {"labels": data.pool.labels[:1000], "range": _range(held)},
            "strategies": [s for s in ("full", "ulmfit") if held.task in COMBINATIONS[s]],
            "race": _standings(heat),
            "notes": list(dict.fromkeys(_notes(race))),
            "typed": typed,
            "secondBox": _second_box(models),
            "ways": {},
            "tried": {},
            "outcomes": {},
            "sheets": {},
        }
        for way, model in models.items():
            picture["tried"][way] = kept(
                f"tried {way}", typed, partial(trying.tried, model, *typed)
            )
            sheet = partial(self._sheet, heat, model, settings.file, progress)
            picture["sheets"][way] = kept(f"sheet {way}", version_of(settings.file), sheet)
        for way, each in heat.contestants.items():
            if each.first and each.first.scores:
                drawn = partial(diagram.way, race.parent, each.first, example)
                picture["ways"][way] = kept(f"way {way}", None, drawn)
            if race.has_models:
                found = partial(results.outcome, each, held, progress)
                picture["outcomes"][way] = kept(f"outcome {way}", None, found)
        if race.has_models:
            forms = partial(diagram.family_forms, data.pool.sample(50), example, progress)
            picture["forms"] = self._kept("forms", data.key, forms)
            picture["items"] = self._kept("items", data.key, partial(results.items, held))
        return picture

    def _sheet(self, heat: Heat, model: Model, file: str, progress: Progress) -> Data:
        try:
            return sheets.preview(model, self.rows(heat, model, file, progress), progress)
        except LabError as error:  # the other screens need no file
            return {"explanation": str(error)}


def _finals(contestant: Contestant) -> list[float]:
    return [curve[max(curve)] for curve in contestant.curves if curve]


def _notes(race: Race) -> list[str]:
    trials = [each.first for each in race.contestants if each.first and each.first.scores]
    return [note for trial in trials for note in trial.notes]


def _second_box(models: dict[str, Model]) -> str | None:
    return next(filter(None, (trying.second_box(head_of(m).shape) for m in models.values())), None)


def _range(held: Examples) -> tuple[float, float] | None:
    values = [row.value for row in held if row.value is not None]
    return (min(values), max(values)) if held.task == "regression" else None


def _trivial(held: Examples) -> tuple[str, float | None]:
    """What needs no model, and its score."""
    if held.task == "classification":
        return "commonest class", max(held.label_counts.values()) / len(held)
    if held.task == "choice":
        return "chance", fmean(1 / len(row.choices) for row in held)
    if held.task == "questions" and (share := fmean(not row.answers for row in held)):
        return "always “no answer”", share
    return "", None


def _standings(heat: Heat) -> Data:
    race = heat.race
    trivial, score = _trivial(race.held)
    first = race.contestants[0].first
    return {
        "labels": race.labels,
        "steps": race.steps,
        "seeds": len(race.seeds),
        "done": race.done,
        "metric": first.metric if first else "",
        "commonest": score,
        "trivial": trivial,
        "prompted": list(race.prompted),
        "shots": race.shots,
        "recordedOn": RECORDED_ON,
        "contestants": {
            way: {
                "strategy": each.strategy,
                "rate": each.rate,
                "isTunedHere": each.is_tuned_here,
                "diverged": each.diverged,
                "curves": [list(curve.items()) for curve in each.curves if curve],
            }
            for way, each in heat.contestants.items()
        },
    }
