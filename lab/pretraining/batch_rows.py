"""The first rows of a step's batch in words: what the model reads, and what it must guess."""

from functools import partial

from lab.pretraining.probe import piece
from lab.pretraining.recipe import Cell
from lab.pretraining.run import Pretraining


def batch_rows(run: Pretraining, step: int, count: int = 2) -> list[list[Cell]]:
    """Drawn again as the loop draws them, which changes nothing. Steps count from 0."""
    return run.recipe.rows_in_words(run.objective, step, count, partial(piece, run.model.tokenizer))
