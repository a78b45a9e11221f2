"""The Transfer view's data. The race is kept, so typing a sentence does not start it again."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lab.data.rows import Examples
from lab.downstream.answers import answers, as_examples, head_of
from lab.downstream.shape import TASK
from lab.errors import DataError, LabError, ModelError, quoted
from lab.finetuning.parents import likely_parent
from lab.finetuning.predictions import Sheet, read_sheet
from lab.finetuning.race import Race
from lab.finetuning.settings import COMBINATIONS
from lab.model import Model
from lab.progress import Progress
from lab.weights.released import is_downloaded
from lab.weights.shipped import shipped_names
from widgets.frame.labelled import labelled
from widgets.frame.latest import Latest, remember
from widgets.frame.registry import Registry, describe, label, version_of
from widgets.frame.reporting import Pace, leaves_run_whole
from widgets.frame.view import Data
from widgets.frame.visiting import check_may_train, training_turn
from widgets.transfer import changes, diagram, results, sheets, trying
from widgets.transfer.heat import Heat
from widgets.transfer.own_data import own_rows
from widgets.transfer.settings import TransferSettings
from widgets.transfer.standings import finals, standings

_MOST_TRIES = 15  # three inputs for each model, so that an edit finds the answer before it


class Painter:
    def __init__(self, registry: Registry) -> None:
        self._registry, self._kept = registry, Latest()
        self.shown: Heat | None = None

    def pictures(self, settings: TransferSettings, progress: Progress) -> Iterator[Data]:
        model = self._registry.get(settings.model, progress)
        if settings.own_data and TASK in model.heads:
            heat = self._kept("heat", model.fingerprint, partial(self._own_heat, model, progress))
            by_labels: dict[int, Data] = {}
        else:
            heat, by_labels = self._race_heat(model, settings, progress)

        def picture() -> Data:
            drawn = self._picture(heat, settings, progress)
            self.shown = heat
            return drawn | {"byLabels": sorted(by_labels.items()), "changes": dict(heat.changes)}

        if TASK in model.heads:
            own = partial(self._own_changes, heat, settings, progress)
            heat.changes["own"] = heat.parts("own changes", settings.parent, own)
        if race := heat.race:
            for _ in self._racing(race, progress):
                yield picture()
            by_labels[race.labels] = {way: finals(each) for way, each in heat.contestants.items()}
            if waiting := [way for way in ("tuned", "lora") if way not in heat.changes]:
                yield picture()
            for way in waiting:
                heat.changes[way] = _changes(model, heat.model(way), heat.data.held, progress)
        yield picture()

    def rows(self, heat: Heat, model: Model, file: str, progress: Progress) -> Sheet:
        """The rows to predict."""
        if not file:
            return Sheet.of(heat.data.held)
        shape = head_of(model).shape
        read = partial(read_sheet, shape, self._registry.source(file), progress)
        return heat.parts(
            f"rows {shape.kind} {shape.pairs} {shape.columns}", version_of(file), read
        )

    def _own_heat(self, model: Model, progress: Progress) -> Heat:
        rows = own_rows(model, self._registry, progress)
        return Heat(model, rows.data, None, rows.has_labels, rows.is_own_data)

    def _race_heat(
        self, model: Model, settings: TransferSettings, progress: Progress
    ) -> tuple[Heat, dict[int, Data]]:
        """Also the final scores of the like races so far, by their number of labels."""
        check_may_train(model)
        data = labelled(self._registry, self._kept, settings.data, progress)
        if data.pool.task in ("roles", "coreference"):
            raise DataError(
                f"{quoted(settings.data)} is data for {data.pool.task}, which has no picture: "
                "train on it with transfer-lab finetune."
            )
        can_learn = data.pool.task in COMBINATIONS[settings.strategy]
        strategy = settings.strategy if can_learn else "full"
        setup = model.fingerprint, data.key, strategy, settings.tune
        labels = min(settings.labels, len(data.pool))
        seeds = range(settings.seed, settings.seed + settings.seeds)
        new = partial(Race, model, data.pool, data.held, labels=labels, seeds=seeds)
        heat = self._kept(
            "heat",
            (setup, labels, seeds),
            lambda: Heat(model, data, new(fine_tuning=strategy, tunes_here=settings.tune)),
        )
        return heat, self._kept("finals", setup, dict)

    def _racing(self, race: Race, progress: Progress) -> Iterator[None]:
        """Run the race to its end, and pause whenever a new picture is due."""
        if race.is_over:
            return
        pace = Pace(0.4)
        with training_turn(progress) as check_time:
            while not race.is_over:
                if pace.is_due():
                    yield
                check_time()
                try:
                    race.advance(progress)
                except Exception as error:
                    if not leaves_run_whole(error):
                        self._kept.forget("heat")  # a run that has failed cannot go on
                    raise

    def _own_changes(self, heat: Heat, settings: TransferSettings, progress: Progress) -> Data:
        heat.own_parent, name = None, settings.parent
        try:
            name = name or likely_parent(heat.start)
            is_at_hand = is_downloaded(name) or name in shipped_names() or Path(name).exists()
            if not (is_at_hand or settings.parent or settings.own_data):  # a race needs no download
                raise ModelError("Choose it under Parent to download it.")
            heat.own_parent = self._registry.get(name, progress)
        except LabError as error:  # the other screens need no parent
            return {"explanation": f"The parent{name and f', {label(name)},'} is missing. {error}"}
        found = _changes(heat.own_parent, heat.start, heat.data.held, progress)
        return found | {"isLabelled": heat.has_labels, "isOwnData": heat.is_own_data}

    def _picture(self, heat: Heat, settings: TransferSettings, progress: Progress) -> Data:
        data, models, kept, held = heat.data, heat.models, heat.parts, heat.data.held
        example = min(held[:20], key=lambda row: abs(len(" ".join(trying.as_typed(row))) - 40))
        is_typed = settings.text.strip() or settings.pair.strip()
        typed = (settings.text, settings.pair) if is_typed else trying.as_typed(example)
        before = (*settings.before, "")[:2] if is_typed and settings.before else None
        picture: Data = {
            "models": [describe(heat.start)],
            "task": data.described() | {"labels": data.pool.labels[:1000], "range": _range(held)},
            "strategies": [s for s in ("full", "ulmfit") if held.task in COMBINATIONS[s]],
            "race": heat.race and standings(heat.race),
            "notes": list(dict.fromkeys(_notes(heat))),
            "typed": typed,
            "secondBox": _second_box(models),
            "ways": {},
            "tried": {},
            "earlier": {},
            "outcomes": self._outcomes(heat, progress),
            "sheets": {},
        }
        for way, model in models.items():
            for part, texts in (("tried", typed), ("earlier", before)):
                if texts:
                    tried = partial(trying.tried, model, texts[0], texts[1], progress)
                    picture[part][way] = remember(heat.tries, (way, texts), tried, _MOST_TRIES)
            sheet = partial(self._sheet, heat, model, settings.file, progress)
            picture["sheets"][way] = kept(f"sheet {way}", version_of(settings.file), sheet)
        for way, each in heat.contestants.items():
            if each.first and each.first.scores:
                drawn = partial(diagram.way, heat.start, each.first, example)
                picture["ways"][way] = kept(f"way {way}", None, drawn)
        if heat.race and heat.race.has_models:
            forms = partial(diagram.family_forms, data.pool.sample(50), example, progress)
            picture["forms"] = self._kept("forms", data.key, forms)
        if picture["outcomes"]:
            picture["items"] = self._kept("items", data.key, partial(results.items, held))
        return picture

    def _outcomes(self, heat: Heat, progress: Progress) -> Data:
        """Each finished model on the held-out rows."""
        held = heat.data.held

        def of_own() -> Data:
            given = answers([heat.start], as_examples(held, head_of(heat.start).shape), progress)
            return results.outcome(heat.start, given, None, held, progress)

        if not heat.race:
            return {"own": heat.parts("outcome own", None, of_own)} if heat.has_labels else {}
        found = {}
        for way, each in heat.contestants.items():
            if heat.race.has_models and (trial := each.first):
                new = partial(results.outcome, trial.model, trial.answers, each.untrained, held)
                found[way] = heat.parts(f"outcome {way}", None, partial(new, progress))
        return found

    def _sheet(self, heat: Heat, model: Model, file: str, progress: Progress) -> Data:
        try:
            return sheets.preview(model, self.rows(heat, model, file, progress), progress)
        except LabError as error:  # the other screens need no file
            return {"explanation": str(error)}


def _changes(parent: Model, model: Model, held: Examples, progress: Progress) -> Data:
    try:
        return changes.picture(parent, model, held, progress)
    except LabError as error:
        return {"explanation": str(error)}


def _notes(heat: Heat) -> list[str]:
    trials = [each.first for each in heat.contestants.values() if each.first and each.first.scores]
    return [note for trial in trials for note in trial.notes]


def _second_box(models: dict[str, Model]) -> str | None:
    return next(filter(None, (trying.second_box(head_of(m).shape) for m in models.values())), None)


def _range(held: Examples) -> tuple[float, float] | None:
    values = [row.value for row in held if row.value is not None]
    return (min(values), max(values)) if held.task == "regression" else None
