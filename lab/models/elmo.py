"""ELMo (Peters et al. 2018): two LSTM language models that read words through their characters.

One reads left to right and the other right to left. They share the character CNN below them and
the softmax above them, but never each other's states, so neither sees the word that it predicts.
A word's state in a layer is the two directions side by side; in layer 0 it is the CNN's vector
twice. `lstm.py` has the LSTM's step, and `scalar_mix.py` blends the layers for a task.

Departure: every text is read from a zero state. The released code goes on from the state that
the last batch left, so that reading one sentence twice gives two answers.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from lab.models.backbone import STATES_ONLY, Backbone, Batch, Reading, Request
from lab.models.elmo_lstm import over_time
from lab.models.fast.dropout import Dropout
from lab.models.fast.linear import Linear
from lab.models.lstm import LstmWeights, State, Step, lstm_steps
from lab.text.characters import CHARACTERS, FILLER, spell_all
from lab.text.tokenizer import Tokenizer

_WORDS_AT_ONCE = 1024  # the CNN's windows of a whole vocabulary would not fit in memory


@dataclass(frozen=True)
class ElmoSettings:
    """The paper's model."""

    vocabulary: int = 793_471  # the words that it can predict; it reads any
    character_width: int = 16
    filters: tuple[tuple[int, int], ...] = (  # (characters seen at once, how many such filters)
        *((1, 32), (2, 32), (3, 64), (4, 128)),
        *((5, 256), (6, 512), (7, 1024)),
    )
    activation: str = "relu"  # or "tanh"
    highways: int = 2
    width: int = 512  # of a word's vector, and of one direction's state
    cells: int = 4096
    layers: int = 2
    cell_clip: float = 3.0
    projection_clip: float = 3.0
    residual: bool = True
    dropout: float = 0.1


class CharacterCnn(nn.Module):
    """From a word's characters to its vector. Each filter looks for one pattern of a few
    characters, such as "ing", and reports its best match anywhere in the word."""

    def __init__(self, settings: ElmoSettings) -> None:
        super().__init__()
        size = settings.character_width
        self.spans = [span for span, _ in settings.filters]
        self.characters = nn.Embedding(CHARACTERS, size)
        # A convolution is one linear map, applied to every window of `span` characters.
        self.filters = nn.ModuleList(nn.Linear(span * size, n) for span, n in settings.filters)
        self.activation = {"relu": torch.relu, "tanh": torch.tanh}[settings.activation]
        features = sum(count for _, count in settings.filters)
        self.highways = nn.Sequential(*(Highway(features) for _ in range(settings.highways)))
        self.projection = Linear(features, settings.width)
        nn.init.uniform_(self.characters.weight, -1, 1)
        nn.init.normal_(self.projection.weight, std=features**-0.5)

    def matches(self, spellings: Tensor) -> Iterator[Tensor]:
        """For each span, how well its filters fit at each place: (word, place, filter)."""
        x = self.characters(spellings).flatten(1)  # (word, slot * size)
        size = self.characters.embedding_dim
        for span, filters in zip(self.spans, self.filters, strict=True):
            yield filters(x.unfold(1, span * size, size).contiguous())

    def forward(self, spellings: Tensor) -> Tensor:
        """From (word, slot) to (word, width)."""
        best = [each.max(dim=1).values for each in self.matches(spellings)]  # (word, filter)
        vectors: Tensor = self.projection(self.highways(self.activation(torch.cat(best, dim=1))))
        return vectors

    def trimmed(self, spellings: Tensor) -> Tensor:
        """Windows of nothing but filler all score the same, so one of them is enough."""
        is_used = (spellings != FILLER) & (spellings[:, :1] != 0)  # 0 pads a batch
        return spellings[:, : int(is_used.sum(dim=1).max()) + max(self.spans)]


