"""Setting up a run of ELMo."""

from dataclasses import replace

from lab.model import Model
from lab.models.backbone import Backbone
from lab.models.elmo import Elmo, ElmoSettings, SharedSoftmax
from lab.pretraining.elmo import SIZES, BothWays, ElmoTraining
from lab.pretraining.recipe import Cell, Name, Recipe, Text, in_pairs
from lab.pretraining.streams import start_at_zipf
from lab.pretraining.tokenizers import WORD_ROLES, train_words
from lab.text.characters import (
    END,
    SENTENCE_END,
    SENTENCE_START,
    START,
    WORD_START,
    CharacterTokenizer,
)
from lab.text.tokenizer import PieceTokenizer
from lab.weights.copies import change_settings
from lab.weights.networks import Network

_SHAPE = ("width", "cells", "character_width", "highways", "layers")


def _new_softmax(shape: ElmoSettings, settings: ElmoTraining) -> SharedSoftmax:
    softmax = SharedSoftmax(shape)
    if settings.zipf_start:
        start_at_zipf(softmax.bias)
    return softmax


class ElmoRecipe(Recipe[ElmoTraining]):
    sizes = SIZES
    objective = BothWays
    continued_rate = 0.001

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

    def rows_in_words(
        self, objective: BothWays, step: int, count: int, name: Name
    ) -> list[list[Cell]]:
        """A row for each direction in turn."""
        tensors = objective.draw(step, range(min(count, objective.rows))).tensors
        words = [_unspelled(spelling) for spelling in tensors["spellings"].tolist()]
        read, answers = (
            tensors[each].transpose(0, 1).flatten(0, 1) for each in ("which", "targets")
        )
        return in_pairs(read[:count], answers[:count], words.__getitem__, name)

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


def _unspelled(spelling: list[int]) -> str:
    markers = {SENTENCE_START: START, SENTENCE_END: END}
    letters = bytes(each - 1 for each in spelling if each < min(*markers, WORD_START))
    return markers.get(spelling[1]) or letters.decode(errors="replace")


RECIPE = ElmoRecipe()
