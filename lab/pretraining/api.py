"""`lab.pretrain`: from a corpus to a trained model, for any of the five families."""

import os
from typing import Any

from lab.data.fetching.sources import Source
from lab.model import Model
from lab.pretraining.run import Pretraining
from lab.progress import progress_bar, silent
from lab.training.watching import follow, speaks


def pretrain(
    family: str,
    corpus: Source | None = None,
    *,
    size: str | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    start_from: Model | str | os.PathLike[str] | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Model:
    """Train "word2vec", "elmo", "ulmfit", "gpt" or "bert" on a corpus, tokenizer included.

    `size` is "tiny" (the default), "mini", "base" or "large". The run lasts `steps`, or `minutes`,
    or the size's own number of steps. It is saved in the folder `out`, if one is given; `resume`
    goes on from the last checkpoint there. `start_from` goes on training a copy of any model.

    Further keywords are the family's settings, such as `layers` or `rate`, and the options
    `overwrite`, `held_out`, `device`, `precision`, `accumulate`, `compile`, `evaluate_every`,
    `held_out_tokens`, `report_every`, `save_every` and `tensorboard`.

    Your own code goes in as `schedule=share`, for BERT as `masking=choose`, and for GPT and BERT as
    `attention=MyAttention` or `block=MyBlock`. The run stores their names, so to resume it you pass
    them again.

    >>> model = lab.pretrain("bert", "demo-corpus", steps=200, masking="span")
    """
    with progress_bar() as bar:
        run = Pretraining(
            family,
            corpus,
            size=size,
            steps=steps,
            minutes=minutes,
            seed=seed,
            out=out,
            resume=resume,
            start_from=start_from,
            progress=bar if speaks(quiet) else silent,
            **settings,
        )
    follow(run.events, quiet)
    return run.model
