"""The data of the three screens. Each is worked out again only when its own settings change."""

import time
from collections.abc import Callable, Iterator

from lab.errors import LabError
from lab.model import Model
from lab.progress import Progress
from lab.tasks.prefix import why_not_left_to_right
from widgets.frame.registry import Registry, describe, label
from widgets.frame.view import Data
from widgets.prompting.settings import PromptingSettings, study_settings
from widgets.prompting.study import RecordedCurve, Study
from widgets.prompting.texts import decoding_of, probability, writing

_SECONDS_BETWEEN_PICTURES = 0.08


class Painter:
    def __init__(self, registry: Registry, recorded: RecordedCurve) -> None:
        self.registry, self.study = registry, Study(registry, recorded)
        self.last_run = 0
        self._runs = {0}  # presses of Run that have been acted on
        self._screens: dict[str, tuple[object, object, Data]] = {}  # model, settings, data

    def pictures(
        self, settings: PromptingSettings, progress: Progress, *, measure: bool
    ) -> Iterator[Data]:
        model = self.registry.get(settings.model, progress)
        identity = (settings.model, model.fingerprint)
        work = self._work(model, settings, progress)

        def picture() -> Data:
            models = [describe(model), *self.study.others(settings)]
            return {"models": models} | {name: self._screens[name][2] for name in work}

        if reason := why_not_left_to_right(model, label(settings.model)):
            yield {"models": [describe(model)], **{name: {"problem": reason} for name in work}}
            return

        # Every screen starts before any is shown, so that a refused text leaves the picture whole.
        started: dict[str, tuple[Data, Iterator[Data]]] = {}
        for name, (key, stream) in work.items():
            old_model, old_key, _ = self._screens.get(name, (None, None, None))
            if (old_model, old_key) != (identity, key):
                try:
                    rest = stream()
                    started[name] = next(rest), rest
                except LabError as error:
                    if name == settings.tab or old_model == identity:
                        raise
                    started[name] = {"problem": str(error)}, iter(())  # this model cannot do it
        for name, (first, _) in started.items():
            self._keep(name, identity, work[name][0], first)
        shown = time.monotonic()
        yield picture()

        streams = [(name, rest) for name, (_, rest) in started.items()]
        if measure or settings.run not in self._runs:
            self._runs.add(settings.run)
            self.last_run = max(self._runs)
            if "problem" not in self._screens["few-shot"][2]:
                streams.append(("few-shot", self.study.measure(settings, progress)))
        for name, stream_of_data in streams:
            for data in stream_of_data:
                self._keep(name, identity, work[name][0], data)
                if name == "few-shot" or time.monotonic() - shown > _SECONDS_BETWEEN_PICTURES:
                    shown = time.monotonic()
                    yield picture()
            yield picture()

    def _keep(self, screen: str, model: object, key: object, data: Data) -> None:
        """A text that is cut short answers to no settings, so the next change writes it again."""
        is_unfinished = "ending" in data and data["ending"] is None
        self._screens[screen] = model, None if is_unfinished else key, data

    def _work(
        self, model: Model, settings: PromptingSettings, progress: Progress
    ) -> dict[str, tuple[object, Callable[[], Iterator[Data]]]]:
        """For each screen, what it depends on and how to stream its data."""
        return {
            "probability": (
                (settings.text, settings.given),
                lambda: iter([probability(model, settings, progress)]),
            ),
            "generate": (
                (settings.prompt, decoding_of(settings)),
                lambda: writing(model, settings, progress),
            ),
            "few-shot": (
                study_settings(settings),
                lambda: iter([self.study.preview(model, settings, progress)]),
            ),
        }
