"""GPT (Radford et al. 2018, 2019): a Transformer in which a token sees only those before it.

GPT-1 normalises after each half of a block. GPT-2 normalises before each, and once at the top.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from lab.models.backbone import STATES_ONLY, Backbone, Batch, Mask, Reading, Request
from lab.models.blocks import (
    Block,
    KeyValueCache,
    TransformerSettings,
    initialise,
    run_blocks,
)
from lab.models.fast.dropout import Dropout
from lab.models.fast.linear import dot_with_rows


@dataclass(frozen=True)
class GptSettings(TransformerSettings):
    """The defaults are GPT-1's. GPT-2 has 50,257 tokens, a context of 1,024 and `pre_norm`."""

    vocabulary: int = 40_478


class Gpt(Backbone):
    offers = frozenset({"context", "attention", "internals", "causal", "cache"})

    def __init__(self, settings: GptSettings) -> None:
        super().__init__()
        self.settings = settings
        self.layers, self.heads, self.context = settings.layers, settings.heads, settings.context
        self.tokens = nn.Embedding(settings.vocabulary, settings.width)
        self.positions = nn.Embedding(settings.context, settings.width)
        self.dropout = Dropout(settings.dropout)
        self.blocks = nn.ModuleList(Block(settings, index) for index in range(settings.layers))
        norm = nn.LayerNorm(settings.width, settings.norm_epsilon)
        self.final_norm = norm if settings.pre_norm else nn.Identity()
        initialise(self, partial(nn.init.normal_, std=0.02))

    def embeddings(self, batch: Batch, earlier: int = 0) -> dict[str, Tensor]:
        """The two vectors that are summed for each token."""
        positions = torch.arange(earlier, earlier + batch.ids.shape[1], device=batch.ids.device)
        return {"token": self.tokens(batch.ids), "position": self.positions(positions[None])}

    def forward(self, batch: Batch, request: Request = STATES_ONLY) -> Reading:
        earlier = request.cache.length if isinstance(request.cache, KeyValueCache) else 0
        parts = self.embeddings(batch, earlier)
        x = self.dropout(parts["token"] + parts["position"])  # (batch, token, width)
        mask = Mask.of(batch, causal=request.causal is not False, earlier=earlier)
        reading = run_blocks(self.blocks, x, mask, request)
        reading.states[-1] = self.finish(reading.states[-1])
        return reading

    def finish(self, states: Tensor) -> Tensor:
        normalised: Tensor = self.final_norm(states)
        return normalised

    def new_cache(self) -> KeyValueCache:
        return KeyValueCache()

    def embedding_table(self) -> Tensor:
        return self.tokens.weight

    def layer_groups(self) -> list[list[nn.Parameter]]:
        return self.grouped(nn.ModuleList([self.tokens, self.positions]), *self.blocks)


class NextWordHead(nn.Module):
    """From a state to a score for each next token: its dot product with that token's embedding."""

    def __init__(self, gpt: Gpt) -> None:
        super().__init__()
        self.table = gpt.embedding_table  # a method, so the table is not counted or saved twice

    def forward(self, states: Tensor) -> Tensor:
        return dot_with_rows(states, self.table())


def build(settings: Mapping[str, Any], heads: Collection[str]) -> tuple[Gpt, dict[str, nn.Module]]:
    gpt = Gpt(GptSettings(**settings))
    return gpt, {name: NextWordHead(gpt) for name in heads}
