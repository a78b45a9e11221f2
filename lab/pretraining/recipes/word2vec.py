"""Setting up a run of word2vec."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice

import torch

from lab.model import Model
from lab.models.backbone import Backbone
from lab.models.static import Static
from lab.models.word2vec import OUTPUT, OutputTable, Word2Vec, Word2VecShape
from lab.pretraining.recipe import Cell, Name, Recipe, Text
from lab.pretraining.tokenizers import WORD_ROLES, train_words, word_tokenizer
from lab.pretraining.word2vec import SIZES, Word2VecObjective, Word2VecSettings
from lab.text.tokenizer import PieceTokenizer, WordTokenizer
from lab.weights.alterations import require_stock_call
from lab.weights.networks import Network

BETWEEN = " │ "  # two windows


class Word2VecRecipe(Recipe[Word2VecSettings]):
    sizes: Mapping[str, Word2VecSettings] = SIZES

    def tokenizer(self, text: Text, settings: Word2VecSettings) -> PieceTokenizer:
        return train_words(
            text.training,
            settings.vocabulary,
            min_count=settings.min_count,
            lower=settings.lower,
            progress=text.progress,
        )

    def network(self, settings: Word2VecSettings, vocabulary: int) -> Network:
        shape = Word2VecShape(vocabulary, settings.width)
        backbone = Word2Vec(shape)
        backbone.table.detach()[: len(WORD_ROLES)] = 0  # an unknown word is never trained
        return backbone, {OUTPUT: OutputTable(shape)}

    def objective(
        self, model: Model, text: Text, settings: Word2VecSettings, seed: int
    ) -> Word2VecObjective:
        return Word2VecObjective(model, *text.tokens(model.tokenizer), settings, seed)

    def rows_in_words(
        self, objective: Word2VecObjective, step: int, count: int, name: Name
    ) -> list[list[Cell]]:
        """Those windows of each passage that do not overlap."""
        visits = range(step * objective.rows, (step + 1) * objective.rows)
        return list(islice(filter(None, (_windows(objective, at, name) for at in visits)), count))

    def accepts(self, parent: Model) -> bool:
        is_storable = isinstance(parent.tokenizer, PieceTokenizer | WordTokenizer)
        return isinstance(parent.backbone, Static) and is_storable

    def settings_for(self, parent: Backbone, settings: Word2VecSettings) -> Word2VecSettings:
        vocabulary, width = parent.embedding_table().shape
        return replace(settings, vocabulary=vocabulary, width=width)

    def adopt(self, parent: Model, text: Text, settings: Word2VecSettings) -> Model:
        """A file of vectors, or another model's embeddings, has no output table: it starts at 0."""
        advice = "start from the model as it was loaded"
        require_stock_call(parent.backbone, Static, advice)
        if isinstance(parent.backbone, Word2Vec) and OUTPUT in parent.heads:
            require_stock_call(parent.heads[OUTPUT], OutputTable, advice)
            return parent
        tokenizer, table = parent.tokenizer, parent.backbone.embedding_table().detach().float()
        if isinstance(tokenizer, WordTokenizer):
            rows, words = tokenizer.ids, tokenizer.words[:-1]
            unknown = tokenizer.roles["unk"]
            tokenizer = word_tokenizer(words, lower=all(word == word.lower() for word in words))
            table = table[[rows.get(tokenizer.token(i), unknown) for i in range(len(tokenizer))]]
        shape = Word2VecShape(*table.shape)
        backbone = Word2Vec(shape)
        with torch.no_grad():
            backbone.table.copy_(table)
        backbone.requires_grad_(parent.backbone.embedding_table().requires_grad)
        return Model(backbone, tokenizer, {OUTPUT: OutputTable(shape)}, parent.origin)


def _windows(objective: Word2VecObjective, visit: int, name: Name) -> list[Cell]:
    windows = objective.sampler.windows(range(visit, visit + 1))
    words, cells, free = [name(word) for word in windows.words.tolist()], [], 0
    for centre, word in enumerate(words):
        first, last = centre - windows.before[centre], centre + windows.after[centre]
        if first < free or first == last:
            continue
        together, alone = (word, "") if objective.cbow else ("", word)
        cells += [Cell(neighbour, alone) for neighbour in words[first:centre]]
        cells += [Cell("", together, "mask")]
        cells += [Cell(neighbour, alone) for neighbour in words[centre + 1 : last + 1]]
        cells += [Cell(BETWEEN)]
        free = last + 1
    return cells[:-1]


RECIPE = Word2VecRecipe()
