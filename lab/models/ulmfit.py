"""ULMFiT's language model (Howard and Ruder 2018): the AWD-LSTM of Merity et al.

An embedding and three plain LSTMs that read in one direction. What makes it work is how it is
held back from memorising: five dropouts, two penalties on its activations, and a decoder that is
the embedding itself. The paper's "bidirectional" model is two of these, trained apart.

The middle layers are wider than the first and the last. A reading has one width, so it pads the
narrow ones with zeros, which changes no length, distance or cosine.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from lab.models.backbone import STATES_ONLY, Backbone, Batch, Reading, Request
from lab.models.fast.lstm import library_lstm
from lab.models.lstm import LstmWeights, State, Step, lstm_steps


@dataclass(frozen=True)
class UlmfitSettings:
    """The paper's shape, with the dropouts of its pretraining script."""

    vocabulary: int = 60_000
    width: int = 400  # of the embedding, and so of the top layer
    hidden: int = 1150  # of the layers between
    layers: int = 3
    backward: bool = False
    gates: bool = True  # without them, plain RNNs take the place of the LSTMs
    decoder_bias: bool = False  # fastai's later models have one
    embedding_dropout: float = 0.01
    input_dropout: float = 0.125
    weight_dropout: float = 0.1
    hidden_dropout: float = 0.075
    output_dropout: float = 0.05


@dataclass
class Memory:
    """Each layer's state after the tokens read so far. Empty, it stands for zeros."""

    states: list[State] = field(default_factory=list)

    def keep_rows(self, rows: Tensor) -> None:
        self.states = [(output[rows], cell[rows]) for output, cell in self.states]


