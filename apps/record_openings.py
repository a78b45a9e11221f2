"""Record the pictures that are shown while a model loads or is absent: `make openings`.

They are each app's opening, each stop of the shipped tours, and the choices that a lecturer with no
model is likeliest to make.
"""

import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, get_args

import numpy as np

from apps.catalogue import APPS
from lab.data.gallery import gallery_words
from lab.progress import progress_bar
from lab.weights.released import download
from widgets.frame import openings
from widgets.frame.packing import shortened, with_each
from widgets.frame.registry import OPENED_ON
from widgets.frame.runners import ManualRunner
from widgets.frame.tour_file import Stop, read_tour, settings_of
from widgets.frame.tour_library import SHIPPED, tours_in
from widgets.masking.settings import Tab as MaskingTab
from widgets.prompting.presets import PROMPTS, SENTENCES
from widgets.tour.stops import open_stop

_SHORTENED = ("polysemy", "attention")  # their arrays are only drawn, and take the most room


def wanted() -> Iterator[Stop]:
    """Those with the same picture are recorded together."""
    yield from (Stop(name, "", {}) for name in APPS)
    yield from (Stop("polysemy", "", {"word": word}) for word in gallery_words())
    yield from (Stop("masking", "", {"tab": tab}) for tab in get_args(MaskingTab))
    for sentence, prompt in product(SENTENCES.values(), PROMPTS.values()):
        yield Stop("prompting", "", sentence | prompt)
    yield Stop("prompting", "", {"model": "gpt-mini", "compare": ""})  # for its few-shot curve
    for file in tours_in(SHIPPED).values():
        yield from read_tour(file).stops


def file_of(stop: Stop) -> Path:
    return openings.file_of(stop.view, settings_of(stop.view).updated(stop.settings))


def record(stops: list[Stop]) -> Path:
    name = stops[0].view
    usual = settings_of(name).to_json()  # with the usual models, whatever others are at hand
    view = open_stop(Stop(name, "", usual | dict(stops[0].settings)), runner := ManualRunner())
    runner.run()
    details: dict[str, Any] = {}
    for stop in stops:
        view.update(**usual | dict(stop.settings))
        details |= view._details_to_record()
    stored = [view.data, details]
    if name in _SHORTENED:
        stored = with_each(np.ndarray, lambda a: shortened(a) if a.dtype.kind == "f" else a, stored)
    return openings.record(name, view._drawn, *stored)


def main(names: list[str]) -> None:
    with progress_bar() as progress:
        for model in OPENED_ON:
            download(model, progress)
    pictures: dict[Path, list[Stop]] = {}
    for stop in wanted():
        pictures.setdefault(file_of(stop), []).append(stop)
    for outdated in set(openings.FOLDER.iterdir()) - pictures.keys():
        outdated.unlink()
    for stops in pictures.values():
        if stops[0].view in names:
            print(record(stops), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(APPS))
