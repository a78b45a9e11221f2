"""The life of a view's job: from new settings, through its painter, to the picture or an error."""

import gc
import threading
from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property, partial
from importlib import import_module
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import traitlets

from lab.errors import LabError
from lab.progress import Progress, Stopped
from lab.visitors import visitor_folder
from widgets.frame import openings
from widgets.frame.absence import Absence, stand_ins_for
from widgets.frame.amendments import small_amendment
from widgets.frame.colab import ColabWidget, is_host
from widgets.frame.packing import pack
from widgets.frame.registry import Registry, unload_models
from widgets.frame.reporting import plain_sentence, ran_out_of_memory, throttled
from widgets.frame.runners import Runner, ThreadRunner, exiting, is_in_an_app
from widgets.frame.settings import Ceiling, S, Settings

Data = dict[str, Any]
Asked = TypeVar("Asked", bound=Settings, contravariant=True)


class Painter(Protocol[Asked]):
    def pictures(self, settings: Asked, progress: Progress) -> Iterator[Data]:
        """Yield the whole picture's data, and again whenever there is more to show.

        It is JSON with numpy arrays. "models" lists `registry.describe` of each model used.
        """


class JobWidget(ColabWidget, Generic[S]):
    """The half of a `View` that keeps its data in step with its settings, one job at a time."""

    NAME: ClassVar[str]
    _YIELDS_ONCE: ClassVar[bool] = False  # then its picture and "ready" travel together
    _AMENDS: ClassVar[bool] = False  # its pictures often differ little, and never change in place

    settings = traitlets.Dict().tag(sync=True)
    status = traitlets.Dict().tag(sync=True)
    # The browser's "data" is the last picture that was sent whole, and `amendment` has the rest.
    data = traitlets.Any().tag(sync=True, to_json=lambda value, view: pack(view._amended or value))
    amendment = traitlets.Any().tag(sync=True, to_json=lambda value, _: pack(value))
    _amended: Data | None = None
    _sent: Data | None = None

    def __init__(self, settings: S, registry: Registry, runner: Runner | None) -> None:
        self._registry, self._runner = registry, runner or ThreadRunner()
        self._absence, self._ceiling = Absence(self._needs), Ceiling()
        self._wanted = self._drawn = settings = self._drawable(settings)
        self._lock = threading.RLock()
        self._job: object = None  # work that finds another job here has been overtaken
        self._cut_short = False  # then the picture on the screen may lack its later parts
        self._idle = threading.Event()
        self._measures_unasked = not visitor_folder()  # a class that only looks costs nothing
        recorded = self._recording(settings)
        super().__init__(
            settings=settings.to_json(),
            status={"state": "ready", "recorded": True, **self._absence.described(settings)},
            data=recorded,
        )
        if recorded is None:
            self._start()
        else:
            self._idle.set()

    def update(self, **changes: Any) -> None:
        """Change settings by name. `view.update(**other.settings)` restores stored ones."""
        changes = {
            name: self._registry.name(value) if hasattr(value, "backbone") else value
            for name, value in changes.items()
        }
        with self._lock:
            wanted = self._wanted.updated(changes)
            self._registry.unnamed -= changes.keys()
            self._absence.end(changes.keys())
            self._ceiling.forget(changes.keys())
            self._change(self._drawable(wanted))

    def wait(self, timeout: float | None = None) -> None:
        """Block until the picture is finished, and raise its error if it has one."""
        if not self._idle.wait(timeout):
            raise TimeoutError(f"The view is still busy: {self.status.get('doing')}.")
        if self.status["state"] == "error":
            raise LabError(self.status["error"])

    def close(self) -> None:
        self._job = None
        super().close()

    def send_state(self, key: Any = None) -> None:
        keys = {key} if isinstance(key, str) else key
        if keys and "data" in keys:
            if self._amended and self._amended is self._sent:
                keys = set(keys) - {"data"}
            self._sent = self._amended or self.data
        super().send_state(keys)

    # What a subclass may provide.

    def _new_painter(self) -> Painter[S]:
        """It is imported only now: it brings torch, which the first picture must not wait for."""
        painter: Painter[S] = import_module(f"widgets.{self.NAME}.picture").Painter(self._registry)
        return painter

    @cached_property
    def _own_painter(self) -> Painter[S]:
        painter = self._new_painter()
        _freeze_what_is_imported()
        return painter

    def _compute(self, settings: S, progress: Progress) -> Iterator[Data]:
        if "_own_painter" not in vars(self):
            progress("Starting PyTorch", None)
        return self._own_painter.pictures(settings, progress)

    def _recorded_opening(self, settings: S) -> Data | None:
        return openings.recorded(self.NAME, settings)

    def _needs(self, settings: S) -> list[str]:
        """The models that this picture uses."""
        return [getattr(settings, "model", "")]

    def _stand_ins(self, settings: S, names: Collection[str]) -> dict[str, Any]:
        """The changes that put minis in place of the absent models among these settings."""
        return stand_ins_for(settings, names)

    def _highest(self, settings: S, data: Data) -> dict[str, int]:
        """The most that this picture has of a local setting, such as its top layer."""
        return {}

    def _typed(self, settings: S) -> list[str]:
        """The texts on the screen, so that the foot can name their unknown and rare words."""
        return []

    # The work.

    def _recording(self, settings: S) -> "_Picture | None":
        """A script gets its picture measured, unless the model is absent."""
        if self._registry.given or not (self._runner.interactive or self._absence.of(settings)):
            return None
        data = self._recorded_opening(settings)
        return _Picture(data) if data else None

    def _drawable(self, settings: S) -> S:
        """For Python's requests: a model that nobody named gives way to a mini, not a download."""
        if not self._absence.of(settings) or self._recording(settings):
            return settings
        return self._absence.stand_in(settings, self._stand_ins(settings, self._registry.unnamed))

    def _change(self, wanted: S, **news: Any) -> None:
        with self._lock:
            needs_work = wanted.computed() != self._wanted.computed()
            self._wanted = wanted
            if needs_work:
                self._start(**news)
            else:
                self._publish(**news)

    def _start(self, *, insist: bool = False, **news: Any) -> None:
        """Work on the wanted settings. A recording shows at once, and is then replaced quietly."""
        with self._lock:
            settings, self._cut_short = self._wanted, False
            is_shown = self.data and self.status["recorded"] and self._is_drawn(settings)
            if recording := self.data if is_shown else self._recording(settings):
                self._drawn, news = settings, {**news, "data": recording, "recorded": True}
                if self._absence.of(settings) or not (insist or self._measures_unasked):
                    self._settle(**news)
                    return
            job = self._job = object()
            self._idle.clear()
            news.update(state="ready" if recording else "busy", error=None)
            self._publish(**news)
        self._runner.submit(lambda: self._run(job, settings, bool(recording)), "picture")

    def _is_drawn(self, settings: S) -> bool:
        return settings.computed() == self._drawn.computed()

    def _run(self, job: object, settings: S, quietly: bool) -> None:
        def report(doing: str, share: float | None) -> None:
            if_current(lambda: self._publish(doing=doing, share=share))

        def if_current(action: Callable[[], None]) -> None:
            with self._lock:
                if self._job is job:
                    action()

        def show(data: Data) -> None:
            self._drawn = settings
            models = [each["name"] for each in data.get("models", ())]
            if note := self._registry.note_on_words(models, self._typed(settings)):
                data = {**data, "wordNote": note}
            self._publish(data=data, recorded=False)

        def finish() -> None:
            with self.hold_sync():
                if only_the_last:
                    show(data)
                self._settle()

        only_the_last = quietly or self._YIELDS_ONCE
        progress = throttled(report, wanted=lambda: self._job is job)
        try:
            for data in self._compute(settings, progress):
                if self._job is not job:
                    return
                if not only_the_last:
                    if_current(lambda: show(data))  # noqa: B023 (called at once)
            if_current(finish)
        except Stopped:
            pass
        except Exception as error:
            message = plain_sentence(error)
            if ran_out_of_memory(error):
                unload_models()
            if_current(lambda: self._settle(message))
            if not self._runner.interactive:
                raise

    def _settle(self, error: str | None = None, **news: Any) -> None:
        """End the work. The settings go back to those of the picture that is on the screen."""
        self._job = None
        if self.data is not None and not self._is_drawn(self._wanted):
            self._wanted = self._drawn.with_local_of(self._wanted)
        news |= {"state": "error" if error else "ready", "error": error}
        self._publish(**news, doing=None, share=None)
        self._idle.set()

    def _publish(self, data: Data | None = None, **news: Any) -> None:
        if exiting.is_set():  # by then zmq has closed, and would print tracebacks
            return
        with self._lock, self.hold_sync():
            if data is not None and data is not self.data:
                self._replace_data(data)
            is_current = self._is_drawn(self._wanted)
            if self.data and is_current:
                self._wanted = self._ceiling.applied(
                    self._wanted, partial(self._highest, data=self.data)
                )
            self.settings = self._wanted.to_json()
            news |= self._absence.described(self._wanted)
            self.status = {**self.status, **news, "stale": not is_current}

    def _replace_data(self, data: Data) -> None:
        held = self._amended or self.data
        may_amend = self._AMENDS and held and not is_host()  # in Colab, a message may be left out
        amendment = small_amendment(held, data) if may_amend else None
        self._amended = held if amendment else None
        self.amendment = _Picture(amendment) if amendment else None
        self.data = data if isinstance(data, _Picture) else _Picture(data)

    def _measure_afresh(self) -> None:
        if self.status["recorded"] and self._job is None and not self._absence.of(self._wanted):
            self._start(insist=True)

    def _look_for_models(self) -> None:
        if self._absence.of(best := self._absence.best(self._wanted)):
            self._publish()
        else:
            self._absence.end()
            self._wanted = best
            self._start()

    def _use_stand_ins(self, settings: S) -> None:
        self._absence.waiting = {}
        changes = self._stand_ins(settings, ("model", "compare", "lineup"))
        self._change(self._absence.stand_in(settings, changes))


@cache
def _freeze_what_is_imported() -> None:
    """A full collection of garbage would visit all of torch, which stalls an answer for a tenth
    of a second. In a notebook, the user's own objects would be frozen too."""
    if is_in_an_app():
        gc.freeze()


class _Picture(dict[str, Any]):
    """Compared by identity: traitlets would compare the arrays inside to see if it changed."""

    def __eq__(self, other: object) -> bool:
        return self is other
