"""A still picture under each view in a notebook, for where no widget runs: GitHub and nbconvert.

It is an output of its own, since replacing the view's output would restart the view. It is hidden
while the view is live.
"""

import base64
import io
import os
import threading
from collections.abc import Callable
from typing import Any

import ipywidgets
from IPython.core.getipython import get_ipython
from IPython.display import display

from lab.errors import LabError
from lab.visitors import visitor_folder
from widgets.frame.jobs import JobWidget
from widgets.frame.runners import exiting, is_in_an_app

WIDTH = 1120  # frame.css knows a still by it
_QUIET_SECONDS = 3
_WIDGET = "application/vnd.jupyter.widget-view+json"
_one_browser = threading.Lock()


def are_wanted() -> bool:
    is_app = visitor_folder() or is_in_an_app()
    is_off = os.environ.get("TRANSFER_LAB_STILLS") == "0"
    return hasattr(get_ipython(), "kernel") and not (is_app or is_off)


class Still:
    """Follows a view. `draw` gives its picture as a PNG."""

    def __init__(self, view: JobWidget[Any], draw: Callable[[], bytes]) -> None:
        self._view, self._draw = view, draw
        self._drawn: object = None
        self._timer: threading.Timer | None = None
        self._output: dict[str, Any] = {}
        self._cover: dict[str, Any] = {}
        shell: Any = get_ipython()
        if not shell.kernel.get_parent().get("content", {}).get("allow_stdin", True):
            # Nobody watches nbconvert, which listens only while a cell runs.
            shell.events.register("post_run_cell", self._after_cell)
            return
        if "JPY_SESSION_NAME" not in os.environ:  # no JupyterLab, whose page frame.css knows
            empty = {"version_major": 2, "version_minor": 0, "model_id": ipywidgets.Box().model_id}
            self._cover = {_WIDGET: empty}
        view.observe(self._when_quiet, ["settings", "status", "data"])
        self._when_quiet()

    def show(self) -> None:
        """Put it in the cell that is running. It is empty until it is drawn."""
        self._publish(update=False)

    def _after_cell(self, _: object) -> None:
        while self._view.comm and not self._view._idle.wait(0.2):
            pass
        self._redraw()

    def _when_quiet(self, _: object = None) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        if self._view._job is None:
            self._timer = threading.Timer(_QUIET_SECONDS, self._redraw)
            self._timer.daemon = True
            self._timer.start()

    def _redraw(self) -> None:
        view = self._view
        with _one_browser:
            look = (view.settings, view.data)
            if look == self._drawn or view.data is None or view._job or not view.comm:
                return
            self._drawn = look
            try:
                self._output = {"image/png": _small(self._draw())}
            except LabError:  # as with no browser: no picture is better than an earlier one
                self._output = {}
            if not exiting.is_set():
                self._publish(update=True)

    def _publish(self, *, update: bool) -> None:
        bundle = self._output and self._output | self._cover
        metadata = {"image/png": {"width": WIDTH}}
        name = f"still of {self._view.model_id}"
        display(bundle, raw=True, metadata=metadata, display_id=name, update=update)


def _small(png: bytes) -> str:
    from PIL import Image

    picture = Image.open(io.BytesIO(png))
    picture.thumbnail((1280, 1280))
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(
        file := io.BytesIO(), "PNG", optimize=True
    )
    return base64.b64encode(file.getvalue()).decode()
