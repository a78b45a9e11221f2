"""From a stop to its view, and from a view as it stands to a stop."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import widgets
from widgets.frame.runners import ManualRunner, Runner
from widgets.tour.file import Stop, TourError

if TYPE_CHECKING:
    from widgets.frame.view import View


def view_class(name: str) -> Any:
    return getattr(widgets, name.title())


def open_stop(stop: Stop, runner: Runner) -> "View[Any]":
    """A stop that names no model opens on the view's usual one, or on its mini."""
    kind = view_class(stop.view)
    models = {name: stop.settings[name] for name in kind._DOWNLOADS if name in stop.settings}
    view: View[Any] = kind(**models, runner=runner)
    view.update(**stop.settings)
    view.spec = {**view.spec, "opening": view.settings}  # for Reset
    return view


def stop_at(view: "View[Any]", settings: Mapping[str, Any], caption: str) -> Stop:
    if name := view._registry.in_memory(settings):
        raise TourError(f"A tour's file cannot hold {name}: save it, and give the view its path.")
    models = {name: settings[name] for name in view._DOWNLOADS}
    plain = open_stop(Stop(view.NAME, "", models), ManualRunner())
    usual = plain.settings
    plain.close()
    changed = {name: value for name, value in settings.items() if value != usual[name]}
    changed.pop("theme", None)  # the whole tour has one
    return Stop(view.NAME, caption, models | changed)