class _Dropout(nn.Module):
    """The three kinds below differ in what shares one coin toss. Each scales up what it keeps,
    so that the mean is unchanged, and does nothing outside training."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def dropped(self, x: Tensor, tosses: tuple[int, ...], rows: Tensor | None = None) -> Tensor:
        """`x` times a mask of the shape `tosses`, or times these `rows` of such a mask."""
        if not self.training or self.rate == 0:
            return x
        mask = x.new_empty(tosses).bernoulli_(1 - self.rate).div_(1 - self.rate)
        return x * (mask if rows is None else mask[rows])

    def extra_repr(self) -> str:
        return f"rate={self.rate}"


class EmbeddingDropout(_Dropout):
    """One toss for each word of the vocabulary: a dropped word is gone wherever it occurs."""

    def forward(self, table: nn.Embedding, ids: Tensor) -> Tensor:
        # The same as masking the table's rows, without touching those that the batch lacks.
        return self.dropped(table(ids), (table.num_embeddings, 1), rows=ids)


class LockedDropout(_Dropout):
    """One toss for each text and feature: a dropped feature stays away from start to end.

    It serves three times: on the LSTMs' input, between them, and on their output.
    """

    def forward(self, x: Tensor) -> Tensor:
        batch, _, width = x.shape
        return self.dropped(x, (batch, 1, width))


class WeightDropout(_Dropout):
    """One toss for each weight of a matrix (DropConnect), for all texts and time steps at once."""

    def forward(self, weight: Tensor) -> Tensor:
        return self.dropped(weight, weight.shape)


class WeightDroppedLstm(nn.Module):
    """The LSTM of `lstm.py`. Dropout falls on the matrix that h is multiplied by, and not on h,
    so the loop over time can still be the library's."""

    def __init__(self, inputs: int, width: int, weight_dropout: float) -> None:
        super().__init__()
        self.width = width
        self.input_weight = nn.Parameter(torch.empty(4 * width, inputs))
        self.hidden_weight = nn.Parameter(torch.empty(4 * width, width))
        self.input_bias = nn.Parameter(torch.empty(4 * width))  # the library adds the two
        self.hidden_bias = nn.Parameter(torch.empty(4 * width))
        self.weight_dropout = WeightDropout(weight_dropout)
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -(width**-0.5), width**-0.5)

    def steps(self, x: Tensor, state: State | None = None) -> Step:
        """The gates, cells and outputs for `x` (batch, token, inputs)."""
        return lstm_steps(x, state or self._zeros(x), self.weights())

    def weights(self) -> LstmWeights:
        def reordered(weight: Tensor) -> Tensor:
            i, f, g, o = weight.chunk(4)  # as the library and the released weights have them
            return torch.cat([i, f, o, g])

        return LstmWeights(
            input=reordered(self.input_weight).T,
            hidden=reordered(self.weight_dropout(self.hidden_weight)).T,
            bias=reordered(self.input_bias + self.hidden_bias),
        )

    def forward(self, x: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        """`steps(x, state).h` and the last state, by a faster route."""
        dropped = self.weight_dropout(self.hidden_weight)
        weights = [self.input_weight, dropped, self.input_bias, self.hidden_bias]
        return library_lstm(x, state or self._zeros(x), weights)

    def _zeros(self, x: Tensor) -> State:
        return x.new_zeros(len(x), self.width), x.new_zeros(len(x), self.width)


class Ulmfit(Backbone):
    context = None

    def __init__(self, settings: UlmfitSettings) -> None:
        super().__init__()
        self.settings, self.layers = settings, settings.layers
        self.reads_backwards, self.top_width = settings.backward, settings.width
        self.offers = frozenset({"context", "chunks"})
        if not settings.backward:
            self.offers |= {"causal", "cache"}
        self.widths = [settings.width, *[settings.hidden] * (settings.layers - 1), settings.width]
        self.tokens = nn.Embedding(settings.vocabulary, settings.width)
        bound = 2 / settings.width**0.5  # the authors' 0.1, at their width
        nn.init.uniform_(self.tokens.weight, -bound, bound)
        layer = WeightDroppedLstm if settings.gates else PlainRnn
        self.lstms = nn.ModuleList(
            layer(inputs, width, settings.weight_dropout) for inputs, width in pairwise(self.widths)
        )
        self.embedding_dropout = EmbeddingDropout(settings.embedding_dropout)
        self.input_dropout = LockedDropout(settings.input_dropout)
        self.hidden_dropout = LockedDropout(settings.hidden_dropout)

    def run(self, ids: Tensor, memory: Memory) -> list[Tensor]:
        """Read (batch, token) in the order given, going on from `memory` and updating it.

        Gives the embeddings and each LSTM's outputs, each at its own width. No gradient flows
        back into the memory: that is what cuts backpropagation through time into chunks.
        """
        layers = [self.embedding_dropout(self.tokens, ids)]  # (batch, token, width)
        states = []
        for depth, lstm in enumerate(self.lstms):
            dropout = self.hidden_dropout if depth else self.input_dropout
            before = memory.states[depth] if memory.states else None
            outputs, (output, cell) = lstm(dropout(layers[-1]), before)
            layers.append(outputs)
            states.append((output.detach(), cell.detach()))
        memory.states = states
        return layers

    def forward(self, batch: Batch, request: Request = STATES_ONLY) -> Reading:
        ids = batch.reversed(batch.ids) if self.reads_backwards else batch.ids
        memory = request.cache if isinstance(request.cache, Memory) else Memory()
        chunks = [self.run(chunk, memory) for chunk in ids.split(request.chunk or ids.shape[1], 1)]
        layers = [torch.cat(layer, dim=1) for layer in zip(*chunks, strict=True)]
        if self.reads_backwards:
            layers = [batch.reversed(layer) for layer in layers]  # back into the text's order
        return Reading(states=[self._widened(layer) for layer in layers])

    def _widened(self, x: Tensor) -> Tensor:
        return functional.pad(x, (0, max(self.widths) - x.shape[-1]))

    def new_cache(self) -> Memory:
        return Memory()

    def embedding_table(self) -> Tensor:
        return self._widened(self.tokens.weight)

    def layer_groups(self) -> list[list[nn.Parameter]]:
        return self.grouped(self.tokens, *self.lstms)


class TiedDecoder(nn.Module):
    """From a top state to a score for each word: its dot product with that word's embedding."""

    def __init__(self, ulmfit: Ulmfit) -> None:
        super().__init__()
        settings = ulmfit.settings
        self.tied = [ulmfit.tokens]  # in a list, so the table is not counted or saved twice
        self.bias = (
            nn.Parameter(torch.zeros(settings.vocabulary)) if settings.decoder_bias else None
        )
        self.output_dropout = LockedDropout(settings.output_dropout)

    @property
    def weight(self) -> Tensor:
        return self.tied[0].weight

    def forward(self, states: Tensor) -> Tensor:
        """Training applies `output_dropout` first, since a penalty needs its result too."""
        return functional.linear(states[..., : self.weight.shape[1]], self.weight, self.bias)


class PlainRnn(nn.Module):
    """The network that the LSTM replaced (Elman 1990), for comparison: h = tanh(W x + U h + b).

    It has no gates and no cell, so every word rewrites the whole state. As it stands in for the
    LSTM, its state is a pair too, with h in both places.
    """

    def __init__(self, inputs: int, width: int, weight_dropout: float) -> None:
        super().__init__()
        self.width = width
        self.input = nn.Linear(inputs, width)  # W and b
        self.hidden_weight = nn.Parameter(torch.empty(width, width))  # U
        self.weight_dropout = WeightDropout(weight_dropout)
        nn.init.uniform_(self.hidden_weight, -(width**-0.5), width**-0.5)

    def forward(self, x: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        h = state[0] if state else x.new_zeros(len(x), self.width)
        dropped, outputs = self.weight_dropout(self.hidden_weight), []
        for from_input in self.input(x).unbind(1):
            h = torch.addmm(from_input, h, dropped.T).tanh()
            outputs.append(h)
        return torch.stack(outputs, dim=1), (h, h)


def build(settings: dict[str, Any], heads: Collection[str]) -> tuple[Ulmfit, dict[str, nn.Module]]:
    """The decoder is called "lm", or "previous_word" in a model that reads backwards."""
    ulmfit = Ulmfit(UlmfitSettings(**settings))
    return ulmfit, {name: TiedDecoder(ulmfit) for name in ("lm", "previous_word") if name in heads}