class Highway(nn.Module):
    """A gate chooses, feature by feature, between a transformed input and the input itself."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.transform, self.gate = Linear(width, width), Linear(width, width)
        for linear, bias in ((self.transform, 0.0), (self.gate, -2.0)):  # at first, mostly x
            nn.init.normal_(linear.weight, std=width**-0.5)
            nn.init.constant_(linear.bias, bias)

    def forward(self, x: Tensor) -> Tensor:
        gate: Tensor = self.gate(x).sigmoid()
        transformed: Tensor = self.transform(x).relu()
        return gate * transformed + (1 - gate) * x


class ProjectedLstms(nn.Module):
    """One layer of the forward stack (direction 0) and of the backward stack (direction 1).

    The two have weights of their own, and lie along a first axis so that one call serves both.
    """

    def __init__(self, width: int, cells: int, cell_clip: float, projection_clip: float) -> None:
        super().__init__()
        self.clips = cell_clip, projection_clip
        self.input_weight = nn.Parameter(torch.empty(2, width, 4 * cells))
        self.hidden_weight = nn.Parameter(torch.empty(2, width, 4 * cells))
        self.bias = nn.Parameter(torch.zeros(2, 1, 4 * cells))
        self.projection = nn.Parameter(torch.empty(2, cells, width))
        for weight in (self.input_weight, self.hidden_weight):  # Glorot's, for the two as one
            nn.init.uniform_(weight, -(bound := (3 / (width + 2 * cells)) ** 0.5), bound)
        nn.init.uniform_(self.projection, -(bound := (6 / (width + cells)) ** 0.5), bound)
        nn.init.ones_(self.bias[..., cells : 2 * cells])  # at first, remember

    def steps(self, x: Tensor, state: State | None = None) -> Step:
        """The gates, cells and outputs for `x`. All are (direction, batch, token, ...)."""
        return lstm_steps(x, state or self._zeros(x), self._weights())

    def forward(self, x: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        """`steps(x, state).h` and the last state, by a faster route. No gradient passes through
        the state, in or out: that is what cuts backpropagation through time into chunks."""
        return over_time(x, state or self._zeros(x), self._weights())

    def _weights(self) -> LstmWeights:
        matrices = self.input_weight, self.hidden_weight
        return LstmWeights(*matrices, self.bias, self.projection, *self.clips)

    def _zeros(self, x: Tensor) -> State:
        (_, cells, width), batch = self.projection.shape, x.shape[1]
        return x.new_zeros(2, batch, width), x.new_zeros(2, batch, cells)


class Elmo(Backbone):
    offers = frozenset({"context", "characters"})
    context = None

    def __init__(self, settings: ElmoSettings) -> None:
        super().__init__()
        self.settings, self.layers = settings, settings.layers
        self.encoder = WordEncoder(settings)
        clips = settings.cell_clip, settings.projection_clip
        self.lstms = nn.ModuleList(
            ProjectedLstms(settings.width, settings.cells, *clips) for _ in range(settings.layers)
        )
        self.dropout = Dropout(settings.dropout)

    def run(self, x: Tensor, before: Sequence[State] = ()) -> tuple[list[Tensor], list[State]]:
        """Each layer's outputs, and its state at the end, going on from the states `before`.

        `x` and the outputs are (direction, batch, token, width), each direction's tokens in the
        order in which it reads them.
        """
        layers, after = [], []
        for depth, lstms in enumerate(self.lstms):
            x = self.dropout(x)
            outputs, state = lstms(x, before[depth] if before else None)
            x = outputs + x if depth > 0 and self.settings.residual else outputs
            layers.append(x)
            after.append(state)
        return layers, after

    def forward(self, batch: Batch, request: Request = STATES_ONLY) -> Reading:
        words = self.encoder.vectors(batch)  # (batch, token, width), from the character CNN
        layers, _ = self.run(torch.stack([words, batch.reversed(words)]))
        pairs = [(words, words), *((layer[0], batch.reversed(layer[1])) for layer in layers)]
        return Reading(states=[torch.cat(pair, dim=-1) for pair in pairs])  # 2 * width each

    def meet(self, tokenizer: Tokenizer) -> None:
        self.encoder.meet(tokenizer)

    def without_context(self) -> Backbone:
        return self.encoder

    def embedding_table(self) -> Tensor:
        return self.encoder.embedding_table()

    def layer_groups(self) -> list[list[nn.Parameter]]:
        return self.grouped(self.encoder, *self.lstms)


class SharedSoftmax(nn.Module):
    """One table of output vectors for both directions. It is not tied to the input."""

    def __init__(self, settings: ElmoSettings) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(settings.vocabulary, settings.width))
        self.bias = nn.Parameter(torch.zeros(settings.vocabulary))
        nn.init.normal_(self.weight, std=settings.width**-0.5)

    def forward(self, states: Tensor) -> Tensor:
        """From top states (..., 2 * width) to scores (..., direction, vocabulary): direction 0
        scores the next word, and direction 1 the previous one."""
        return functional.linear(states.unflatten(-1, (2, -1)), self.weight, self.bias)


class WordEncoder(Backbone):
    """ELMo's layer 0 as a model of its own: one vector for a word, whatever stands around it."""

    offers = frozenset({"characters"})
    layers = 0
    context = None
    tokenizer: Tokenizer  # it spells the ids of a batch that brings no characters

    def __init__(self, settings: ElmoSettings) -> None:
        super().__init__()
        self.cnn = CharacterCnn(settings)

    def meet(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer

    def vectors(self, batch: Batch) -> Tensor:
        """(batch, token, width)"""
        if batch.characters is None:
            spelled = spell_all([self.tokenizer.token(i) for i in batch.ids.flatten().tolist()])
            spellings = torch.from_numpy(spelled).to(batch.ids.device, torch.long)
        else:
            spellings = batch.characters.flatten(0, 1)
        if spellings.is_cpu:  # elsewhere, reading the longest word's length would cost more
            spellings = self.cnn.trimmed(spellings)
        vectors = torch.cat([self.cnn(part) for part in spellings.split(_WORDS_AT_ONCE)])
        return vectors.view(*batch.ids.shape, -1)

    def forward(self, batch: Batch, request: Request = STATES_ONLY) -> Reading:
        return Reading(states=[self.vectors(batch).repeat(1, 1, 2)])

    @torch.no_grad()
    def embedding_table(self) -> Tensor:
        """ELMo has no such table, so this one is computed, for the words that it can predict."""
        ids = torch.arange(len(self.tokenizer), device=self.cnn.projection.weight.device)
        return self.forward(Batch(ids[None])).states[0][0]

    def layer_groups(self) -> list[list[nn.Parameter]]:
        return [list(self.parameters())]


def build(settings: dict[str, Any], heads: Collection[str]) -> tuple[Elmo, dict[str, nn.Module]]:
    shape = ElmoSettings(**settings)
    return Elmo(shape), {"both_ways": SharedSoftmax(shape)} if "both_ways" in heads else {}
