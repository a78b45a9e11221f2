"""ULMFiT's language model (Howard and Ruder 2018): the AWD-LSTM of Merity et al.

An embedding and three plain LSTMs that read in one direction. What makes it work is how it is
held back from memorising: five dropouts, two penalties on its activations, and a decoder that is
the embedding itself. The paper's "bidirectional" model is two of these, trained apart.

The middle layers are wider than the first and the last. A reading has one width, so it pads the
narrow ones with zeros, which changes no length, distance or cosine.
"""

import warnings
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from lab.models.backbone import STATES_ONLY, Backbone, Batch, Reading, Request
from lab.models.dropouts import EmbeddingDropout, LockedDropout, WeightDropout
from lab.models.plain_rnn import PlainRnn

# cuDNN wants all weights in one block of memory, but a dropped matrix is new on every pass.
warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous chunk")

State = tuple[Tensor, Tensor]  # an LSTM's output and its cell: (batch, width) each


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


class WeightDroppedLstm(nn.Module):
    """At each token, with x the input, h the last output and c the cell:

        i, f, g, o = split(W x + U h + b)
        c = sigmoid(f) * c + sigmoid(i) * tanh(g)
        h = sigmoid(o) * tanh(c)

    Dropout falls on U, not on h, so the loop over time is still the library's fast one.
    """

    def __init__(self, inputs: int, width: int, weight_dropout: float) -> None:
        super().__init__()
        self.width = width
        self.input_weight = nn.Parameter(torch.empty(4 * width, inputs))  # W
        self.hidden_weight = nn.Parameter(torch.empty(4 * width, width))  # U
        self.input_bias = nn.Parameter(torch.empty(4 * width))  # b is the sum of the two
        self.hidden_bias = nn.Parameter(torch.empty(4 * width))
        self.weight_dropout = WeightDropout(weight_dropout)
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -(width**-0.5), width**-0.5)

    def forward(self, x: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        """From (batch, token, inputs) to (batch, token, width), and the state at the end."""
        output, cell = state or (x.new_zeros(len(x), self.width),) * 2
        dropped = self.weight_dropout(self.hidden_weight)
        weights = [self.input_weight, dropped, self.input_bias, self.hidden_bias]
        # Left to autocast, the LSTM fails on most CPUs, and may take fp16 for bf16 on a GPU.
        is_mixed = x.is_cuda and torch.is_autocast_enabled("cuda")
        dtype = torch.get_autocast_dtype("cuda") if is_mixed else dropped.dtype
        with torch.autocast("cuda" if x.is_cuda else "cpu", enabled=False):
            outputs, output, cell = torch.lstm(
                x.to(dtype),
                (output[None].to(dtype), cell[None].to(dtype)),
                [weight.to(dtype) for weight in weights],
                has_biases=True,
                num_layers=1,
                dropout=0.0,
                train=torch.is_grad_enabled(),
                bidirectional=False,
                batch_first=True,
            )
        return outputs, (output[0], cell[0])


class Ulmfit(Backbone):
    context = None

    def __init__(self, settings: UlmfitSettings) -> None:
        super().__init__()
        self.settings, self.layers = settings, settings.layers
        self.offers = frozenset(
            {"context"} if settings.backward else {"context", "causal", "cache"}
        )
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
        layers = [self.embedding_dropout(self.tokens, ids)]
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
        if self.settings.backward:
            layers = self.run(batch.reversed(batch.ids), Memory())
            layers = [batch.reversed(layer) for layer in layers]  # back into the text's order
        else:
            memory = request.cache if isinstance(request.cache, Memory) else Memory()
            layers = self.run(batch.ids, memory)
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


def build(settings: dict[str, Any], heads: Collection[str]) -> tuple[Ulmfit, dict[str, nn.Module]]:
    """The decoder is called "lm", or "previous_word" in a model that reads backwards."""
    ulmfit = Ulmfit(UlmfitSettings(**settings))
    return ulmfit, {name: TiedDecoder(ulmfit) for name in ("lm", "previous_word") if name in heads}
