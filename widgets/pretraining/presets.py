"""From the view's settings to a new run, and back."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lab.progress import Progress, silent
from widgets.pretraining.settings import PretrainingSettings

if TYPE_CHECKING:
    from lab.pretraining.run import Pretraining

# Where the view's "tiny" departs from the command's, so that a model is seen to learn phrases from
# a small corpus. Above all, rows are shorter, so that attention has fewer tokens to sift.
TINY: dict[str, dict[str, Any]] = {
    "gpt": {"steps": 700, "length": 48, "batch": 8, "dropout": 0.2},
    "bert": {
        "steps": 2500,
        "length": 24,
        "batch": 32,
        "rate": 1e-3,
        "next_sentence": False,
        "primed": True,
        "width": 128,
        "heads": 4,
        "feed_forward": 64,
        "vocabulary": 1200,
    },
    "ulmfit": {"steps": 1000, "layers": 2, "width": 64, "hidden": 64},
    "elmo": {"steps": 1200, "rivals": 0, "width": 48, "cells": 64, "rate": 0.01},
    "word2vec": {"steps": 200, "window": 2},
}
_EVALUATIONS, _MOST_STEPS_BETWEEN = 30, 200


def new_run(
    settings: PretrainingSettings,
    corpus: Any = None,
    out: Path | None = None,
    progress: Progress = silent,
) -> "Pretraining":
    """`corpus` is the object that `settings.corpus` names, where that is no file or data set."""
    from lab.pretraining.run import Pretraining

    source, given = settings.corpus if corpus is None else corpus, arguments(settings)
    return Pretraining(settings.family, source, out=out, progress=progress, **given)


def arguments(settings: PretrainingSettings) -> dict[str, Any]:
    """Those of `lab.pretrain`, but for the family, the corpus and the folder."""
    from lab.pretraining.recipe import find_recipe

    given = dict(TINY[settings.family]) if settings.size == "tiny" else {}
    if settings.family == "bert":
        given["objective"] = settings.objective
        if settings.objective == "masked":
            given |= {"masking": settings.masking, "mask_rate": settings.mask_rate}
    elif settings.family == "word2vec":
        given["architecture"] = settings.architecture
    elif settings.family == "ulmfit":
        given["backward"] = settings.direction == "backward"
    if settings.rate:
        given["rate"] = settings.rate
    usual = find_recipe(settings.family).preset(settings.size).steps
    steps = settings.steps or given.get("steps", usual)
    return given | {
        "size": settings.size,
        "seed": settings.seed,
        "steps": steps,
        "evaluate_every": max(1, min(steps // _EVALUATIONS, _MOST_STEPS_BETWEEN)),
        "held_out_tokens": 5000,
    }


def settings_behind(made: Mapping[str, Any]) -> dict[str, Any]:
    """The view's settings that describe a run, from the part of run.json on how it was made."""
    from lab.pretraining.recipe import find_recipe

    family, size, own = made["family"], made["size"], made["settings"]
    usual = vars(find_recipe(family).preset(size)) | (TINY[family] if size == "tiny" else {})
    shared = ("objective", "masking", "mask_rate", "architecture")
    found = {name: own[name] for name in shared if name in own}
    found |= {name: 0 if own[name] == usual[name] else own[name] for name in ("steps", "rate")}
    if family == "ulmfit":
        found["direction"] = "backward" if own["backward"] else "forward"
    corpus, seed = made["corpus"]["source"], made["plan"]["seed"]
    return found | {"family": family, "size": size, "corpus": corpus, "seed": seed}
