"""The Tour view. Each stop is a view of its own, in the same kernel."""

import os
import threading
from collections.abc import Iterator
from typing import Any

from lab.errors import LabError
from lab.progress import Progress
from widgets.frame.export import saved_page
from widgets.frame.packing import to_gzipped_json
from widgets.frame.questions import Answer
from widgets.frame.registry import Registry
from widgets.frame.runners import HeldRunner, Runner
from widgets.frame.tour_file import TourError, read_tour
from widgets.frame.tour_library import find_tour
from widgets.frame.view import Data, View
from widgets.tour.settings import TourSettings
from widgets.tour.stops import open_stop, view_class


class Tour(View[TourSettings]):
    """Views in order, each with a caption, stepped through with the arrow keys or a clicker.

    `source` is a tour's name or the path of its file. Stops count from 1, and 0 is the cover.
    """

    NAME = "tour"
    TITLE = "Tour"
    QUESTION = ""

    def __init__(
        self,
        source: str | os.PathLike[str] = "transfer-learning",
        stop: int = 0,
        *,
        runner: Runner | None = None,
    ) -> None:
        self._views: dict[int, View[Any]] = {}
        self._itinerary = read_tour(find_tour(source))
        self._opening_a_stop = threading.Lock()
        self.TITLE = self.QUESTION = self._itinerary.title  # type: ignore[misc]
        super().__init__(TourSettings().updated({"stop": stop}), Registry(), runner)

    def close(self) -> None:
        for view in self._views.values():
            view.close()
        super().close()

    def _recorded_opening(self, settings: TourSettings) -> Data:
        stops = [
            {"caption": each.caption or kind.QUESTION, "title": kind.TITLE, "view": each.view}
            for each in self._itinerary.stops
            for kind in [view_class(each.view)]
        ]
        return {"stops": stops}

    def _compute(self, settings: TourSettings, progress: Progress) -> Iterator[Data]:
        yield self._recorded_opening(settings)

    def _view_at(self, number: int) -> View[Any]:
        """It is made once, so a stop that is visited again is as it was left."""
        if number not in range(1, len(self._itinerary.stops) + 1):
            raise TourError("This tour has no such stop: reload the page.")
        with self._opening_a_stop:
            if number not in self._views:
                runner = HeldRunner(self._runner, f"stop {number}")
                view = open_stop(self._itinerary.stops[number - 1], runner)
                view._measures_unasked &= not view._TRAINS  # it would slow the stops after it
                runner.release()
                self._views[number] = view
            return self._views[number]

    def _finished_stops(self, progress: Progress) -> Iterator[View[Any]]:
        count = len(self._itinerary.stops)
        for number in range(1, count + 1):
            news = f"Preparing {count} stops", (number - 1) / count
            try:
                progress(*news)
                view = self._view_at(number)
                while view.status["state"] == "busy":
                    view._idle.wait(0.2)
                    progress(*news)
                if view.data is None:
                    raise LabError(view.status.get("error") or "It was stopped: press its Reset.")
            except LabError as error:
                raise TourError(f"Stop {number}: {error}") from error
            yield view

    def _answers(self) -> dict[str, Answer]:
        return {
            "html": super()._answers()["html"],
            "stop": lambda number, _: self._view_at(number).model_id,
        }

    def _as_figure(self, kind: str, panel: str | None = None) -> bytes:
        if not self.settings["stop"]:
            return super()._as_figure(kind)
        view = self._view_at(self.settings["stop"])
        view.wait()
        return view._as_figure(kind)

    def _as_html(self, progress: Progress) -> str:
        """What several stops have in common, such as code and plotly, is stored once."""
        libraries: dict[str, bytes] = {}
        names: dict[bytes, str] = {}

        def stored(content: bytes) -> str:
            name = names.setdefault(content, f"part {len(names)}")
            libraries[name] = content
            return name

        for number, view in enumerate(self._finished_stops(progress), 1):
            traits = view._to_hand_on(view._as_it_stands())
            stop = {
                "modules": stored(to_gzipped_json(traits["spec"].pop("modules"), level=6)),
                "libraries": {name: stored(each) for name, each in view._libraries().items()},
                "traits": traits,
            }
            libraries[f"stop {number}"] = to_gzipped_json(stop, level=6)
        views = dict.fromkeys(stop.view for stop in self._itinerary.stops)
        return saved_page(self._as_it_stands(), libraries, also_styled=list(views))
