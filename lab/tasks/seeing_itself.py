"""Why a language model cannot simply read both ways.

The state at each position guesses the next token. Let it look at every token but that one, and
one layer is safe. But its neighbours have read the answer, and in the second layer it reads them.
"""

from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lab.errors import ModelError
from lab.model import Model, require_internals
from lab.models.backbone import Batch, Mask, Request
from lab.progress import Progress, silent
from lab.text.pieces import describe_vocabulary
from lab.trace import Floats

Reader = Literal["left-to-right", "both-ways", "masked"]

_TOKENS_PER_BATCH = 256


def attention_mask(reader: Reader, length: int) -> NDArray[np.bool_]:
    """(query, key): who may look at whom. "left-to-right" is GPT's mask and "masked" is BERT's,
    as our models make them. "both-ways" hides from each position only the token that it guesses."""
    if reader == "both-ways":
        return ~np.eye(length, k=1, dtype=bool)
    allowed = Mask.of(Batch(torch.zeros(1, length)), causal=reader == "left-to-right").allowed
    return np.ones((length, length), dtype=bool) if allowed is None else allowed.numpy()


@torch.inference_mode()
def leaks(
    model: Model, ids: list[int], reader: Reader, layers: int, progress: Progress = silent
) -> Floats:
    """(token, layer): swap one token for another, and see how far the state that has to guess it
    moves, as a share of that state's length. Zero means that the answer did not reach it.

    The model's own weights are run under the reader's mask. Layer 0 is the input layer. The row of
    the first token, which has no position before it, is zero. The "masked" reader guesses at the
    token's own position, where it has put [MASK].
    """
    require_internals(model)
    if reader == "masked" and "mask" not in model.tokenizer.roles:
        raise ModelError(f"{model.name} has no mask token: choose a masked model such as BERT.")
    allowed = torch.tensor(attention_mask(reader, len(ids)), device=model.device)

    def restrict(_: int, weights: Tensor) -> Tensor:
        kept = weights * allowed
        return kept / kept.sum(dim=-1, keepdim=True).clamp(min=1e-30)

    others = describe_vocabulary(model.tokenizer).ordinary_ids
    usual, spare = others[len(others) // 2 :][:2].tolist()  # any other token would do
    request = Request(causal=False, edit_attention=restrict)
    moved = np.zeros((len(ids), min(layers, model.backbone.layers) + 1), dtype=np.float32)
    at_once = max(1, _TOKENS_PER_BATCH // (2 * len(ids)))
    for first in range(1, len(ids), at_once):
        progress("Swapping each token", first / len(ids))
        answers = list(range(first, min(first + at_once, len(ids))))
        pairs = torch.tensor(ids).repeat(len(answers), 2, 1)  # (answer, true or swapped, token)
        for pair, answer in zip(pairs, answers, strict=True):
            pair[1, answer] = spare if ids[answer] == usual else usual
            if reader == "masked":
                pair[:, answer] = model.tokenizer.roles["mask"]
        reading = model.backbone(Batch(pairs.flatten(0, 1).to(model.device)), request)
        states = torch.stack(reading.states[: moved.shape[1]], dim=2).unflatten(0, (-1, 2))
        for pair, answer in zip(states.float().cpu(), answers, strict=True):
            true, swapped = pair[:, answer if reader == "masked" else answer - 1]
            moved[answer] = ((true - swapped).norm(dim=-1) / true.norm(dim=-1)).numpy()
    return np.where(moved < 1e-4, np.float32(0), moved)  # rounding error
