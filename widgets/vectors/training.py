"""A whole small run, packed for the browser to replay: the first tables and every step's update."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lab.pretraining.word2vec_steps import Training, train_in_steps
from lab.progress import Progress
from lab.storage import fingerprint
from widgets.frame.view import Data
from widgets.vectors.groups import clearest_plane, company_groups, words_at_home
from widgets.vectors.presets import TEXT
from widgets.vectors.settings import VectorsSettings

_COLOURS = 7
_LOSS_POINTS = 100


def training_options(settings: VectorsSettings) -> dict[str, Any]:
    names = ["text", "architecture", "window", "width", "rate", "seed"]
    negatives = settings.negatives if settings.loss == "sampled" else 0
    return {"negatives": negatives, **{name: getattr(settings, name) for name in names}}


def training_screen(options: dict[str, Any], progress: Progress) -> Data:
    training = train_in_steps(**options, progress=progress)
    steps, groups = training.steps, company_groups(training)[:_COLOURS]
    progress("Following the groups", None)
    given = np.full((len(steps), max(len(step.given) for step in steps)), -1, np.int8)
    for row, step in zip(given, steps, strict=True):
        row[: len(step.given)] = step.given
    places = [(place.sentence, place.centre, place.target) for place in training.places]
    inputs, outputs = training.tables()
    # The map's axes are those of the end, so that only learning shows as motion.
    axes = clearest_plane(inputs / np.linalg.norm(inputs, axis=1, keepdims=True))
    return {
        "key": fingerprint(options),
        "built_in": options["text"] == TEXT,
        "cbow": options["architecture"] == "cbow",
        "sampled": options["negatives"] > 0,
        "window": options["window"],
        "words": training.words,
        "sentences": training.sentences,
        "steps_a_pass": training.steps_a_pass,
        "start": np.stack(training.start),
        "largest": float(np.quantile(np.abs([inputs, outputs]), 0.95)),
        "axes": axes,
        "groups": groups,
        "at_home": words_at_home(training, groups).astype(np.uint8),
        "places": np.array(places, np.uint16),
        "given": given,
        "candidates": np.array([step.candidates for step in steps], np.uint8),
        "curve": _loss_curve(training),
        **{
            name: _in_two_bytes([getattr(step, name) for step in steps])
            for name in ["hidden", "scores", "errors", "input_change", "rate", "loss"]
        },
    }


def _loss_curve(training: Training) -> list[tuple[int, float]]:
    """Steps, each with the mean loss of the pass's worth of steps around it."""
    losses = np.array([step.loss for step in training.steps])
    reach = min(training.steps_a_pass, len(losses) // 10) // 2
    steps = np.unique(np.linspace(0, len(losses) - 1, _LOSS_POINTS).astype(int)).tolist()
    return [(at, round(losses[max(0, at - reach) : at + reach + 1].mean(), 3)) for at in steps]


def _in_two_bytes(numbers: ArrayLike) -> Data:
    """Half the size of float32, and still far finer than the two decimals that are shown."""
    values = np.asarray(numbers)
    unit = float(np.abs(values).max()) / 32767 or 1.0
    return {"unit": unit, "counts": np.round(values / unit).astype(np.int16)}
