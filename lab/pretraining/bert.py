"""Pretraining BERT (Devlin et al. 2019): masked words and the next sentence, learned together.

"base" and "large" are the paper's models and recipe. Departures:

- Pairs and masks are drawn afresh on every pass; Google's code wrote out ten fixed copies.
- When B is a random text, the half that it replaces waits for the next pass. B starts at any
  sentence of another document, so long documents give more of them.
- The masks have no cap, as 15% of a row stays within the released caps of 20 and 80.
- One run has one length. For the paper's 90% of the steps at 128 tokens, train with
  length=128 and context=512, and go on from that model with length=512.
- Warm-up takes at most a tenth of a run, and starts one step above zero.
- "tiny" and "mini" correct Adam's bias, without which short runs start badly.
- With the boundary loss, a row is one stretch of at most `length` tokens, as in SpanBERT, but
  the optimiser and the schedule stay BERT's.
"""

from dataclasses import replace

import torch

from lab.model import Model
from lab.models.backbone import Backbone
from lab.models.bert import HEADS, Bert, build
from lab.pretraining.bert_objective import BertObjective
from lab.pretraining.bert_settings import SIZES, BertTraining
from lab.pretraining.head_start import lean_towards_neighbours
from lab.pretraining.recipe import Recipe, Text
from lab.pretraining.tokenizers import train_wordpiece
from lab.text.tokenizer import PieceTokenizer
from lab.weights.copies import change_settings
from lab.weights.networks import ADAPTER, Network, family_of


class BertRecipe(Recipe[BertTraining]):
    sizes = SIZES
    continued_rate = 1e-4

    def tokenizer(self, text: Text, settings: BertTraining) -> PieceTokenizer:
        size, lower = settings.vocabulary, settings.lower
        return train_wordpiece(text.training, size, lower=lower, progress=text.progress)

    def network(self, settings: BertTraining, vocabulary: int) -> Network:
        causal = settings.objective == "left-to-right"
        shape = settings.shape(vocabulary) | {"pooler": settings.pairs, "causal": causal}
        return build(shape, settings.head_names)

    def prime(self, model: Model, text: Text, settings: BertTraining) -> None:
        if settings.primed and isinstance(model.backbone, Bert):
            lean_towards_neighbours(model.backbone, torch.initial_seed())

    def objective(
        self, model: Model, text: Text, settings: BertTraining, seed: int
    ) -> BertObjective:
        return BertObjective(model, text, settings, seed)

    def accepts(self, parent: Model) -> bool:
        if not {"cls", "sep", "mask"} <= set(parent.tokenizer.roles):
            return False
        if family_of(parent.backbone) == ADAPTER:
            return "lm" in parent.offers and "causal" not in parent.offers
        return isinstance(parent.backbone, Bert)

    def settings_for(self, parent: Backbone, settings: BertTraining) -> BertTraining:
        settings = settings.shaped_like(parent)
        if not isinstance(parent, Bert):  # RoBERTa and its kin have only the masked word's head
            return replace(settings, objective="masked", next_sentence=False, span_boundary=False)
        if parent.settings.causal:
            return replace(settings, objective="left-to-right")
        return replace(settings, next_sentence=False) if parent.settings.segments < 2 else settings

    def adopt(self, parent: Model, text: Text, settings: BertTraining) -> Model:
        """A pooler or head that the parent lacks starts fresh. Heads that would go stale go."""
        if not isinstance(bert := parent.backbone, Bert):
            return parent
        change_settings(parent, {"causal": settings.objective == "left-to-right"})
        if settings.pairs and not bert.settings.pooler:
            bert.add_pooler()
        heads = {
            name: parent.heads[name] if name in parent.heads else HEADS[name](bert)
            for name in settings.head_names
        }
        return Model(bert, parent.tokenizer, heads, parent.origin)


RECIPE = BertRecipe()
