"""Pretraining ULMFiT's language model: predict the next word, or the previous one.

The loss is the cross-entropy plus two penalties on the top layer (Merity et al. 2017): AR on its
size after dropout, and TAR on its change from token to token before dropout.

The network is in lab/models/ulmfit.py, and stages 2 and 3 of the paper are in lab/finetuning.

Departures from the paper:
- Every row has `length` tokens, where the AWD-LSTM draws a length near 70 for each batch.
- A row jumps to a new passage, from a zero state, every `carry` steps instead of once an epoch.
  That mixes the corpus better, and accustoms the model to the zero state that it reads from.
- Words are those of `lab.text.words`, in lower case, with no spaCy and no tokens for capitals.
- Weight decay is decoupled from Adam's step, as in later fastai.
- "tiny" and "mini" give the decoder a bias, as later fastai does; "mini" starts it at Zipf's law.
- "large" is not in the paper.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch

from lab.data.token_cache import TokenCache
from lab.model import Model
from lab.models.ulmfit import Memory, TiedDecoder, Ulmfit
from lab.pretraining.recipe import Text
from lab.pretraining.streams import Ids, Stream, StreamSettings, Walk, carried_on, to_carry
from lab.training.muon import Muon, matrices_of
from lab.training.objective import Objective, Slice, Tensors
from lab.training.optimisers import adamw
from lab.training.schedules import slanted_triangular
from lab.training.word_loss import word_loss
from lab.weights.alterations import require_stock_call

# The authors' script scales these together, by the setting `dropout`.
DROPOUTS = {"embedding": 0.02, "input": 0.25, "weight": 0.2, "hidden": 0.15, "output": 0.1}


@dataclass(frozen=True, kw_only=True)
class UlmfitTraining(StreamSettings):
    width: int
    hidden: int
    layers: int = 3
    backward: bool = False
    gates: bool = True
    decoder_bias: bool = False
    dropout: float = 0.5  # times each of DROPOUTS
    ar: float = 2.0
    tar: float = 1.0
    optimiser: Literal["adam", "muon"] = "adam"
    weight_decay: float = 0.01
    min_count: int = 2  # rarer words are unknown, so the model also learns what to do with one

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_counts("width", "hidden", "layers", "min_count")
        self.require("dropout", 0 <= self.dropout < 4, "a multiplier of at least 0 and under 4")
        for name in ("ar", "tar", "weight_decay"):
            self.require(name, getattr(self, name) >= 0, "0 or more")

    @property
    def head_name(self) -> str:
        return "previous_word" if self.backward else "lm"

    @property
    def dropouts(self) -> dict[str, float]:
        return {f"{name}_dropout": rate * self.dropout for name, rate in DROPOUTS.items()}


_PAPER = UlmfitTraining(
    steps=300_000, batch=64, length=70, rate=0.004, vocabulary=60_000, width=400, hidden=1150
)
_SMALL = replace(_PAPER, decoder_bias=True)
SIZES = {
    "tiny": replace(
        _SMALL, steps=300, batch=16, length=16, rate=0.02, vocabulary=2000, width=32, hidden=48
    ),
    "mini": replace(
        _SMALL,
        steps=10_000,
        batch=32,
        rate=0.006,
        vocabulary=12_000,
        width=160,
        hidden=320,
        zipf_start=True,
    ),
    "base": _PAPER,
    "large": replace(_PAPER, batch=128, rate=0.002, width=640, hidden=2048, layers=4),
}


class NextWord(Objective):
    perplexity_of = ("lm",)
    clip = 0.3

    def __init__(self, model: Model, text: Text, settings: UlmfitTraining, seed: int) -> None:
        super().__init__()
        decoder = model.heads[settings.head_name]
        for part, kind in ((model.backbone, Ulmfit), (decoder, TiedDecoder)):
            require_stock_call(part, kind, "change the modules inside it instead")
        assert isinstance(model.backbone, Ulmfit) and isinstance(decoder, TiedDecoder)
        self.ulmfit, self.decoder, self.settings = model.backbone, decoder, settings
        self.rows = settings.batch
        self.weights = {"lm": 1.0, "ar": settings.ar, "tar": settings.tar}
        markers = model.tokenizer.roles["bos"], model.tokenizer.roles["eos"]
        self.stream, self.held = (
            _documents(part, markers) for part in text.tokens(model.tokenizer)
        )
        self.walk = Walk(len(self.stream), settings, seed)
        numbers = 16 * sum(self.ulmfit.widths) + 3 * len(model.tokenizer)
        self.row_bytes = 4 * settings.length * numbers

    def draw(self, step: int, rows: range) -> Slice:
        firsts, goes_on = self.walk.places(step, rows)
        tensors = self._read(self.stream, firsts, self.settings.length)
        tokens = len(rows) * self.settings.length
        counts = {"lm": tokens, "ar": tokens, "tar": tokens - len(rows)}
        return Slice(tensors | {"goes_on": torch.from_numpy(goes_on)}, counts, tokens)

    def forward(self, tensors: Tensors, carried: Tensors) -> tuple[Tensors, Tensors]:
        ids, is_held_out = tensors["ids"], "goes_on" not in tensors
        memory = Memory([] if is_held_out else carried_on(carried, tensors["goes_on"]))
        top = self.ulmfit.run(ids[:, :-1], memory)[-1]  # (row, token, width)
        dropped = self.decoder.output_dropout(top)
        table, bias = self.decoder.weight, self.decoder.bias
        sums = {"lm": word_loss(dropped.flatten(0, 1), table, bias, ids[:, 1:].flatten())}
        if is_held_out:
            return sums, {}
        sums["ar"] = dropped.float().square().mean(dim=-1).sum()
        sums["tar"] = top.float().diff(dim=1).square().mean(dim=-1).sum()
        return sums, to_carry(memory.states)

    def rate(self, step: int, steps: int) -> float:
        return slanted_triangular(step, steps, self.settings.rate)

    def optimiser(self) -> torch.optim.Optimizer:
        if self.settings.optimiser == "muon":
            return Muon(self, matrices_of(self.ulmfit), decay=self.settings.weight_decay)
        return adamw(self, decay=self.settings.weight_decay, betas=(0.7, 0.99))

    def held_out(self, rows: int) -> Iterator[Slice]:
        for firsts, length in self.held.windows(rows * self.settings.length):
            tokens = len(firsts) * length
            yield Slice(self._read(self.held, firsts, length), {"lm": tokens}, tokens)

    def _read(self, stream: Stream, firsts: Ids, length: int) -> Tensors:
        ids = stream.read(firsts, length, backward=self.settings.backward)
        return {"ids": torch.from_numpy(ids)}


def _documents(tokens: TokenCache, markers: tuple[int, int]) -> Stream:
    return Stream(tokens, np.asarray(tokens.sentence_starts[tokens.document_starts]), markers)
