"""A frozen backbone's states, worked out once and kept in memory in half precision."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from lab.downstream.answers import head_of, like_lengths
from lab.downstream.head import read_states
from lab.downstream.rows import Row, as_tensors
from lab.finetuning.encoding import Encoded
from lab.model import Model
from lab.progress import Progress
from lab.training.hardware import moved

MOST_BYTES = 2 * 2**30


def bytes_needed(model: Model, examples: Sequence[Encoded]) -> int:
    shape = head_of(model).shape
    layers = {"mix": shape.depth, "top": 1, "none": 0}[shape.layers]
    return 2 * layers * shape.width * sum(example.tokens for example in examples)


class Features:
    @torch.no_grad()
    def __init__(self, model: Model, examples: Sequence[Encoded], progress: Progress) -> None:
        shape, pad = head_of(model).shape, model.tokenizer.roles.get("pad", 0)
        alone = [[row] for example in examples for row in example.rows]
        self._states: dict[int, Tensor] = {}  # by the row's identity: (token, layer, width)
        for numbers in like_lengths(alone):
            progress("Reading the examples once", len(self._states) / len(alone))
            tensors = moved(as_tensors([alone[number] for number in numbers], pad), model.device)
            states = torch.stack(read_states(model.backbone, shape, tensors), dim=2).cpu()
            for number, own in zip(numbers, states, strict=True):
                [row] = alone[number]
                self._states[id(row)] = own[: len(row)].bfloat16()  # fp16 is too small for some

    def of(self, rows: Sequence[Row]) -> Tensor:
        """(row, token, layer, width)"""
        return pad_sequence([self._states[id(row)] for row in rows], batch_first=True)
