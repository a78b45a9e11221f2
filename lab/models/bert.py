"""BERT (Devlin et al. 2019): a Transformer in which every token sees both sides.

Published configurations choose the exact (erf) GELU, which is the default here; Google's original
code used the tanh form.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from lab.models.backbone import STATES_ONLY, Backbone, Batch, Mask, Reading, Request
from lab.models.blocks import (
    Block,
    Gelu,
    TransformerSettings,
    gelu,
    initialise,
    run_blocks,
)
from lab.models.fast.dropout import Dropout


@dataclass(frozen=True)
class BertSettings(TransformerSettings):
    vocabulary: int = 30_522
    norm_epsilon: float = 1e-12
    gelu: Gelu = "erf"
    segments: int = 2
    pooler: bool = True
    causal: bool = False  # the paper's left-to-right ablation


BERT_SIZES = {
    "tiny": BertSettings(layers=2, width=128, heads=2, feed_forward=512),
    "mini": BertSettings(layers=4, width=256, heads=4, feed_forward=1024),
    "base": BertSettings(),
    "large": BertSettings(layers=24, width=1024, heads=16, feed_forward=4096),
}

_truncated_normal = partial(nn.init.trunc_normal_, std=0.02, a=-0.04, b=0.04)


class Bert(Backbone):
    """The sum of three embeddings for each token, and then a stack of Transformer blocks."""

    offers = frozenset({"context", "attention", "internals"})

    def __init__(self, settings: BertSettings) -> None:
        super().__init__()
        self.settings = settings
        self.layers, self.heads, self.context = settings.layers, settings.heads, settings.context
        if settings.causal:
            self.offers |= {"causal"}
        self.tokens = nn.Embedding(settings.vocabulary, settings.width)
        self.segments = nn.Embedding(settings.segments, settings.width)
        self.positions = nn.Embedding(settings.context, settings.width)
        self.input_norm = nn.LayerNorm(settings.width, settings.norm_epsilon)
        self.dropout = Dropout(settings.dropout)
        self.blocks = nn.ModuleList(Block(settings, index) for index in range(settings.layers))
        self.pooler = nn.Linear(settings.width, settings.width) if settings.pooler else None
        initialise(self, _truncated_normal)

    def embeddings(self, batch: Batch) -> dict[str, Tensor]:
        """The three vectors that are summed for each token."""
        segments = torch.zeros_like(batch.ids) if batch.segments is None else batch.segments
        positions = torch.arange(batch.ids.shape[1], device=batch.ids.device)
        return {
            "token": self.tokens(batch.ids),
            "segment": self.segments(segments),
            "position": self.positions(positions[None]),
        }

    def forward(self, batch: Batch, request: Request = STATES_ONLY) -> Reading:
        parts = self.embeddings(batch)  # (batch, token, width) each
        x = self.dropout(self.input_norm(parts["token"] + parts["segment"] + parts["position"]))
        causal = self.settings.causal if request.causal is None else request.causal
        return run_blocks(self.blocks, x, Mask.of(batch, causal), request)

    def pool(self, states: Tensor) -> Tensor:
        """One vector for the whole input, (batch, width), made from the state of [CLS]."""
        first = states[:, 0]
        return first if self.pooler is None else torch.tanh(self.pooler(first))

    def add_pooler(self) -> None:
        self.settings = replace(self.settings, pooler=True)
        self.pooler = nn.Linear(self.settings.width, self.settings.width)
        initialise(self.pooler, _truncated_normal)

    def embedding_table(self) -> Tensor:
        return self.tokens.weight

    def layer_groups(self) -> list[list[nn.Parameter]]:
        bottom = nn.ModuleList([self.tokens, self.segments, self.positions, self.input_norm])
        return self.grouped(bottom, *self.blocks)


class MaskedWordHead(nn.Module):
    """From a state to a score for each token. It reuses the embedding table as its last layer."""

    def __init__(self, bert: Bert) -> None:
        super().__init__()
        settings = bert.settings
        self.gelu = settings.gelu
        self.transform = nn.Linear(settings.width, settings.width)
        self.norm = nn.LayerNorm(settings.width, settings.norm_epsilon)
        self.bias = nn.Parameter(torch.zeros(settings.vocabulary))
        self.table = bert.embedding_table  # a method, so the table is not counted or saved twice
        initialise(self, _truncated_normal)

    def hidden(self, states: Tensor) -> Tensor:
        hidden: Tensor = self.norm(gelu(self.transform(states), self.gelu))
        return hidden

    def forward(self, states: Tensor) -> Tensor:
        return functional.linear(self.hidden(states), self.table(), self.bias)


class NextSentenceHead(nn.Module):
    """From the top layer, (batch, token, width), to two scores: B follows A, or it does not."""

    def __init__(self, bert: Bert) -> None:
        super().__init__()
        self.pool = bert.pool
        self.classify = nn.Linear(bert.settings.width, 2)
        initialise(self, _truncated_normal)

    def forward(self, states: Tensor) -> Tensor:
        scores: Tensor = self.classify(self.pool(states))
        return scores


class SpanBoundaryHead(MaskedWordHead):
    """SpanBERT (Joshi et al. 2020): guess a hidden token from the two states just outside its
    span, and its place in the span. Their first layer feeds a head like the masked word's."""

    def __init__(self, bert: Bert, place_width: int = 200) -> None:
        super().__init__(bert)
        settings = bert.settings
        self.places = nn.Embedding(settings.context, place_width)
        self.join = nn.Linear(2 * settings.width + place_width, settings.width)
        self.join_norm = nn.LayerNorm(settings.width, settings.norm_epsilon)
        initialise(self, _truncated_normal)

    def between(self, before: Tensor, after: Tensor, places: Tensor) -> Tensor:
        """(token, width) twice and (token) to the (token, width) that this head scores."""
        joined = self.join(torch.cat([before, after, self.places(places)], dim=-1))
        states: Tensor = self.join_norm(gelu(joined, self.gelu))
        return states


HEADS = {
    "lm": MaskedWordHead,
    "leaking_lm": MaskedWordHead,  # trained on a next word that it could see, so it guesses nothing
    "next_sentence": NextSentenceHead,
    "span_boundary": SpanBoundaryHead,
}


def build(settings: Mapping[str, Any], heads: Collection[str]) -> tuple[Bert, dict[str, nn.Module]]:
    bert = Bert(BertSettings(**settings))
    return bert, {name: HEADS[name](bert) for name in heads if name in HEADS}
