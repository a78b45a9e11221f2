"""Pretraining BERT against transformers' BertForPreTraining with its collator."""

from tests.benchmarks import training_transformers as both

NAMES = ["train_bert", "train_bert_base"]


def measure(toy=False):
    small = both.SMALL | {"steps": 20, "batch": 32, "rate": 1e-3}
    base = both.base(length=128, context=512) | {"steps": 6, "batch": 32, "rate": 1e-4}
    sizes = zip(NAMES, (small, base), strict=True)
    return {name: both.measure("bert", 30_522, 0.15, size, toy) for name, size in sizes}
