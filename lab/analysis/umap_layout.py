"""UMAP layouts, layer by layer.

UMAP compiles on first use and holds Python's interpreter lock meanwhile, so it runs in a process of
its own. loky starts that process, as it needs no main guard in a script.
"""

import contextlib
import hashlib
import os
import signal
import threading
import warnings
from concurrent.futures import BrokenExecutor, Executor, Future, wait

import numpy as np
from numpy.typing import NDArray

from lab.analysis.cache import Work, run_once
from lab.analysis.late_compiling import compiling_late
from lab.analysis.projection import SAME_POINT, NeighbourMap, pca_map, spread, turn_towards
from lab.errors import LabError
from lab.progress import Progress, silent
from lab.trace import Floats

FEWEST_POINTS = 8  # with fewer there are no neighbourhoods to keep
_workers: list[Executor] = []  # the last one is in use: it stays, so that UMAP compiles once


def umap_map(units: Floats, progress: Progress = silent, *, private: bool = True) -> NeighbourMap:
    """Lay out (layer, item, width) in the worker process. The result is cached on disk."""

    def wait_for_worker() -> Work:
        # loky replaces a worker that grows much after its first job, so that job must load UMAP.
        if all(len(_different(layer)[0]) < FEWEST_POINTS for layer in units[::-1]):
            return {"points": pca_map(units).points}
        job, is_done = _send(units), False
        while not is_done:
            yield None  # the caller may stop waiting here
            is_done = bool(wait([job], timeout=0.02).done)
        if error := job.exception():
            raise LabError(
                "UMAP stopped before it had finished: choose PCA, or try again."
            ) from error
        return {"points": job.result()}

    key = ["umap", units.shape, hashlib.sha256(units.tobytes()).hexdigest()]
    doing = "Laying out UMAP, which compiles on first use"
    stored = run_once(key, wait_for_worker, doing, progress, private=private)
    return NeighbourMap(stored["points"], units)


def _send(units: Floats) -> Future[Floats]:
    if _workers:
        with contextlib.suppress(BrokenExecutor):  # its process has been killed: start another
            return _workers[-1].submit(layouts, units)
    from joblib.externals.loky import ProcessPoolExecutor

    safe = {"PYTHONSAFEPATH": "1"}  # a user's random.py in the current folder is not run
    _workers.append(ProcessPoolExecutor(1, initializer=_follow, initargs=[os.getpid()], env=safe))
    job = _workers[-1].submit(layouts, units)
    # loky would wait at exit for a job that nobody wants. Unlike atexit, this hook comes first.
    threading._register_atexit(_workers[-1].shutdown, kill_workers=True)  # type: ignore[attr-defined]
    return job


def _follow(parent: int) -> None:
    """In the worker: outlive an interrupt of the kernel, and end when the kernel is killed."""
    import psutil

    def end_with_parent() -> None:
        try:
            psutil.Process(parent).wait()
        finally:
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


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


def _different(units: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """One of each set of identical vectors, which UMAP would set apart; each point's place among
    those; and the distances between them."""
    exact = units.astype(np.float64)
    squares = (exact**2).sum(axis=1)
    distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * exact @ exact.T, 0))
    kept, places = np.unique((distances < SAME_POINT).argmax(axis=1), return_inverse=True)
    return kept, places, distances[np.ix_(kept, kept)]


def _layout(units: Floats, start: Floats, gently: bool) -> Floats | None:
    """One layer, or None where it has too few different points, so that PCA's map stays."""
    kept, places, distances = _different(units)
    if len(kept) < FEWEST_POINTS:
        return None
    with compiling_late():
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
        flat: Floats = reducer.fit_transform(distances)
    return flat[places]


def _squared_up(points: Floats) -> Floats:
    """Turned to be as wide as it is tall: UMAP stretches each axis of a start to the same range."""
    angles = np.linspace(0, np.pi / 2, 180)
    plane = (points[:, 0] + 1j * points[:, 1]) * np.exp(1j * angles)[:, None]  # (angle, point)
    best = plane[np.abs(np.ptp(plane.real, axis=1) - np.ptp(plane.imag, axis=1)).argmin()]
    return np.stack([best.real, best.imag], axis=1).astype(np.float32)
