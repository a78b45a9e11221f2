"""From a stop to its view."""

from typing import Any

import widgets
from widgets.frame.runners import Runner
from widgets.frame.tour_file import Stop
from widgets.frame.view import View


def view_class(name: str) -> Any:
    return getattr(widgets, name.title())


def open_stop(stop: Stop, runner: Runner) -> View[Any]:
    """A stop that names no model opens on the view's usual one, or on its mini."""
    kind = view_class(stop.view)
    models = {name: stop.settings[name] for name in kind._DOWNLOADS if name in stop.settings}
    view: View[Any] = kind(**models, runner=runner)
    view.update(**stop.settings)
    view.spec = {**view.spec, "opening": view.settings}  # for Reset
    return view
