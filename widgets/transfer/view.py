"""The Transfer view."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lab.data.choices import joined_in
from lab.errors import LabError, quoted
from lab.progress import Progress
from lab.weights.released import is_downloaded
from lab.weights.shipped import shipped_names
from widgets.frame.packing import from_gzipped_json
from widgets.frame.picker import picker_answers
from widgets.frame.questions import Answer
from widgets.frame.registry import BERT_TINY, SUGGESTED, ModelSource, Registry
from widgets.frame.runners import HeldRunner, Runner
from widgets.frame.view import Data, View
from widgets.frame.visiting import check_room
from widgets.transfer import example
from widgets.transfer.settings import DATA, FEW_LABELS, WAYS, Tab, TransferSettings

if TYPE_CHECKING:
    from lab.model import Model
    from widgets.transfer.heat import Heat
    from widgets.transfer.picture import Painter

_OF_A_RACE = ("race", "ways", "inside")


class Transfer(View[TransferSettings]):
    """Four models race to learn a task: from scratch, frozen, fine-tuned, and by LoRA.

    `model` is a Model or anything that `lab.load` takes, and `data` anything that
    `lab.read_examples` takes. Each contestant gets `labels` rows of it, for each of `seeds` seeds:
    by default 200 in the opening example, and otherwise 50.

    `tab` is "race", "ways", "try", "mistakes", "inside", "changed" or "file". `strategy` is "full",
    or "ulmfit" for a task with classes.

    A model that has already learned a task is raced only if you give `data`. Otherwise the view
    opens on what fine-tuning changed in it. Give its `parent` if the view cannot find that.
    """

    NAME = "transfer"
    TITLE = "Transfer"
    QUESTION = "How much does pretraining help with a new task?"
    _DOWNLOADS = {"model": BERT_TINY}  # noqa: RUF012 (never changed)
    _CHOSEN = ({"model": BERT_TINY, "data": DATA},)
    _TRAINS = True

    def __init__(
        self,
        model: "ModelSource | None" = None,
        data: object = None,
        *,
        labels: int | None = None,
        seeds: int = TransferSettings.seeds,
        strategy: str = "full",
        parent: "ModelSource | None" = None,
        tab: Tab | None = None,
        runner: Runner | None = None,
    ) -> None:
        registry = Registry()
        self._painter: Painter | None = None
        self._beside: View[Any] | None = None
        self._last_model = ""
        if labels is None:
            labels = TransferSettings.labels if model is None and data is None else FEW_LABELS
        opening = registry.opening(self._DOWNLOADS, model=model)
        is_unknown = bool(registry.given) or opening["model"] not in _pretrained()
        settings = {
            **opening,
            "data": registry.source_name(DATA if data is None else data),
            "labels": labels,
            "seeds": seeds,
            "strategy": strategy,
            "parent": "" if parent is None else registry.name(parent),
            "own_data": is_unknown and data is None and tab not in _OF_A_RACE,
            "tab": tab or "race",
        }
        super().__init__(TransferSettings().updated(settings), registry, runner)

    def trained(self, way: str = "tuned") -> "Model":
        """Wait for the race, and give the first seed's "scratch", "frozen", "tuned" or "lora"."""
        self._finish_race(way)
        return self._heat.model(way)

    def save(self, folder: str | os.PathLike[str], way: str = "tuned") -> Path:
        """Wait for the race, and keep that model as a run, which every view and command takes."""
        self._finish_race(way)
        return self._save(folder, way)

    def close(self) -> None:
        self._close_beside()
        super().close()

    def _finish_race(self, way: str) -> None:
        if way not in WAYS:
            raise LabError(f"There is no way {quoted(way)}: choose from {', '.join(WAYS)}.")
        if self.status["recorded"] and self._absence.of(self._wanted):
            self._use_stand_ins(self._wanted)
        self._measure_afresh()
        self.wait()
        if self._heat.race is None:
            self.update(own_data=False)
            self.wait()

    @property
    def _heat(self) -> "Heat":
        if self.status["stale"]:
            raise LabError("The models for these settings are not ready: wait for the race.")
        if self.status["recorded"] or not (heat := self._painter and self._painter.shown):
            raise LabError("No model has been trained yet: let the race's first seed finish.")
        return heat

    def _compute(self, settings: TransferSettings, progress: Progress) -> Iterator[Data]:
        for data in super()._compute(settings, progress):
            is_new, self._last_model = settings.model != self._last_model, settings.model
            if is_new and data["race"] is None and self._wanted.tab in _OF_A_RACE:
                self.update(tab="changed")  # only now is it known that the model has a task
            yield data

    def _new_painter(self) -> "Painter":
        from widgets.transfer.picture import Painter

        self._painter = Painter(self._registry)
        return self._painter

    def _typed(self, settings: TransferSettings) -> list[str]:
        return [text for text in (settings.text, *settings.pair.split("|")) if text.strip()]

    def _to_hand_on(self, traits: dict[str, Any]) -> dict[str, Any]:
        """The user's table, with all its columns, goes along only from the screen that shows it."""
        if traits["settings"]["tab"] != "file":
            left_out = {
                "explanation": "This page was saved from another screen, without the table."
            }
            traits["data"] = traits["data"] | {
                "sheets": dict.fromkeys(traits["data"]["sheets"], left_out)
            }
            traits["settings"]["file"] = ""
        return super()._to_hand_on(traits)

    def _extras(self) -> dict[str, Any]:
        return {"pretrained": _pretrained(), "data": DATA}

    def _answers(self) -> dict[str, Answer]:
        own: dict[str, Answer] = {
            "predictions": self._predictions,
            "preview": self._preview,
            "why": self._why,
            "keep": self._keep,
            "example": lambda *_: example.FILE.read_bytes(),
            "example-download": _example_megabytes,
            "beside": self._open_beside,
            "back": lambda *_: self._close_beside(),
        }
        return super()._answers() | own

    def _preview(self, question: dict[str, Any], progress: Progress) -> Any:
        """Rows to predict are shown by the columns that the models learned from."""
        preview = picker_answers(self._registry)["preview"]
        found = preview(question, progress)
        if question["kind"] != "unlabelled" or not (heat := self._painter and self._painter.shown):
            return found
        has = {name.casefold(): name for name in found.get("columns", ())}
        chosen = heat.data.pool.chosen
        learned: dict[str, Any] = {
            role: has[name.casefold()]
            for role, name in chosen.items()
            if role in ("text", "pair") and name.casefold() in has
        }
        if joined := [has[each.casefold()] for each in joined_in(chosen) if each.casefold() in has]:
            learned["join"] = joined
        elif learned.items() <= found.get("chosen", {}).items():
            return found
        return preview(question | {"choices": learned | question["choices"]}, progress)

    def _predictions(self, question: dict[str, Any], progress: Progress) -> bytes:
        from widgets.transfer.sheets import spreadsheet

        model = self._heat.model(question["way"])
        assert self._painter
        rows = self._painter.rows(self._heat, model, self._drawn.file, progress)
        return spreadsheet(model, rows, question["ending"], progress)

    def _why(self, question: dict[str, Any], progress: Progress) -> Data | None:
        from widgets.transfer.results import why_brief

        heat = self._heat
        return why_brief(heat.model(question["way"]), heat.data.held[question["item"]], progress)

    def _keep(self, question: dict[str, Any], progress: Progress) -> str:
        from lab.pretraining.kept_runs import free_folder

        check_room()
        return str(self._save(free_folder(str(question["name"]).strip()), question["way"]))

    def _save(self, folder: str | os.PathLike[str], way: str) -> Path:
        heat = self._heat
        heat.model(way)  # it refuses one that is still learning
        if not (contestant := heat.contestants.get(way)) or not contestant.first:
            raise LabError("Only a model of the race can be kept: choose one of those.")
        return contestant.first.save(folder, self._registry.source(self._drawn.data))

    def _open_beside(self, click: dict[str, Any], progress: Progress) -> str:
        from widgets.transfer.beside import open_beside

        models: tuple[ModelSource, ModelSource] = example.PARENT, example.MODEL
        if (way := click["way"]) == "example":
            changes = from_gzipped_json(example.FILE.read_bytes())
        else:
            heat = self._heat
            parent = heat.own_parent if way == "own" else heat.start
            models, changes = (parent or heat.start, heat.model(way)), heat.changes.get(way, {})
        self._close_beside()
        runner = HeldRunner(self._runner, "beside")
        self._beside = open_beside(*models, changes, click, runner)
        runner.release()
        return str(self._beside.model_id)

    def _close_beside(self) -> None:
        if view := self._beside:
            self._beside = None
            view.close()

    def _libraries(self) -> dict[str, bytes]:
        return {"example": example.FILE.read_bytes()}


def _pretrained() -> list[str]:
    """The models that are known to have learned no task."""
    return [*SUGGESTED, *shipped_names()]


def _example_megabytes(*_: object) -> int:
    return sum(size for name, size in example.MEGABYTES.items() if not is_downloaded(name))
