"""`lab.finetune`: from a pretrained model and labelled data to a model that predicts."""

import os
from collections.abc import Callable, Iterator
from typing import Any

from lab.data.fetching.sources import Source
from lab.finetuning.run import Finetuning
from lab.model import Model
from lab.progress import progress_bar, silent
from lab.training.events import Event
from lab.training.watching import follow, speaks


def finetune(
    model: Model | str | os.PathLike[str],
    data: Source | None = None,
    *,
    strategy: str | None = None,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    quiet: bool = False,
    **settings: Any,
) -> Model:
    """Teach a copy of `model` the task of `data`, which is anything that `read_examples` takes.

    `strategy` says what learns, besides the new layers that the task needs:

    - "full" (the default): every weight.
    - "frozen": none of the pretrained weights, which only supply features.
    - "lora": a change of low rank to a few matrices, which is merged into them at the end. Its
      settings are `rank` (8), `alpha` (16) and `targets`, the names of the matrices.
    - "ulmfit": every weight, with ULMFiT's language model, rates and gradual unfreezing.
    - "scratch": every weight, from random values.

    The run is saved in the folder `out`, if one is given; `resume` goes on from the last
    checkpoint there. The result is a `Model` that can `predict`.

    Further keywords are settings, such as `epochs` or `rate`, and the options `steps`, `held_out`,
    `unlabelled`, `overwrite`, `device`, `precision`, `accumulate`, `compile`, `evaluate_every`,
    `report_every`, `save_every` and `tensorboard`.

    `schedule` may be your own function `share(step, steps)`, and `attention` or `block` a class of
    your own, as for `lab.load`. The run stores their names, so to resume it you pass them again.

    >>> lab.finetune("bert-mini", "demo-question-types").predict(["Who wrote Emma?"])
    """
    with progress_bar() as bar:
        run = Finetuning(
            model,
            data,
            strategy=strategy,
            seed=seed,
            out=out,
            resume=resume,
            progress=bar if speaks(quiet) else silent,
            **settings,
        )

        def events(stop: Callable[[], bool]) -> Iterator[Event]:
            for event in run.events(stop):
                bar("", None)  # after a language model, the run reports on its work again
                yield event

        follow(events, quiet)
    return run.model
