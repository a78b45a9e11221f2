"""The Python side of “Add this to my tour”. Its imports wait, as most pages never use it."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from lab.visitors import visitor_folder
from widgets.frame import visiting


def own_tours(*_: object) -> list[str]:
    """By their titles, as on the home page, where those tell them apart. The latest is first."""
    from widgets.tour.library import own_folder, title_of, tours

    titles = {file: title_of(file) for file in tours().values()}
    uses = Counter(
        name for each in titles for name in {titles[each].casefold(), each.stem.casefold()}
    )
    own = [file for file in titles if file.parent == own_folder()]
    own.sort(key=lambda file: -file.stat().st_mtime)
    return [titles[file] if uses[titles[file].casefold()] == 1 else file.stem for file in own]


def add_to_tour(view: Any, question: Mapping[str, str]) -> dict[str, Any]:
    from widgets.tour.library import add_stop
    from widgets.tour.stops import stop_at

    visiting.check_room()
    stop = stop_at(view, view._as_it_stands()["settings"], question["caption"])
    file, count = add_stop(question["tour"], stop)
    return {"file": None if visitor_folder() else str(file), "tour": file.stem, "stop": count}
