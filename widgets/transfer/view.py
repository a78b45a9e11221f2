"""The Transfer view."""

from typing import TYPE_CHECKING, Any

from lab.errors import LabError, quoted
from lab.progress import Progress
from widgets.frame.picker import picker_answers
from widgets.frame.questions import Answer
from widgets.frame.registry import BERT_TINY, ModelSource, Registry
from widgets.frame.runners import Runner
from widgets.frame.view import View
from widgets.transfer.settings import DATA, FEW_LABELS, WAYS, Tab, TransferSettings

if TYPE_CHECKING:
    from lab.model import Model
    from widgets.transfer.picture import Painter


class Transfer(View[TransferSettings]):
    """A model from scratch, a frozen one and a fine-tuned one race to learn a task.

    `model` is a Model or anything that `lab.load` takes, and `data` anything that
    `lab.read_examples` takes. Each contestant gets `labels` rows of it, for each of `seeds` seeds:
    by default 200 in the opening example, and otherwise 50.

    `tab` is "race", "ways", "try", "mistakes", "inside" or "file". `strategy` is "full", or
    "ulmfit" for a task with classes. A model that has already learned a task also answers as it was
    loaded.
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
        tab: Tab = "race",
        runner: Runner | None = None,
    ) -> None:
        registry = Registry()
        self._painter: Painter | None = None
        if labels is None:
            labels = TransferSettings.labels if model is None and data is None else FEW_LABELS
        settings = {
            **registry.opening(self._DOWNLOADS, model=model),
            "data": registry.source_name(DATA if data is None else data),
            "labels": labels,
            "seeds": seeds,
            "strategy": strategy,
            "tab": tab,
        }
        super().__init__(TransferSettings().updated(settings), registry, runner)

    def trained(self, way: str = "tuned") -> "Model":
        """Wait for the race, and give the first seed's "scratch", "frozen" or "tuned" model."""
        if way not in WAYS:
            raise LabError(f"There is no way {quoted(way)}: choose from {', '.join(WAYS)}.")
        if self.status["recorded"] and self._absence.of(self._wanted):
            self._use_stand_ins(self._wanted)
        self._measure_afresh()
        self.wait()
        return self._model(way)

    def _model(self, way: str) -> "Model":
        heat = self._painter and self._painter.shown
        if not heat or way not in heat.models:
            raise LabError("No model has been trained yet: let the race's first seed finish.")
        return heat.models[way]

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

    def _answers(self) -> dict[str, Answer]:
        own = {"predictions": self._predictions, "preview": self._preview}
        return super()._answers() | picker_answers(self._registry) | own

    def _preview(self, question: dict[str, Any], progress: Progress) -> Any:
        """Rows to predict are shown by the columns that the models learned from."""
        preview = picker_answers(self._registry)["preview"]
        found = preview(question, progress)
        if question["kind"] != "unlabelled" or not (heat := self._painter and self._painter.shown):
            return found
        has = {name.casefold(): name for name in found.get("columns", ())}
        learned = {
            role: has[name.casefold()]
            for role, name in heat.race.pool.chosen.items()
            if role in ("text", "pair") and name.casefold() in has
        }
        if learned.items() <= found.get("chosen", {}).items():
            return found
        return preview(question | {"choices": learned | question["choices"]}, progress)

    def _predictions(self, question: dict[str, Any], progress: Progress) -> bytes:
        from widgets.transfer.sheets import spreadsheet

        if self.status["stale"]:
            raise LabError("The models for these settings are not ready: wait for the race.")
        model = self._model(question["way"])
        assert self._painter and self._painter.shown
        rows = self._painter.rows(self._painter.shown, model, self._drawn.file, progress)
        return spreadsheet(model, rows, question["ending"], progress)

    def _libraries(self) -> dict[str, bytes]:
        return {}  # nothing here is drawn by plotly
