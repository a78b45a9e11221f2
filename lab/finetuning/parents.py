"""Which pretrained model a fine-tuned one came from."""

import torch

from lab.errors import ModelError
from lab.finetuning.forgetting import paired_weights
from lab.finetuning.run import parent_name
from lab.model import Model

# A published model does not record its parent. These are the usual ones, by their layers, width
# and vocabulary, and `check_is_parent` then looks at the weights.
_USUAL_PARENTS = {
    (2, 128, 30_522): "google/bert_uncased_L-2_H-128_A-2",
    (12, 768, 30_522): "google-bert/bert-base-uncased",
    (12, 768, 28_996): "google-bert/bert-base-cased",
    (12, 768, 119_547): "google-bert/bert-base-multilingual-cased",
    (6, 768, 30_522): "distilbert/distilbert-base-uncased",
    (6, 768, 28_996): "distilbert/distilbert-base-cased",
    (12, 768, 50_265): "FacebookAI/roberta-base",
    (6, 768, 50_265): "distilbert/distilroberta-base",
    (12, 768, 250_002): "FacebookAI/xlm-roberta-base",
    (12, 768, 50_257): "openai-community/gpt2",
    (6, 768, 50_257): "distilbert/distilgpt2",
}
_LEAST_COSINE = 0.5  # unrelated weights have one near 0, and fine-tuned ones near 1


def likely_parent(model: Model) -> str:
    """A name that `lab.load` takes."""
    if name := parent_name(model):
        return name
    vocabulary, width = model.backbone.embedding_table().shape
    if name := _USUAL_PARENTS.get((model.backbone.layers, width, vocabulary)):
        return name
    raise ModelError(f"{model.name} does not say which model it was tuned from: name its parent.")


def check_is_parent(parent: Model, model: Model) -> None:
    if fault := _difference(parent, model):
        raise ModelError(
            f"{model.name} was not fine-tuned from {parent.name}, as {fault}: name its parent."
        )


def _difference(parent: Model, model: Model) -> str | None:
    layers = paired_weights(parent, model)
    is_alike = all(layers) and all(old.shape == new.shape for each in layers for old, new in each)
    if parent.backbone.layers != model.backbone.layers or not is_alike:
        return "their networks differ"
    tokens = range(len(parent.tokenizer))
    if len(model.tokenizer) < len(tokens) or any(
        parent.tokenizer.token(each) != model.tokenizer.token(each) for each in tokens[::97]
    ):
        return "their vocabularies differ"
    matrices = [(old, new) for each in layers for old, new in each if old.ndim > 1]
    cosines = [
        torch.cosine_similarity(old.flatten(), new.flatten(), dim=0) for old, new in matrices
    ]
    if not torch.stack(cosines).mean() > _LEAST_COSINE:
        return "their weights are unrelated"
    return None
