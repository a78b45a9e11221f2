"""The layers that a task adds: from a backbone's states to scores.

states -> the top layer, or the scalar mix -> [static vectors, a BiLSTM] -> pooling -> scores
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from lab.downstream.shape import TaskShape
from lab.models.backbone import Backbone, Batch, Request
from lab.models.scalar_mix import ScalarMix

Tensors = Mapping[str, Tensor]
NEVER = -1e4  # a score that loses every softmax, and that half precision can hold
_FARTHEST = 16  # tokens from a predicate that are told apart


def read_states(backbone: Backbone, shape: TaskShape, tensors: Tensors) -> list[Tensor]:
    """The layers that the head reads, each (row, token, width)."""
    if shape.layers == "none":
        return []
    batch = Batch(tensors["ids"], tensors["real"], tensors["segments"], tensors.get("characters"))
    states: list[Tensor] = backbone(batch, Request(chunk=shape.chunk)).states
    return states if shape.layers == "mix" else [states[-1][..., : shape.width]]


class TaskLstm(nn.Module):
    """ELMo's task model: static word vectors, with the states beside them, under a BiLSTM."""

    def __init__(self, shape: TaskShape) -> None:
        super().__init__()
        self.vectors = nn.Embedding(len(shape.words) + 1, shape.word_width).requires_grad_(False)
        inputs = shape.word_width + shape.width * (shape.layers != "none") + 2
        self.onward, self.backward = (
            nn.LSTM(inputs, shape.lstm_width, batch_first=True) for _ in range(2)
        )
        self.dropout = nn.Dropout(shape.dropout)

    def forward(self, states: Sequence[Tensor], tensors: Tensors) -> Tensor:
        batch = Batch(tensors["ids"], tensors["real"])
        in_pair = (tensors["parts"] == 1).float()
        is_anchor = tensors["anchors"][:, 0] if "anchors" in tensors else 0 * in_pair
        read = self.dropout(torch.cat([self.vectors(tensors["words"]), *states], dim=-1))
        x = torch.cat([read, in_pair[..., None], is_anchor[..., None]], dim=-1).float()
        with torch.autocast(x.device.type, enabled=False):  # most CPUs have no narrower LSTM
            backward = batch.reversed(self.backward(batch.reversed(x))[0])
            return torch.cat([self.onward(x)[0], backward], dim=-1)


class SteadyBatchNorm(nn.BatchNorm1d):
    """A batch of one has no spread, so it is given the running one."""

    def forward(self, input: Tensor) -> Tensor:
        if len(input) > 1:
            return super().forward(input)
        running = self.running_mean, self.running_var
        return functional.batch_norm(input, *running, self.weight, self.bias, eps=self.eps)


