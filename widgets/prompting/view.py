"""The Prompting view."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Literal

from lab.errors import LabError, quoted
from lab.progress import Progress
from lab.weights.released import is_downloaded
from lab.weights.shipped import shipped_names
from widgets.frame import openings
from widgets.frame.registry import GPT_2, SMOL_LM, STAND_INS, ModelSource, Registry
from widgets.frame.runners import Runner
from widgets.frame.view import Data, View
from widgets.prompting import presets
from widgets.prompting.settings import PromptingSettings, study_settings

if TYPE_CHECKING:
    from widgets.prompting.picture import Painter


class Prompting(View[PromptingSettings]):
    """What a language model predicts, what it writes, and what it learns from its prompt.

    `model` and `compare` are Models or anything that `lab.load` takes. `text` is scored, alone and
    after `given`, and `prompt` is continued. The few-shot curve is for a built-in `task`, or for
    `data`, which is anything that `lab.read_examples` takes; with `run` it is measured at once.
    Its second model is SmolLM2-135M unless `compare` says otherwise; beside a mini there is none.
    The view opens on the tab that the arguments are for. `update` changes every other setting.
    """

    NAME = "prompting"
    TITLE = "Prompting"
    QUESTION = "How far can you get by predicting the next word?"
    _DOWNLOADS = {"model": GPT_2}  # noqa: RUF012 (never changed)
    _CHOSEN = tuple(each | {"tab": "probability"} for each in presets.SENTENCES.values())
    _USES_PLOTLY = True

    def __init__(
        self,
        model: "ModelSource | None" = None,
        text: str | None = None,
        *,
        given: str | None = None,
        prompt: str | None = None,
        method: Literal["greedy", "beam", "sample"] = PromptingSettings.method,
        compare: "ModelSource | EllipsisType | None" = ...,
        task: str | None = None,
        data: object = None,
        description: str | None = None,
        template: str | None = None,
        run: bool = False,
        tab: Literal["probability", "generate", "few-shot"] | None = None,
        runner: Runner | None = None,
    ) -> None:
        registry = Registry()
        self._painter: Painter | None = None
        if task is not None and task not in presets.TASKS:
            raise LabError(f"There is no task {quoted(task)}: use {', '.join(presets.TASKS)}.")
        settings = dict(presets.TASKS[task or "translation"])
        if data is not None:
            settings["source"] = source = registry.source_name(data)
            if task is None:
                settings |= {"description": presets.DESCRIPTIONS.get(source, ""), "template": ""}
        if tab is None and text is None:
            is_few_shot = task is not None or data is not None or run
            tab = "few-shot" if is_few_shot else None if prompt is None else "generate"
        name = registry.opening(self._DOWNLOADS, model=model)["model"]
        if isinstance(compare, EllipsisType):
            compare = _opening_on(name).compare or None
        chosen = {
            "model": name,
            "compare": "" if compare is None else registry.name(compare),
            "text": text,
            "given": "" if given is None and text is not None else given,
            "prompt": prompt,
            "method": method,
            "description": description,
            "template": template,
            "run": int(run),
            "tab": tab,
        }
        settings |= {name: value for name, value in chosen.items() if value is not None}
        super().__init__(PromptingSettings().updated(settings), registry, runner)

    def run(self) -> None:
        """Measure the few-shot curve, or go on with one that was stopped, as the button does."""
        self.update(run=max(self._wanted.run, self._painter.last_run if self._painter else 0) + 1)

    def _compute(self, settings: PromptingSettings, progress: Progress) -> Iterator[Data]:
        if self._painter is None:
            progress("Starting PyTorch", None)
            from widgets.prompting.picture import Painter

            self._painter = Painter(self._registry, self._recorded_curve)
        is_opening = settings.computed() == _opening_on(settings.model).computed()
        is_usual = settings.model in (GPT_2, STAND_INS[GPT_2])
        unasked = is_opening and is_usual and self._measures_curve(settings)
        return self._painter.pictures(settings, progress, measure=unasked)

    def _measures_curve(self, settings: PromptingSettings) -> bool:
        """A person is shown the recorded curve until they press Run. A script gets it measured,
        unless that would start a download."""
        is_at_hand = settings.compare != SMOL_LM or is_downloaded(SMOL_LM)
        return not self._runner.interactive and is_at_hand

    def _recorded_curve(self, settings: PromptingSettings) -> Data | None:
        opening = _opening_on(settings.model)
        if self._measures_curve(settings) or study_settings(settings) != study_settings(opening):
            return None
        stored = openings.recorded(self.NAME, opening)
        return stored["few-shot"] if stored else None

    def _stand_ins(self, settings: PromptingSettings, names: Collection[str]) -> dict[str, Any]:
        changes = super()._stand_ins(settings, names)
        if "model" in changes and settings.compare == SMOL_LM:
            changes["compare"] = ""
        return changes

    def _typed(self, settings: PromptingSettings) -> list[str]:
        return [settings.given, settings.text, settings.prompt]

    def _extras(self) -> dict[str, Any]:
        return {
            "sentences": list(presets.SENTENCES.items()),
            "prompts": list(presets.PROMPTS.items()),
            "tasks": list(presets.TASKS.items()),
            "descriptions": presets.DESCRIPTIONS,
        }


def _opening_on(model: str) -> PromptingSettings:
    """Whoever opens on a mini may have no network, so nothing beside it needs a download."""
    return replace(
        PromptingSettings(), model=model, compare="" if model in shipped_names() else SMOL_LM
    )
