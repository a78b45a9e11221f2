"""The runs that the view ships: the example that it opens on, and the comparisons.

`python -m widgets.pretraining.recorded [example|comparisons]` trains them with the view's own
presets, and prints the table of docs/pretraining-app.md. No weights or public text are kept.
"""

import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from widgets.frame.packing import from_gzipped_json, to_gzipped_json
from widgets.pretraining.presets import new_run
from widgets.pretraining.settings import PROBE, PretrainingSettings

if TYPE_CHECKING:
    from widgets.pretraining.picture import Painter

FORMAT_VERSION = 1
COMMAND = "python -m widgets.pretraining.recorded"
COMPARED = {"family": "bert", "corpus": "movie-reviews"}
COMPARISONS: dict[str, dict[str, Any]] = {
    "masked": {},
    "left-to-right": {"objective": "left-to-right"},
    "leaking": {"objective": "leaking"},
    "masked-40": {"mask_rate": 0.4},
    "masked-80": {"mask_rate": 0.8},
}


@cache
def recorded(part: str) -> dict[str, Any]:
    """`part` is "example" or "comparisons"."""
    stored: dict[str, Any] = from_gzipped_json(_file(part).read_bytes())
    return stored


def _file(part: str) -> Path:
    return Path(__file__).with_name(f"{part}.json.gz")


def _trained(changes: dict[str, Any]) -> "Painter":
    from lab.pretraining.watched import Watched
    from lab.training.watching import show
    from widgets.pretraining.picture import Painter

    watched = Watched(new_run(PretrainingSettings().updated(changes)), hidden_words=2000)
    show(watched.events())
    return Painter(watched)


def _example() -> dict[str, Any]:
    painter = _trained({})
    return {"run": painter.paint(PROBE), "offers": sorted(painter.watched.run.model.offers)}


def _compared(name: str) -> dict[str, Any]:
    import torch

    from widgets.pretraining.picture import curves

    torch.set_num_threads(1)  # so small a model gains more from a process for each run
    painter = _trained(COMPARED | COMPARISONS[name])
    return curves(painter.about, painter.watched.curves, painter.watched.hidden)


def _comparisons() -> dict[str, Any]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    from lab.data.fetching.catalogue import listing

    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        runs = dict(zip(COMPARISONS, pool.map(_compared, COMPARISONS), strict=True))
    print("| Objective | Own held-out loss | Hidden-word loss |\n|---|---|---|")
    for run in runs.values():
        own, hidden = run["heldOut"]["loss"][-1], run["hidden"]["loss"][-1]
        print(f"| {run['about']['task']} | {own:.2f} | {hidden:.2f} |")
    print(f"| token frequencies alone | | {run['frequencies']:.2f} |")
    credit = next(each["credit"] for each in listing() if each["name"] == COMPARED["corpus"])
    return {"runs": runs, "credit": credit}


if __name__ == "__main__":
    makers = {"example": _example, "comparisons": _comparisons}
    for wanted in sys.argv[1:] or makers:
        made = {"version": FORMAT_VERSION, "command": COMMAND, **makers[wanted]()}
        _file(wanted).write_bytes(to_gzipped_json(made))
