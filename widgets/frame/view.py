"""The base of every view: settings in, data out, and a front end that draws from those alone."""

import os
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import anywidget
import traitlets

from lab.errors import LabError
from lab.progress import Progress, Stopped, silent
from lab.storage import written_aside
from lab.visitors import UPLOAD_BYTES, visitor_folder
from widgets.frame import assets, openings, visiting
from widgets.frame.absence import Absence, stand_ins_for, waiting_sentence
from widgets.frame.export import check_may_write, saved_page, without_folders
from widgets.frame.packing import pack
from widgets.frame.questions import Answer, Questions
from widgets.frame.registry import STAND_INS, Registry, downloads_needed, public_choices
from widgets.frame.reporting import plain_sentence, throttled
from widgets.frame.runners import Runner, ThreadRunner, exiting
from widgets.frame.settings import Ceiling, S, Settings
from widgets.frame.touring import add_to_tour, own_tours

Data = dict[str, Any]
Asked = TypeVar("Asked", bound=Settings, contravariant=True)


class Painter(Protocol[Asked]):
    def pictures(self, settings: Asked, progress: Progress) -> Iterator[Data]:
        """Yield the whole picture's data, and again whenever there is more to show.

        It is JSON with numpy arrays. "models" lists `registry.describe` of each model used.
        """


