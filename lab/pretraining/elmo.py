"""Pretraining ELMo: the mean of two losses, for the next word and for the previous word.

The network is in lab/models/elmo.py. Each direction has text of its own, in its own order, so that
both can carry their state from step to step. The input is spelled out, so it includes words that
are too rare to be predicted. The CNN reads each distinct word of a batch once, which gives the same
result as reading every token.

Training uses the sampled softmax, whose loss only estimates the true one; held-out text is always
scored against the whole vocabulary.

Departures from the paper:
- Sentences stay in the corpus's order, where the One Billion Word Benchmark shuffles them.
- A row jumps to a new passage, from a zero state, every `carry` steps; the authors' code never
  resets it. That accustoms the model to the zero state that it reads from.
- Both directions meet the same rivals in a step, and the softmax's gradient is dense.
- "mini" starts the softmax's bias at Zipf's law, not at zero.
- Dropout falls on each LSTM layer's input and on the top layer's output.
- "tiny" and "mini" use Adam with a slanted triangular rate, which suits short runs. So does a run
  that goes on from a loaded model, which lacks the sums that Adagrad had gathered.
- "large" is not in the paper: it has the LSTMs of Jozefowicz et al. 2016, which ELMo halved.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from lab.model import Model
from lab.models.elmo import Elmo, SharedSoftmax, WordEncoder
from lab.models.fast.products import linear
from lab.models.lstm import State
from lab.pretraining.recipe import Text
from lab.pretraining.streams import Ids, Stream, StreamSettings, Walk, carried_on, to_carry
from lab.pretraining.tokenizers import count_words, word_tokenizer
from lab.text.characters import SLOTS, spell_all
from lab.training.muon import Muon, matrices_of
from lab.training.objective import Objective, Slice, Tensors, chance
from lab.training.optimisers import adamw
from lab.training.schedules import slanted_triangular
from lab.training.word_loss import word_loss
from lab.weights.alterations import require_stock_call

DIRECTIONS = ("forward", "backward")
_MOST_SPELLINGS = 2_000_000  # 200 MB; any rarer word of a huge corpus is read as "<unk>"


@dataclass(frozen=True, kw_only=True)
class ElmoTraining(StreamSettings):
    width: int
    cells: int
    filters: tuple[int, ...]  # how many see one character at once, how many two, and so on
    character_width: int = 16
    highways: int = 2
    layers: int = 2
    dropout: float = 0.1
    rivals: int  # of the sampled softmax; 0, or half the vocabulary or more, for the full one
    optimiser: Literal["adagrad", "adam", "muon"]
    weight_decay: float = 0.0  # not with Adagrad
    min_count: int = 2  # rarer words are read, but not predicted

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_counts("width", "cells", "character_width", "layers", "min_count")
        usable = 0 < len(self.filters) <= SLOTS and min(self.filters) >= 0 and any(self.filters)
        self.require("filters", usable, "a count for each span of characters, such as 32,32,64")
        self.require("dropout", 0 <= self.dropout < 1, "at least 0 and under 1")
        for name in ("highways", "rivals", "weight_decay"):
            self.require(name, getattr(self, name) >= 0, "0 or more")


_PAPER = ElmoTraining(
    steps=1_000_000,  # ten epochs of its corpus
    batch=384,  # 128 on each of three GPUs
    length=20,
    rate=0.2,
    optimiser="adagrad",
    vocabulary=793_471,
    rivals=8192,
    filters=(32, 32, 64, 128, 256, 512, 1024),
    width=512,
    cells=4096,
)
_SMALL = replace(_PAPER, optimiser="adam")
SIZES = {
    "tiny": replace(
        _SMALL,
        steps=300,
        batch=16,
        length=10,
        rate=0.02,
        vocabulary=2000,
        rivals=128,
        filters=(8, 16, 24),
        character_width=8,
        width=24,
        cells=48,
    ),
    "mini": replace(
        _SMALL,
        steps=20_000,
        batch=64,
        rate=0.004,
        vocabulary=12_000,
        rivals=1024,
        filters=(32, 32, 64, 128, 128),
        width=128,
        cells=512,
        zipf_start=True,
    ),
    "base": _PAPER,
    "large": replace(_PAPER, width=1024, cells=8192),
}


class BothWays(Objective):
    """The loss is -log P(word | the words before it) and -log P(word | the words after it)."""

    weights = dict.fromkeys(DIRECTIONS, 0.5)  # the loop takes the mean of `forward`'s two losses
    perplexity_of = DIRECTIONS

    def __init__(self, model: Model, text: Text, settings: ElmoTraining, seed: int) -> None:
        super().__init__()
        elmo, softmax, tokenizer = model.backbone, model.heads["both_ways"], model.tokenizer
        assert isinstance(elmo, Elmo)
        for part, kind in ((elmo, Elmo), (elmo.encoder, WordEncoder), (softmax, SharedSoftmax)):
            require_stock_call(part, kind, "change the CNN or the LSTMs instead")
        assert isinstance(softmax, SharedSoftmax)
        self.elmo, self.softmax, self.settings, self.seed = elmo, softmax, settings, seed
        self.rows = settings.batch
        # The authors' loss is `length` times ours, so their limit of 10 is scaled to match.
        self.clip = 10 / settings.length
        self.vocabulary, self.unknown = len(tokenizer), tokenizer.roles["unk"]
        self.samples = 0 < settings.rivals < self.vocabulary / 2
        words = _all_words([tokenizer.token(n) for n in range(len(tokenizer))], text)
        self.spellings = spell_all(words)
        self.stream, self.held = (
            Stream(part, part.sentence_starts, (tokenizer.roles["bos"], tokenizer.roles["eos"]))
            for part in text.tokens(word_tokenizer(words, lower=False))
        )
        self.walk = Walk(len(self.stream), settings, seed)
        # About how many numbers a token keeps for the backward pass, to choose accumulation by.
        scored = settings.rivals if self.samples else self.vocabulary
        numbers = 16 * settings.cells * settings.layers + 30 * sum(settings.filters) + 3 * scored
        self.row_bytes = 4 * 2 * settings.length * numbers

    def draw(self, step: int, rows: range) -> Slice:
        firsts, goes_on = self.walk.places(step, rows)
        drawn = self._read(self.stream, firsts, self.settings.length)
        drawn.tensors["goes_on"] = torch.from_numpy(goes_on)
        if self.samples:
            rivals = Rivals(self.settings.rivals, self.vocabulary, chance(self.seed, 1, step))
            scored = np.concatenate([drawn.tensors["targets"].numpy().ravel(), rivals.ids])
            drawn.tensors["rivals"] = torch.from_numpy(rivals.ids)
            drawn.tensors["log_chances"] = rivals.log_chance(scored)
        return drawn

    def forward(self, tensors: Tensors, carried: Tensors) -> tuple[Tensors, Tensors]:
        before = carried_on(carried, tensors["goes_on"]) if "goes_on" in tensors else []
        distinct = self.elmo.encoder.cnn(tensors["spellings"])  # (distinct word, width)
        words = functional.embedding(tensors["which"], distinct)  # (direction, row, token, width)
        layers, after = self.elmo.run(words, _first_axes_swapped(before))
        top = self.elmo.dropout(layers[-1]).flatten(1, 2)  # (direction, row * token, width)
        targets = tensors["targets"].flatten(1)  # the word that each direction reads next
        if "rivals" in tensors:
            drawn = tensors["rivals"], tensors["log_chances"]
            each = sampled_losses(self.softmax, top.flatten(0, 1), targets.flatten(), *drawn)
            losses = list(each.view(2, -1).sum(dim=1))
        else:
            weight, bias = self.softmax.weight, self.softmax.bias
            losses = [word_loss(top[way], weight, bias, targets[way]) for way in (0, 1)]
        return dict(zip(DIRECTIONS, losses, strict=True)), to_carry(_first_axes_swapped(after))

    def rate(self, step: int, steps: int) -> float:
        if self.settings.optimiser == "adagrad":  # which lowers its own rates
            return self.settings.rate
        return slanted_triangular(step, steps, self.settings.rate)

    def optimiser(self) -> torch.optim.Optimizer:
        if self.settings.optimiser == "adagrad":  # the authors' 1, scaled as the clip is
            start = self.settings.length**-2
            return torch.optim.Adagrad(self.parameters(), initial_accumulator_value=start)
        if self.settings.optimiser == "muon":
            cnn = self.elmo.encoder.cnn
            parts = nn.ModuleList([cnn.highways, cnn.projection, self.elmo.lstms])
            return Muon(self, matrices_of(parts), decay=self.settings.weight_decay)
        return adamw(self, decay=self.settings.weight_decay, betas=(0.9, 0.99))

    def held_out(self, rows: int) -> Iterator[Slice]:
        for firsts, length in self.held.windows(rows * self.settings.length):
            yield self._read(self.held, firsts, length)

    def _read(self, stream: Stream, firsts: Ids, length: int) -> Slice:
        ids = np.stack([stream.read(firsts, length, backward=way) for way in (False, True)])
        inputs, targets = ids[..., :-1], ids[..., 1:]  # (direction, row, token)
        distinct, which = np.unique(inputs, return_inverse=True)
        arrays = {
            "spellings": self.spellings[distinct].astype(np.int64),
            "which": which.reshape(inputs.shape),
            "targets": np.where(targets < self.vocabulary, targets, self.unknown),
        }
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        tensors["spellings"] = self.elmo.encoder.cnn.trimmed(tensors["spellings"])
        return Slice(tensors, dict.fromkeys(DIRECTIONS, inputs[0].size), inputs[0].size)


def sampled_losses(
    softmax: SharedSoftmax, x: Tensor, targets: Tensor, rivals: Tensor, log_chances: Tensor
) -> Tensor:
    """The sampled softmax (Jean et al. 2015): a word competes with a few rivals, not every word.

    Common words make the most telling rivals, so they are drawn more often, and each score is
    lowered by the log of that chance to make up for it. `x` is (token, width), `log_chances` holds
    the targets' and then the rivals', and the result is (token).
    """
    words, sizes = torch.cat([targets, rivals]), [len(targets), len(rivals)]
    own, others = functional.embedding(words, softmax.weight).split(sizes)
    own_bias, other_biases = (softmax.bias.index_select(0, words) - log_chances).split(sizes)
    right: Tensor = (x * own).sum(dim=1) + own_bias  # (token,)
    wrong = linear(x, others, other_biases).float().logsumexp(dim=1)  # all rivals as one
    is_rival = (targets[:, None] == rivals).any(dim=1)  # then it has been counted already
    return torch.where(is_rival, wrong, torch.logaddexp(right, wrong)) - right


class Rivals:
    """`count` different ids, drawn by Zipf's law: ids must run from common words to rare ones."""

    def __init__(self, count: int, vocabulary: int, random: np.random.Generator) -> None:
        self.log_size = np.log(vocabulary + 1)
        draws = firsts = np.empty(0, dtype=np.int64)
        while len(firsts) < count:
            more = np.expm1(random.random(max(2 * count, len(draws))) * self.log_size)
            draws = np.concatenate([draws, np.minimum(more.astype(np.int64), vocabulary - 1)])
            firsts = np.sort(np.unique(draws, return_index=True)[1])
        self.ids = draws[firsts[:count]]
        self.tries = int(firsts[count - 1]) + 1

    def log_chance(self, ids: NDArray[np.int64]) -> Tensor:
        """For each id, the log of its chance of being drawn in so many tries."""
        each_try = np.log1p(1 / (ids + 1)) / self.log_size
        return torch.from_numpy(np.log(-np.expm1(self.tries * np.log1p(-each_try)))).float()


def _first_axes_swapped(states: list[State]) -> list[State]:
    """The loop wants the rows first, and the LSTMs the directions."""
    return [(h.transpose(0, 1), c.transpose(0, 1)) for h, c in states]


def _all_words(vocabulary: list[str], text: Text) -> list[str]:
    """The vocabulary with its ids unchanged, and then every other word of the text."""
    splitter = word_tokenizer([], lower=False).backend
    counts = count_words(text.training, splitter, text.progress)
    counts.update(count_words(text.held_out, splitter, text.progress))
    others = sorted(counts.keys() - set(vocabulary), key=lambda word: (-counts[word], word))
    return vocabulary + others[:_MOST_SPELLINGS]
