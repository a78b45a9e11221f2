"""What ELMo's two language models expect of each word, one from the left and one from the right."""

from dataclasses import dataclass

import torch

from lab.errors import ModelError
from lab.model import Model


@dataclass(frozen=True)
class Expectation:
    guesses: list[tuple[str, float]]  # the likeliest words, with their probabilities
    probability: float  # of the word that stands there; of "<unk>" if it cannot be predicted
    rank: int  # counted from 1


@torch.inference_mode()
def expectations(model: Model, text: str, count: int = 8) -> list[tuple[Expectation, Expectation]]:
    """What ELMo expects at each word, from the words before it and from the words after it."""
    if "both_ways" not in model.offers:
        raise ModelError(f"{model.name} does not predict both ways: choose elmo-mini.")
    aligned = model.align(text)
    top = model.backbone(model.batch([aligned.encoding])).states[-1][0]
    chances = model.heads["both_ways"](top).softmax(dim=-1).cpu()  # (token, direction, word)

    def expected(token: int, way: int) -> Expectation:
        row = chances[token + 1 if way else token - 1, way]  # at the neighbour that was read last
        best, own = row.topk(min(count, len(row))), row[aligned.encoding.ids[token]]
        words = map(model.tokenizer.token, best.indices.tolist())
        guesses = list(zip(words, best.values.tolist(), strict=True))
        return Expectation(guesses, float(own), int((row > own).sum()) + 1)

    return [(expected(token, 0), expected(token, 1)) for (token,) in aligned.pieces]