class View(anywidget.AnyWidget, Generic[S]):
    """A subclass names itself, makes a painter, and draws in `static/NAME/view.js`.

    `settings` is the view's state as JSON, `data` what is drawn, and `status["state"]` is "busy",
    "ready" or "error". Change them with `update`.
    """

    NAME: ClassVar[str]
    TITLE: ClassVar[str]
    QUESTION: ClassVar[str]
    _DOWNLOADS: ClassVar[Mapping[str, str]] = {}  # arguments, and the models that they open on
    _CHOSEN: ClassVar[tuple[Mapping[str, Any], ...]] = ()  # examples picked because they work
    _YIELDS_ONCE: ClassVar[bool] = False  # then its picture and "ready" travel together
    _TRAINS: ClassVar[bool] = False  # to draw its picture

    _esm = assets.read("frame/boot.js")
    spec = traitlets.Dict().tag(sync=True)
    settings = traitlets.Dict().tag(sync=True)
    status = traitlets.Dict().tag(sync=True)
    data = traitlets.Any().tag(sync=True, to_json=lambda value, _: pack(value))

    def __init__(self, settings: S, registry: Registry, runner: Runner | None) -> None:
        self._registry, self._runner = registry, runner or ThreadRunner()
        self._absence, self._ceiling = Absence(self._needs), Ceiling()
        self._wanted = self._drawn = settings = self._drawable(settings)
        self._own_painter: Painter[S] | None = None
        self._lock = threading.RLock()
        self._job: object = None  # work that finds another job here has been overtaken
        self._cut_short = False  # then the picture on the screen may lack its later parts
        self._questions = Questions(self._runner, lambda *message: self.send(*message))
        self._idle = threading.Event()
        self._measures_unasked = not visitor_folder()  # a class that only looks costs nothing
        self._css = assets.styles(self.NAME)
        recorded = self._recording(settings)
        super().__init__(
            spec={
                "name": self.NAME,
                "title": self.TITLE,
                "question": self.QUESTION,
                "modules": assets.modules(self.NAME),
                "opening": settings.to_json(),
                "local": settings.local_names(),
                "limits": settings.text_limits(),
                "models": registry.choices(),
                "sizes": downloads_needed(),
                "chosen": self._CHOSEN,
                "weak": [STAND_INS[name] for name in self._DOWNLOADS.values()],
                "visitor": visitor_folder() and {"uploadBytes": UPLOAD_BYTES},
                "extras": self._extras(),
            },
            settings=settings.to_json(),
            status={"state": "ready", "recorded": True, **self._absence.described(settings)},
            data=recorded,
        )
        self.on_msg(self._receive)
        visiting.refuse_foreign_widgets()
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

    def export(self, path: str | os.PathLike[str], *, progress: Progress = silent) -> None:
        """Save the finished view as one HTML file that needs no Python and no network."""
        check_may_write(Path(path))
        self.wait()
        try:
            with written_aside(Path(path)) as draft:
                draft.write_text(self._as_html(progress), encoding="utf-8")
        except OSError as error:
            raise LabError(
                f"{path} could not be written ({error.strerror}): choose another place."
            ) from error

    def close(self) -> None:
        self._job = None
        super().close()

    # What a subclass provides.

    def _new_painter(self) -> Painter[S]:
        """Import it here: it brings torch, which the first picture must not wait for."""
        raise NotImplementedError

    def _compute(self, settings: S, progress: Progress) -> Iterator[Data]:
        if self._own_painter is None:
            progress("Starting PyTorch", None)
            self._own_painter = self._new_painter()
        return self._own_painter.pictures(settings, progress)

    def _recorded_opening(self, settings: S) -> Data | None:
        return openings.recorded(self.NAME, settings)

    def _details_to_record(self) -> dict[str, Any]:
        """Answers to the front end's questions that a recording should hold."""
        return {}

    def _needs(self, settings: S) -> list[str]:
        """The models that this picture uses."""
        return [getattr(settings, "model", "")]

    def _stand_ins(self, settings: S, names: Collection[str]) -> dict[str, Any]:
        """The changes that put minis in place of the absent models among these settings."""
        return stand_ins_for(settings, names)

    def _highest(self, settings: S, data: Data) -> dict[str, int]:
        """The most that this picture has of a local setting, such as its top layer."""
        return {}

    def _to_hand_on(self, traits: dict[str, Any]) -> dict[str, Any]:
        """Take out of a saved page what it does not need."""
        return without_folders(traits)

    def _typed(self, settings: S) -> list[str]:
        """The texts on the screen, so that the foot can name their unknown and rare words."""
        return []

    def _extras(self) -> dict[str, Any]:
        """Constants for the front end, such as the entries of a menu."""
        return {}

    def _answers(self) -> dict[str, Answer]:
        """What the front end may `ask` for, by name."""
        return {
            "plotly": lambda *_: assets.plotly_bundle(),
            "html": lambda _, progress: self._as_html(progress).encode(),
            "tours": own_tours,
            "download": lambda _, progress: self._absence.download(self._wanted, progress),
            "add-to-tour": lambda question, _: add_to_tour(self, question),
            "models": lambda *_: {"names": self._registry.choices(), "sizes": downloads_needed()},
        }

    def _libraries(self) -> dict[str, bytes]:
        """The answers that a saved page carries with it."""
        return {"plotly": assets.plotly_bundle()}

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
        with self._lock, self.hold_sync():
            if data is not None and data is not self.data:
                self.data = data if isinstance(data, _Picture) else _Picture(data)
            is_current = self._is_drawn(self._wanted)
            if self.data and is_current:
                self._wanted = self._ceiling.applied(
                    self._wanted, partial(self._highest, data=self.data)
                )
            self.settings = self._wanted.to_json()
            news |= self._absence.described(self._wanted)
            self.status = {**self.status, **news, "stale": not is_current}

    # The front end.

    def set_state(self, sync_data: Any) -> None:
        """The browser changes nothing directly: it sends messages, which are checked."""

    def _send(self, *message: Any, **options: Any) -> None:
        if not exiting.is_set():  # by then zmq has closed, and would print tracebacks
            super()._send(*message, **options)

    def _receive(self, _: object, message: Mapping[str, Any], buffers: list[memoryview]) -> None:
        kind = message.get("type")
        if kind == "ask":
            arguments = message.get("arguments")
            if buffers:
                arguments = {**(arguments or {}), "bytes": buffers[0]}
            self._questions.ask(message["id"], self._answers()[message["name"]], arguments)
            return
        with self._lock:
            if kind == "set":
                self._set_from_browser(message["changes"], message["id"], message.get("again"))
            elif kind == "forget":
                self._questions.forget(message["id"])
            elif kind == "stop":
                self._cut_short |= self._job is not None
                self._settle()
            elif kind == "shown" and self._measures_unasked:
                self._measure_afresh()
            elif kind == "look" and self.status["absent"]:
                self._look_for_models()
            elif kind == "stand-in" and self._absence.waiting:
                self._use_stand_ins(self._wanted.updated(self._absence.waiting))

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

    def _set_from_browser(self, changes: Mapping[str, Any], ticket: str, again: Any) -> None:
        try:
            wanted = self._wanted.updated(changes)
        except LabError as error:
            self._settle(str(error), ticket=ticket)
            return
        self._ceiling.forget(changes.keys())
        wanted, lacking = self._absence.admit(
            self._wanted, wanted, changes, again=bool(again), recording=self._recording
        )
        if lacking:
            self._settle(waiting_sentence(lacking), ticket=ticket)
        elif again or (self._cut_short and changes.keys() & self._wanted.computed().keys()):
            self._wanted = wanted
            self._start(insist=True, ticket=ticket)
        elif self.status["state"] == "error" and self.data is not None:
            self._change(wanted, ticket=ticket, state="ready", error=None)
        else:
            self._change(wanted, ticket=ticket)

    def _as_html(self, progress: Progress) -> str:
        return saved_page(self._to_hand_on(self._as_it_stands()), self._libraries())

    def _as_it_stands(self) -> dict[str, Any]:
        """All that the front end needs to draw the picture as it stands."""
        with self._lock:
            settings = self._drawn.with_local_of(self._wanted).to_json()
            return {
                "spec": {**self.spec, "opening": settings, "models": public_choices()},
                "settings": settings,
                "status": {"state": "ready", "recorded": self.status["recorded"]},
                "data": self.data,
            }

    def __repr__(self) -> str:
        return f"<{self.TITLE} view: {self.status.get('state')}>"


class _Picture(dict[str, Any]):
    """Compared by identity: traitlets would compare the arrays inside to see if it changed."""

    def __eq__(self, other: object) -> bool:
        return self is other