class TaskHead(nn.Module):
    def __init__(self, backbone: Backbone, shape: TaskShape) -> None:
        super().__init__()
        self.shape = shape
        # A method, so that BERT's pooler is not counted or saved twice.
        self.pool_first = backbone.pool
        self.reads_backwards = backbone.reads_backwards
        self.mix = ScalarMix(shape.depth, normalise=True) if shape.layers == "mix" else None
        self.lstm = TaskLstm(shape) if shape.lstm_width else None
        width = 2 * shape.lstm_width if self.lstm else shape.width
        self.distances = nn.Embedding(2 * _FARTHEST + 1, width) if shape.kind == "roles" else None
        self.scores = _scoring_layers(width * _vectors_joined(shape), shape)

    def forward(self, states: Sequence[Tensor], tensors: Tensors, unscored: bool = False) -> Tensor:
        """(group, output) for a text, (group, choice) for choices, else (row, token, output).
        For a text or a tagged token, `unscored` gives the vector that would be scored."""
        if self.mix:
            states = [self.mix(states, tensors["real"])]
        x = self.lstm(states, tensors) if self.lstm else states[0]
        kind, members = self.shape.kind, tensors["members"]
        if unscored:
            return self._pooled(x, tensors)[members].sum(dim=1) if self.shape.is_pooled else x
        if kind in ("tagging", "roles"):
            scores: Tensor = self.scores(self._with_predicate(x, tensors) if kind == "roles" else x)
        elif kind == "questions":
            scores = self.scores(x).masked_fill(~self._may_answer(tensors)[..., None], NEVER)
        elif kind == "coreference":
            pronoun, a, b = _means(tensors["anchors"], x).unbind(dim=1)
            scores = self.scores(torch.cat([pronoun, a, b, pronoun * a, pronoun * b], dim=-1))
        elif kind == "choice":
            scores = self.scores(self._pooled(x, tensors))[members, 0]
            scores = scores.masked_fill(members < 0, NEVER)
        else:  # for similarity, GPT adds the vectors of the two orders
            scores = self.scores(self._pooled(x, tensors)[members].sum(dim=1))
        return scores.float()

    def _pooled(self, x: Tensor, tensors: Tensors) -> Tensor:
        """From (row, token, width) to one vector for each row."""
        pooling, real = self.shape.pooling, tensors["real"]
        if pooling == "first":
            return self.pool_first(x)
        if pooling == "mean":
            parts = torch.stack([tensors["parts"] == 0, tensors["parts"] == 1], dim=1)
            u, v = _means(parts, x).unbind(dim=1)
            return torch.cat([u, v, (u - v).abs(), u * v], -1) if self.shape.reads_two_texts else u
        rows = torch.arange(len(x), device=x.device)
        last = x[:, 0] if self.reads_backwards else x[rows, tensors["lengths"] - 1]
        if pooling == "last":
            return last
        greatest = x.masked_fill(~real[..., None], NEVER).amax(dim=1)
        return torch.cat([last, greatest, _means(real[:, None], x)[:, 0]], dim=-1)

    def _with_predicate(self, x: Tensor, tensors: Tensors) -> Tensor:
        assert self.distances is not None
        predicate = _means(tensors["anchors"], x).expand_as(x)
        away = torch.arange(x.shape[1], device=x.device) - tensors["anchors"].argmax(dim=-1)
        distances = self.distances(away.clamp(-_FARTHEST, _FARTHEST) + _FARTHEST)
        return torch.cat([x, predicate, x * predicate, distances], dim=-1)

    def _may_answer(self, tensors: Tensors) -> Tensor:
        parts, lengths = tensors["parts"], tensors["lengths"][:, None]
        places = torch.arange(parts.shape[1], device=parts.device)
        return (parts == 1) | (places == self.shape.no_answer % lengths)


def _means(chosen: Tensor, x: Tensor) -> Tensor:
    """(row, set, width): the mean state of each set of tokens in `chosen` (row, set, token)."""
    weights = chosen.to(x.dtype)
    return weights / weights.sum(dim=-1, keepdim=True).clamp(min=1) @ x


def _vectors_joined(shape: TaskShape) -> int:
    by_kind = {"tagging": 1, "questions": 1, "roles": 4, "coreference": 5}
    by_pooling = {"concat": 3, "mean": 4 if shape.reads_two_texts else 1}
    return by_kind.get(shape.kind, by_pooling.get(shape.pooling, 1))


def _scoring_layers(inputs: int, shape: TaskShape) -> nn.Sequential:
    """ULMFiT has two blocks of batch norm, dropout and a linear map. GPT and BERT have one map."""

    def block(inputs: int, outputs: int, dropout: float) -> list[nn.Module]:
        norm = [SteadyBatchNorm(inputs)] if shape.batch_norm else []
        return [*norm, nn.Dropout(dropout), nn.Linear(inputs, outputs)]

    if not shape.hidden:
        return nn.Sequential(*block(inputs, shape.outputs, shape.dropout))
    return nn.Sequential(
        *block(inputs, shape.hidden, shape.dropout),
        nn.ReLU() if shape.activation == "relu" else nn.Tanh(),
        *block(shape.hidden, shape.outputs, min(0.1, shape.dropout)),
    )
