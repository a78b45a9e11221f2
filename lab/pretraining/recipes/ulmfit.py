"""Setting up a run of ULMFiT's language model."""

from dataclasses import replace
from typing import Any

from tokenizers.processors import TemplateProcessing

from lab.model import Model
from lab.models.backbone import Backbone
from lab.models.ulmfit import TiedDecoder, Ulmfit, UlmfitSettings
from lab.pretraining.recipe import Cell, Name, Recipe, Text, in_pairs
from lab.pretraining.streams import start_at_zipf
from lab.pretraining.tokenizers import WORD_ROLES, train_words
from lab.pretraining.ulmfit import SIZES, NextWord, UlmfitTraining
from lab.text.tokenizer import PieceTokenizer
from lab.weights.copies import change_settings
from lab.weights.networks import Network

_SHAPE = ("width", "hidden", "layers", "backward", "gates", "decoder_bias")


def _new_decoder(ulmfit: Ulmfit, settings: UlmfitTraining) -> TiedDecoder:
    decoder = TiedDecoder(ulmfit)
    if settings.zipf_start and decoder.bias is not None:
        start_at_zipf(decoder.bias)
    return decoder


class UlmfitRecipe(Recipe[UlmfitTraining]):
    sizes = SIZES
    objective = NextWord
    continued_rate = SIZES["base"].rate

    def tokenizer(self, text: Text, settings: UlmfitTraining) -> PieceTokenizer:
        tokenizer = train_words(
            text.training, settings.vocabulary, min_count=settings.min_count, progress=text.progress
        )
        # The marker stands where the model starts to read, as it did in training.
        role = "eos" if settings.backward else "bos"
        marker = WORD_ROLES[role]
        form = "{} " + marker if settings.backward else marker + " {}"
        tokenizer.backend.post_processor = TemplateProcessing(
            single=form.format("$A"),
            pair=form.format("$A $B:1"),
            special_tokens=[(marker, tokenizer.roles[role])],
        )
        return tokenizer

    def network(self, settings: UlmfitTraining, vocabulary: int) -> Network:
        shape: dict[str, Any] = {name: getattr(settings, name) for name in _SHAPE}
        shape |= settings.dropouts
        ulmfit = Ulmfit(UlmfitSettings(vocabulary=vocabulary, **shape))
        return ulmfit, {settings.head_name: _new_decoder(ulmfit, settings)}

    def rows_in_words(
        self, objective: NextWord, step: int, count: int, name: Name
    ) -> list[list[Cell]]:
        tensors = objective.draw(step, range(min(count, objective.rows))).tensors
        return in_pairs(tensors["ids"][:, :-1], tensors["ids"][:, 1:], name, name)

    def accepts(self, parent: Model) -> bool:
        return isinstance(parent.backbone, Ulmfit)

    def settings_for(self, parent: Backbone, settings: UlmfitTraining) -> UlmfitTraining:
        assert isinstance(parent, Ulmfit)
        shape = {name: getattr(parent.settings, name) for name in ("vocabulary", *_SHAPE)}
        return replace(settings, **shape)

    def adopt(self, parent: Model, text: Text, settings: UlmfitTraining) -> Model:
        """The parent's weights, under this run's dropouts."""
        assert isinstance(parent.backbone, Ulmfit)
        change_settings(parent, settings.dropouts)
        if (name := settings.head_name) not in parent.heads:
            parent.heads[name] = _new_decoder(parent.backbone, settings).eval()
        return parent


RECIPE = UlmfitRecipe()
