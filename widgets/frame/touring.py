"""The Python side of “Add this to my tour”. What writes TOML is imported on first use."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from lab.visitors import visitor_folder
from widgets.frame import visiting
from widgets.frame.runners import ManualRunner
from widgets.frame.tour_file import Stop, TourError


def own_tours(*_: object) -> list[str]:
    """By their titles, as on the home page, where those tell them apart. The latest is first."""
    from widgets.frame.tour_library import own_folder, title_of, tours

    titles = {file: title_of(file) for file in tours().values()}
    uses = Counter(
        name for each in titles for name in {titles[each].casefold(), each.stem.casefold()}
    )
    own = [file for file in titles if file.parent == own_folder()]
    own.sort(key=lambda file: -file.stat().st_mtime)
    return [titles[file] if uses[titles[file].casefold()] == 1 else file.stem for file in own]


def add_to_tour(view: Any, question: Mapping[str, str]) -> dict[str, Any]:
    from widgets.frame.tour_library import add_stop

    visiting.check_room()
    stop = stop_at(view, view._as_it_stands()["settings"], question["caption"])
    file, count = add_stop(question["tour"], stop)
    return {"file": None if visitor_folder() else str(file), "tour": file.stem, "stop": count}


def stop_at(view: Any, settings: Mapping[str, Any], caption: str) -> Stop:
    """It holds the models, and whatever else differs from how the view opens on them."""
    if name := view._registry.in_memory(settings):
        raise TourError(f"A tour's file cannot hold {name}: save it, and give the view its path.")
    models = {name: settings[name] for name in view._DOWNLOADS}
    plain = type(view)(**models, runner=ManualRunner())
    plain.update(**models)
    usual = plain.settings
    plain.close()
    changed = {name: value for name, value in settings.items() if value != usual[name]}
    changed.pop("theme", None)  # the whole tour has one
    return Stop(view.NAME, caption, models | changed)
