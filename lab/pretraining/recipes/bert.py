"""Setting up a run of BERT."""

from dataclasses import replace

import torch

from lab.model import Model
from lab.models.backbone import Backbone
from lab.models.bert import HEADS, Bert, build
from lab.models.own_modules import own_module
from lab.pretraining.bert_objective import BertObjective
from lab.pretraining.bert_settings import SIZES, BertTraining
from lab.pretraining.recipe import Cell, Name, Recipe, Text
from lab.pretraining.tokenizers import train_wordpiece
from lab.text.tokenizer import PieceTokenizer
from lab.weights.copies import change_settings
from lab.weights.networks import ADAPTER, Network, family_of

_AMPLITUDE, _SPREAD = 0.03, 0.08
_SLOWEST, _FASTEST = 0.15, 1.3  # radians a position, for rows of a few dozen tokens


class BertRecipe(Recipe[BertTraining]):
    sizes = SIZES
    objective = BertObjective
    takes = ("schedule", "masking", "attention", "block")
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
            _lean_towards_neighbours(model.backbone, torch.initial_seed())

    def rows_in_words(
        self, objective: BertObjective, step: int, count: int, name: Name
    ) -> list[list[Cell]]:
        """A random replacement that hits the token itself counts as kept."""
        tensors = objective.draw(step, range(min(count, objective.rows))).tensors
        answers = dict(zip(tensors["places"].tolist(), tensors["targets"].tolist(), strict=True))
        width, lengths = tensors["ids"].shape[1], tensors["real"].sum(dim=1).tolist()

        def cell(token: int, answer: int | None) -> Cell:
            if answer is None:
                return Cell(name(token))
            fate = {answer: "kept", objective.vocabulary.mask_id: "mask"}.get(token, "random")
            return Cell(name(token), name(answer), fate if objective.is_masked else "")

        return [
            [cell(ids[place], answers.get(row * width + place)) for place in range(lengths[row])]
            for row, ids in enumerate(tensors["ids"].tolist())
        ]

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


@torch.no_grad()
def _lean_towards_neighbours(bert: Bert, seed: int) -> None:
    """Fresh weights from which a very small BERT learns to use context within minutes.

    From BERT's own start, every position looks like every other, so attention is even, and [MASK]
    learns only token frequencies for thousands of steps. Here positions start as sinusoids, as in
    the first Transformer, and each block's keys as its queries, so that attention leans towards
    what is near. All of these weights are then trained as usual.
    """
    context, width = bert.positions.weight.shape
    angles = torch.arange(context)[:, None] * torch.linspace(_SLOWEST, _FASTEST, (width + 1) // 2)
    bert.positions.weight.copy_(
        _AMPLITUDE * torch.cat([angles.sin(), angles.cos()], dim=1)[:, :width]
    )
    dice = torch.Generator().manual_seed(seed)
    for block in () if own_module(bert) else bert.blocks:  # a user's module starts as it likes
        shared = _SPREAD * torch.randn(width, width, generator=dice)
        for name in ("query", "key"):
            block.get_parameter(f"attention.{name}.weight").copy_(shared)


RECIPE = BertRecipe()
