"""word2vec (Mikolov et al. 2013): one vector for each word, trained to predict the words nearby.

There are two tables and no biases. The input table is the model. The output table scores each
word as a neighbour, and serves only in training. lab/pretraining/word2vec.py has the losses.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from lab.models.backbone import Backbone
from lab.models.static import Static

OUTPUT = "neighbours"  # the name of the head that holds the output table


@dataclass(frozen=True)
class Word2VecShape:
    vocabulary: int
    width: int


class Word2Vec(Static):
    """The input table: a word's state is its row, whatever stands around it."""

    def __init__(self, settings: Word2VecShape) -> None:
        bound = 0.5 / settings.width
        super().__init__(torch.empty(settings.vocabulary, settings.width).uniform_(-bound, bound))
        self.settings = settings


class OutputTable(nn.Module):
    """From a state to a score for each word as its neighbour."""

    def __init__(self, settings: Word2VecShape) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.zeros(settings.vocabulary, settings.width))

    def forward(self, states: Tensor) -> Tensor:
        return states @ self.table.T


def build(
    settings: dict[str, Any], heads: Collection[str]
) -> tuple[Backbone, dict[str, nn.Module]]:
    shape = Word2VecShape(**settings)
    return Word2Vec(shape), {OUTPUT: OutputTable(shape)} if OUTPUT in heads else {}
