"""The base of every view: what it tells its front end, hears from it, and saves as a page.

`jobs.py` has the other half, which turns settings into data.
"""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import traitlets
from IPython.display import display

from lab.errors import LabError
from lab.progress import Progress, silent
from lab.storage import written_aside
from lab.visitors import UPLOAD_BYTES, visitor_folder
from widgets.frame import assets, colab, figures, stills, visiting
from widgets.frame.absence import waiting_sentence
from widgets.frame.export import check_may_write, kind_of, saved_page, without_folders
from widgets.frame.jobs import Data, JobWidget
from widgets.frame.picker import picker_answers
from widgets.frame.questions import Answer, Questions
from widgets.frame.registry import STAND_INS, Registry, downloads_needed, public_choices
from widgets.frame.runners import Runner
from widgets.frame.settings import S
from widgets.frame.touring import add_to_tour, own_tours

__all__ = ["Data", "View"]


class View(JobWidget[S]):
    """A subclass has its `Painter` in `NAME/picture.py`, and draws in `static/NAME/view.js`.

    `settings` is the view's state as JSON, `data` what is drawn, and `status["state"]` is "busy",
    "ready" or "error". Change them with `update`.
    """

    TITLE: ClassVar[str]
    QUESTION: ClassVar[str]
    _DOWNLOADS: ClassVar[Mapping[str, str]] = {}  # arguments, and the models that they open on
    _CHOSEN: ClassVar[tuple[Mapping[str, Any], ...]] = ()  # examples picked because they work
    _TRAINS: ClassVar[bool] = False  # to draw its picture
    _USES_PLOTLY: ClassVar[bool] = False  # then a saved page carries it

    _esm = assets.read("frame/boot.js")
    spec = traitlets.Dict().tag(sync=True)

    def __init__(self, settings: S, registry: Registry, runner: Runner | None) -> None:
        self._css = assets.styles(self.NAME)
        super().__init__(settings, registry, runner)
        self._questions = Questions(self._runner, lambda *message: self.send(*message))
        self.on_msg(self._receive)
        visiting.refuse_foreign_widgets()

    @traitlets.default("spec")
    def _first_spec(self) -> dict[str, Any]:
        """All that the front end needs besides the settings and the data."""
        return {
            "name": self.NAME,
            "title": self.TITLE,
            "question": self.QUESTION,
            "modules": assets.modules(self.NAME),
            "opening": self._wanted.to_json(),
            "local": self._wanted.local_names(),
            "limits": self._wanted.text_limits(),
            "models": self._registry.choices(),
            "sizes": downloads_needed(),
            "chosen": self._CHOSEN,
            "weak": [STAND_INS[name] for name in self._DOWNLOADS.values()],
            "visitor": visitor_folder() and {"uploadBytes": UPLOAD_BYTES},
            "holdsMessages": colab.is_host(),
            "extras": self._extras(),
        }

    @property
    def panels(self) -> list[str]:
        """The names of the panels on the open screen, which `export` can draw alone."""
        return list(figures.screens_of(self.NAME).get(self._screen(), ()))

    def export(
        self, path: str | os.PathLike[str], panel: str | None = None, *, progress: Progress = silent
    ) -> None:
        """Save the finished view, or one of its `panels`, as the extension says.

        .svg, .png and .pdf are pictures for a slide, and .csv is their numbers. They need Chrome,
        Chromium or Edge. .html is the whole view, as a page that needs no Python and no network.
        """
        self._check_export(file := Path(path), panel)
        self.wait()
        if (kind := kind_of(file)) == "html":
            content = self._as_html(progress).encode()
        else:
            progress("Drawing the figure", None)
            content = self._as_figure(kind, panel)
        try:
            with written_aside(file) as draft:
                draft.write_bytes(content)
        except OSError as error:
            raise LabError(
                f"{path} could not be written ({error.strerror}): choose another place."
            ) from error

    # What a subclass may provide, besides what `JobWidget` lists.

    def _screen(self) -> str:
        """The open screen's name in `panels.toml`."""
        return str(self.settings.get("tab", "one"))

    def _details_to_record(self) -> dict[str, Any]:
        """Answers to the front end's questions that a recording should hold."""
        return {}

    def _to_hand_on(self, traits: dict[str, Any]) -> dict[str, Any]:
        """Take out of a saved page what it does not need."""
        return without_folders(traits)

    def _extras(self) -> dict[str, Any]:
        """Constants for the front end, such as the entries of a menu."""
        return {}

    def _answers(self) -> dict[str, Answer]:
        """What the front end may `ask` for, by name."""
        return picker_answers(self._registry) | {
            "plotly": lambda *_: assets.plotly_bundle(),
            "html": lambda _, progress: self._as_html(progress).encode(),
            "tours": own_tours,
            "download": lambda _, progress: self._absence.download(self._wanted, progress),
            "add-to-tour": lambda question, _: add_to_tour(self, question),
            "models": lambda *_: {"names": self._registry.choices(), "sizes": downloads_needed()},
        }

    def _libraries(self) -> dict[str, bytes]:
        """The answers that a saved page carries with it."""
        return {"plotly": assets.plotly_bundle()} if self._USES_PLOTLY else {}

    # The browser's messages.

    def set_state(self, sync_data: Any) -> None:
        """The browser changes nothing directly: it sends messages, which are checked."""

    def _receive(self, _: object, message: Mapping[str, Any], buffers: list[memoryview]) -> None:
        kind = message.get("type")
        if kind == "collect":
            self._hand_over()
            return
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

    # The saved page, and figures.

    def _check_export(self, file: Path, panel: str | None) -> None:
        check_may_write(file)
        if panel is not None:
            figures.find_panel(self.NAME, self._screen(), panel)
            if kind_of(file) == "html":
                raise LabError("A page holds the whole view: save a panel as .svg, .png or .pdf.")

    def _as_figure(self, kind: str, panel: str | None = None) -> bytes:
        if self.data is None:
            raise LabError("There is no picture to save yet.")
        found = None if panel is None else figures.find_panel(self.NAME, self._screen(), panel)
        return figures.draw(self._to_hand_on(self._as_it_stands()), self._libraries, kind, found)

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

    @cached_property
    def _still(self) -> stills.Still:
        return stills.Still(self, lambda: self._as_figure("png"))

    def _ipython_display_(self) -> None:
        if not stills.are_wanted():
            raise NotImplementedError  # IPython then shows it like any other widget
        if bundle := self._repr_mimebundle_():
            display(bundle[0], metadata=bundle[1], raw=True)  # Colab finds its manager there
            self._still.show()

    def __repr__(self) -> str:
        return f"<{self.TITLE} view: {self.status.get('state')}>"
