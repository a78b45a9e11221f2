"""Pretraining GPT against transformers' GPT2LMHeadModel. Both have GPT-2's pre-norm blocks."""

from tests.benchmarks import training_transformers as both

NAMES = ["train_gpt", "train_gpt_base"]


def measure(toy=False):
    small = both.SMALL | {"steps": 24, "batch": 16, "rate": 1e-3}
    base = both.base(length=1024) | {"steps": 6, "batch": 2, "rate": 1e-4}
    sizes = zip(NAMES, (30_522, 50_257), (small, base), strict=True)
    return {
        name: both.measure("gpt", pieces, 1.0, size | {"pre_norm": True}, toy)
        for name, pieces, size in sizes
    }
