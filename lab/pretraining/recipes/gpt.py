"""Setting up a run of GPT."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from lab.model import Model
from lab.models.backbone import Backbone
from lab.models.gpt import Gpt, build
from lab.models.own_modules import OwnBlock
from lab.pretraining.gpt import SIZES, GptTraining, NextWord
from lab.pretraining.recipe import Cell, Name, Recipe, Text, in_pairs
from lab.pretraining.tokenizers import train_bpe
from lab.text.tokenizer import PieceTokenizer
from lab.weights.networks import ADAPTER, Network, family_of


class GptRecipe(Recipe[GptTraining]):
    sizes = SIZES
    objective = NextWord
    takes = ("schedule", "attention", "block")
    continued_rate = 5e-5

    def tokenizer(self, text: Text, settings: GptTraining) -> PieceTokenizer:
        size, lower = settings.vocabulary, settings.lower
        return train_bpe(text.training, size, lower=lower, progress=text.progress)

    def network(self, settings: GptTraining, vocabulary: int) -> Network:
        return build(settings.shape(vocabulary) | {"pre_norm": settings.pre_norm}, ["lm"])

    @torch.no_grad()
    def prime(self, model: Model, text: Text, settings: GptTraining) -> None:
        """GPT has no output bias. A small one learns how common each token is by making all its
        states alike, and then takes long to tell them apart again. So the last norm's bias starts
        as a fixed direction, along which each embedding holds its token's log frequency."""
        if not (settings.primed and isinstance(gpt := model.backbone, Gpt)):
            return
        if isinstance(gpt.blocks[-1], OwnBlock):  # its last norm, if it has one, is the user's
            return
        sample = text.tokens(model.tokenizer)[0].ids[:10_000_000]
        logs = torch.from_numpy(np.log1p(np.bincount(sample, minlength=len(model.tokenizer))))
        direction = (-1.0) ** torch.arange(1, settings.width + 1)  # (width)
        norm: Any = gpt.final_norm if settings.pre_norm else gpt.blocks[-1].feed_forward_norm
        norm.bias += direction
        gpt.tokens.weight += torch.outer((logs - logs.mean()).float(), direction) / settings.width

    def rows_in_words(
        self, objective: NextWord, step: int, count: int, name: Name
    ) -> list[list[Cell]]:
        tensors = objective.draw(step, range(min(count, objective.rows))).tensors
        return in_pairs(tensors["ids"], tensors["targets"], name, name)

    def accepts(self, parent: Model) -> bool:
        return family_of(parent.backbone) in ("gpt", ADAPTER) and {"causal", "lm"} <= parent.offers

    def settings_for(self, parent: Backbone, settings: GptTraining) -> GptTraining:
        pre_norm = isinstance(parent, Gpt) and parent.settings.pre_norm
        return replace(settings.shaped_like(parent), pre_norm=pre_norm)


RECIPE = GptRecipe()
