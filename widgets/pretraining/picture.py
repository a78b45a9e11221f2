"""The data that the front end draws: a run as it is watched, and others from their logs."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from lab.errors import LabError, TextError
from lab.pretraining.kept_runs import About, describe_run, find_run, read_about
from lab.pretraining.probe import Probe, piece
from lab.pretraining.watched import Snapshot, Watched, hidden_word_tests
from lab.progress import Progress, silent
from lab.storage import fingerprint
from lab.text.tokenizer import PieceTokenizer
from lab.training.curves import Curves
from lab.training.events import Evaluated
from lab.training.log import read_events
from lab.weights.runs import EVENTS
from widgets.frame.registry import last_change
from widgets.frame.view import Data

_FATES = {"": " ", "mask": "m", "random": "r", "kept": "k"}


class Painter:
    """It paints all through a run, so what stays the same is worked out once."""

    def __init__(self, watched: Watched) -> None:
        self.watched, run = watched, watched.run
        tokenizer = run.model.tokenizer
        assert isinstance(tokenizer, PieceTokenizer)
        self.about = describe_run(run.made, fingerprint(tokenizer.backend.get_vocab()))
        self._pieces = lru_cache(maxsize=None)(lambda number: piece(tokenizer, number))
        self._batches: WeakKeyDictionary[Snapshot, list[list[str]]] = WeakKeyDictionary()
        text = getattr(run.objective, "stream", None) or run.text.tokens(tokenizer)[0]
        self._facts = {
            "parameters": sum(each.numel() for each in run.objective.parameters()),
            "corpusTokens": len(text),
            "batchRows": run.objective.rows,
            "peakRate": run.settings.rate,
            "sampled": getattr(run.objective, "samples", False),
            "notes": run.notes,
        }

    def paint(self, probe: str, progress: Progress = silent) -> Data:
        watched = self.watched
        snapshots, latest = watched.snapshots, watched.curves.latest
        try:
            probed, problem = self._probe(watched.probes(probe, snapshots, progress)), None
        except TextError as error:  # the run goes on, whatever is typed
            probed, problem = None, str(error)
        return {
            **curves(self.about, watched.curves, watched.hidden),
            **self._facts,
            "steps": watched.steps,
            "speed": latest and round(latest.tokens / max(latest.seconds, 1e-9)),
            "snapshots": [each.step for each in snapshots],
            "batches": [self._batch(each) for each in snapshots],
            "probe": probed,
            "problem": problem,
        }

    def _batch(self, snapshot: Snapshot) -> list[list[str]]:
        """Each row as three texts: tokens and answers, split by tabs, and a letter a fate."""
        if snapshot not in self._batches:
            self._batches[snapshot] = [
                [
                    "\t".join(cell.read for cell in row),
                    "\t".join(cell.answer for cell in row),
                    "".join(_FATES[cell.fate] for cell in row),
                ]
                for row in snapshot.rows
            ]
        return self._batches[snapshot]

    def _probe(self, probes: Sequence[Probe]) -> Data:
        """Each array has the snapshots on its first axis."""

        def stacked(name: str) -> Any:
            return np.stack([getattr(each, name) for each in probes])

        first, guesses, neighbours = probes[0], stacked("guesses"), stacked("neighbours")
        used = np.union1d(guesses, neighbours)
        attention = None if first.attention is None else stacked("attention")
        return {
            **{name: getattr(first, name) for name in ("manner", "tokens", "unknown", "askers")},
            **{name: stacked(name) for name in ("right", "chances", "cosines")},
            "words": [self._pieces(number) for number in used.tolist()],
            "guesses": used.searchsorted(guesses).astype(np.uint16),
            "neighbours": used.searchsorted(neighbours).astype(np.uint16),
            "spells": "characters" in self.watched.run.model.offers,
            "attention": None if attention is None else (255 * attention).round().astype(np.uint8),
        }


def curves(about: About, found: Curves, tests: Sequence[Evaluated]) -> Data:
    held_out = found.held_out()
    tokens = dict(zip(held_out["step"], held_out["tokens"], strict=True))
    tests = [each for each in tests if each.step in tokens]
    hidden = {
        "step": [each.step for each in tests],
        "tokens": [tokens[each.step] for each in tests],
        "loss": [round(each.loss, 4) for each in tests],
    }
    return {
        "about": asdict(about),
        "training": found.training(),
        "heldOut": held_out,
        "hidden": hidden,
        "hiddenCount": tests[0].tokens if tests else 0,
        "frequencies": round(tests[0].parts["frequencies"], 4) if tests else None,
    }


def replayed(name: str) -> Data:
    """A run's curves from its log, or else why there are none: it may have been deleted."""
    try:
        folder = find_run(name)
        return {"name": name, **_replayed(folder, last_change(str(folder)))}
    except LabError as error:
        return {"name": name, "problem": str(error)}


@lru_cache(maxsize=32)
def _replayed(folder: Path, changed: float) -> Data:
    events = read_events(folder / EVENTS)
    return curves(read_about(folder), Curves(events), hidden_word_tests(folder))
