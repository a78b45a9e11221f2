"""UMAP layouts, layer by layer.

UMAP compiles for up to two minutes on first use and holds Python's interpreter lock meanwhile, so
it runs in a process of its own: this module, started with `-m`.
"""

import atexit
import hashlib
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

from lab.analysis.cache import Work, cached_arrays
from lab.analysis.projection import SAME_POINT, NeighbourMap, pca_map, spread, turn_towards
from lab.errors import LabError
from lab.progress import Progress, silent
from lab.trace import Floats

FEWEST_POINTS = 8  # with fewer there are no neighbourhoods to keep
_workers: list[subprocess.Popen[str]] = []


def umap_map(units: Floats, progress: Progress = silent, *, private: bool = True) -> NeighbourMap:
    """Lay out (layer, item, width) in the worker process. The result is cached on disk."""

    def wait_for_worker() -> Work:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            np.save(Path(folder, "units.npy"), units)
            worker = _send(folder)
            while not Path(folder, "points.npy").exists():
                if worker.poll() is not None:
                    raise LabError("UMAP stopped before it had finished: choose PCA, or try again.")
                time.sleep(0.02)
                yield None
            return {"points": np.load(Path(folder, "points.npy"))}

    key = ["umap", units.shape, hashlib.sha256(units.tobytes()).hexdigest()]
    doing = "Laying out UMAP, which compiles on first use"
    stored = cached_arrays(key, wait_for_worker, doing, progress, private=private)
    return NeighbourMap(stored["points"], units)


def _send(folder: str) -> subprocess.Popen[str]:
    if not _workers or _workers[-1].poll() is not None:
        command = [sys.executable, "-X", "utf8", "-P", "-m", __name__]
        _workers.append(subprocess.Popen(command, stdin=subprocess.PIPE, encoding="utf-8"))
        atexit.register(_workers[-1].kill)
    print(folder, file=_workers[-1].stdin, flush=True)
    return _workers[-1]


def layouts(units: Floats) -> Floats:
    """(layer, item, 2). Each layer starts from the one above, so points move little by chance."""
    points = pca_map(units).points
    above = None
    for layer in reversed(range(len(units))):
        target = points[layer] if above is None else above
        flat = _layout(units[layer], target, gently=above is not None)
        if flat is not None:
            flat -= flat.mean(axis=0)
            flat *= spread(units[layer]) / spread(flat)
            points[layer] = above = flat @ turn_towards(flat, target)
    return points


def _layout(units: Floats, start: Floats, gently: bool) -> Floats | None:
    """One layer, or None where it has too few different points, so that PCA's map stays."""
    exact = units.astype(np.float64)
    squares = (exact**2).sum(axis=1)
    distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * exact @ exact.T, 0))
    # UMAP would set identical vectors apart, so it sees one of each.
    kept, places = np.unique((distances < SAME_POINT).argmax(axis=1), return_inverse=True)
    if len(kept) < FEWEST_POINTS:
        return None
    from umap.umap_ import UMAP

    reducer = UMAP(
        n_neighbors=min(15, len(kept) - 1),
        min_dist=0.5,
        metric="precomputed",
        init=_squared_up(start[kept]) + np.random.default_rng(0).normal(0, 1e-4, (len(kept), 2)),
        n_epochs=100 if gently else 300,
        learning_rate=0.08 if gently else 1.0,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore"):
        flat: Floats = reducer.fit_transform(distances[np.ix_(kept, kept)])
    return flat[places]


def _squared_up(points: Floats) -> Floats:
    """Turned to be as wide as it is tall: UMAP stretches each axis of a start to the same range."""
    angles = np.linspace(0, np.pi / 2, 180)
    plane = (points[:, 0] + 1j * points[:, 1]) * np.exp(1j * angles)[:, None]  # (angle, point)
    best = plane[np.abs(np.ptp(plane.real, axis=1) - np.ptp(plane.imag, axis=1)).argmin()]
    return np.stack([best.real, best.imag], axis=1).astype(np.float32)


def _serve() -> None:
    for line in sys.stdin:
        folder = Path(line.rstrip("\n"))
        try:
            np.save(folder / "draft.npy", layouts(np.load(folder / "units.npy")))
            (folder / "draft.npy").replace(folder / "points.npy")
        except FileNotFoundError:
            continue  # nobody is waiting for this one any more


if __name__ == "__main__":
    _serve()
