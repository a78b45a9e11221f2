"""Pretraining ELMo: the mean of two losses, for the next word and for the previous word.

Each direction has text of its own, in its own order, so that both can carry their state from step
to step. The input is spelled out, so it includes words that are too rare to be predicted. The CNN
reads each distinct word of a batch once, which gives the same result as reading every token.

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
from torch import Tensor, nn
from torch.nn import functional

from lab.model import Model
from lab.models.backbone import Backbone
from lab.models.elmo import Elmo, ElmoSettings, SharedSoftmax, WordEncoder
from lab.pretraining.elmo_softmax import Rivals, sampled_losses
from lab.pretraining.recipe import Recipe, Text
from lab.pretraining.streams import Ids, Stream, StreamSettings, Walk, carried_on
from lab.pretraining.tokenizers import WORD_ROLES, count_words, train_words, word_tokenizer
from lab.pretraining.zipf import start_at_zipf
from lab.text.characters import SLOTS, CharacterTokenizer, spell_all
from lab.text.tokenizer import PieceTokenizer
from lab.training.muon import Muon, matrices_of
from lab.training.objective import Objective, Slice, Tensors, chance
from lab.training.optimisers import adamw
from lab.training.schedules import slanted_triangular
from lab.training.word_loss import word_loss
from lab.weights.alterations import require_stock_call
from lab.weights.copies import change_settings
from lab.weights.networks import Network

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


class BothWays(Objective):
    weights = dict.fromkeys(DIRECTIONS, 0.5)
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

    def forward(self, tensors: Tensors, carried: Tensors) -> tuple[Tensors, Tensors]:
        before = []
        if carried and "goes_on" in tensors:  # the loop wants rows first, and we directions
            kept = {
                k: carried_on(v, tensors["goes_on"]).transpose(0, 1) for k, v in carried.items()
            }
            before = [(kept[f"h{n}"], kept[f"c{n}"]) for n in range(self.elmo.layers)]
        words = functional.embedding(tensors["which"], self.elmo.encoder.cnn(tensors["spellings"]))
        layers, after = self.elmo.run(words, before)
        top = self.elmo.dropout(layers[-1])  # (direction, row, token, width)
        onward: Tensors = {}
        for n, (h, c) in enumerate(after):
            onward |= {f"h{n}": h.transpose(0, 1), f"c{n}": c.transpose(0, 1)}
        return dict(zip(DIRECTIONS, self._losses(top, tensors), strict=True)), onward

    def _losses(self, top: Tensor, tensors: Tensors) -> list[Tensor]:
        x, targets = top.flatten(1, 2), tensors["targets"].flatten(1)
        if "rivals" in tensors:
            drawn = tensors["rivals"], tensors["log_chances"]
            losses = sampled_losses(self.softmax, x.flatten(0, 1), targets.flatten(), *drawn)
            return list(losses.view(2, -1).sum(dim=1))
        weight, bias = self.softmax.weight, self.softmax.bias
        return [word_loss(x[way], weight, bias, targets[way]) for way in (0, 1)]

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


def _all_words(vocabulary: list[str], text: Text) -> list[str]:
    """The vocabulary with its ids unchanged, and then every other word of the text."""
    splitter = word_tokenizer([], lower=False).backend
    counts = count_words(text.training, splitter, text.progress)
    counts.update(count_words(text.held_out, splitter, text.progress))
    others = sorted(counts.keys() - set(vocabulary), key=lambda word: (-counts[word], word))
    return vocabulary + others[:_MOST_SPELLINGS]


def _new_softmax(shape: ElmoSettings, settings: ElmoTraining) -> SharedSoftmax:
    softmax = SharedSoftmax(shape)
    if settings.zipf_start:
        start_at_zipf(softmax.bias)
    return softmax


class ElmoRecipe(Recipe[ElmoTraining]):
    _paper = ElmoTraining(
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
    _small = replace(_paper, optimiser="adam")
    continued_rate = 0.001
    sizes = {  # noqa: RUF012 (never changed)
        "tiny": replace(
            _small,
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
            _small,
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
        "base": _paper,
        "large": replace(_paper, width=1024, cells=8192),
    }

    def tokenizer(self, text: Text, settings: ElmoTraining) -> PieceTokenizer:
        size, least = settings.vocabulary, settings.min_count
        words = train_words(
            text.training, size, min_count=least, lower=False, progress=text.progress
        )
        return CharacterTokenizer(words.backend, WORD_ROLES)

    def network(self, settings: ElmoTraining, vocabulary: int) -> Network:
        shape = ElmoSettings(
            vocabulary=vocabulary,
            filters=tuple((span, n) for span, n in enumerate(settings.filters, 1) if n),
            **{name: getattr(settings, name) for name in ("dropout", *_SHAPE)},
        )
        return Elmo(shape), {"both_ways": _new_softmax(shape, settings)}

    def objective(self, model: Model, text: Text, settings: ElmoTraining, seed: int) -> Objective:
        return BothWays(model, text, settings, seed)

    def accepts(self, parent: Model) -> bool:
        return isinstance(parent.backbone, Elmo)

    def settings_for(self, parent: Backbone, settings: ElmoTraining) -> ElmoTraining:
        assert isinstance(parent, Elmo)
        counts = dict(parent.settings.filters)
        filters = tuple(counts.get(span, 0) for span in range(1, max(counts) + 1))
        shape = {name: getattr(parent.settings, name) for name in _SHAPE}
        settings = replace(settings, filters=filters, **shape)
        return replace(settings, optimiser="adam") if settings.optimiser == "adagrad" else settings

    def adopt(self, parent: Model, text: Text, settings: ElmoTraining) -> Model:
        """The released files have no softmax, so they get a new one for this text's words."""
        elmo = parent.backbone
        assert isinstance(elmo, Elmo)
        predicts = "both_ways" in parent.heads
        tokenizer = parent.tokenizer if predicts else self.tokenizer(text, settings)
        change_settings(parent, {"vocabulary": len(tokenizer), "dropout": settings.dropout})
        softmax = parent.heads["both_ways"] if predicts else _new_softmax(elmo.settings, settings)
        return Model(elmo, tokenizer, {"both_ways": softmax}, parent.origin)


_SHAPE = ("width", "cells", "character_width", "highways", "layers")
RECIPE = ElmoRecipe()
