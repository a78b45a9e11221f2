"""Pretraining BERT (Devlin et al. 2019): masked words and the next sentence, learned together.

The network is in lab/models/bert.py. A row of a batch is [CLS] A [SEP] B [SEP], where B follows A
half of the time, and is otherwise from elsewhere. The loop adds `masked_word_loss` and
`next_sentence_loss`. SpanBERT (Joshi et al. 2020) has `span_boundary_loss` in place of the second.

`bert_pairs.py` cuts such rows from a corpus, and `bert_objective.py` pads them into batches for
the loop. `bert_settings.py` has the sizes, of which "base" and "large" are the paper's.

Departures:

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

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from lab.models.bert import SpanBoundaryHead
from lab.pretraining.bert_settings import BertTraining
from lab.pretraining.transformer import guessing_loss
from lab.text.masking import Recipe, mask_ids
from lab.text.pieces import Ids, Vocabulary
from lab.training import schedules
from lab.training.muon import Muon, matrices_of
from lab.training.optimisers import adamw


@dataclass(frozen=True, eq=False)
class Cloze:
    """One row as the model reads it, and the tokens that it must guess."""

    read: Ids  # (token)
    places: Ids  # (target): where a token is guessed
    targets: Ids  # (target): the right answers
    spans: Ids  # (span, 2): where each hidden stretch starts and ends


def hide_words(ids: Ids, vocabulary: Vocabulary, rng: Generator, masking: Recipe) -> Cloze:
    """Task 1 chooses 15% of the tokens. Of those, 80% become [MASK], 10% become a random token and
    10% stay, so that the model cannot tell which of the tokens that it reads will be asked for."""
    masked = mask_ids(ids, vocabulary, rng, masking)
    return Cloze(masked.ids, masked.positions, ids[masked.positions], masked.spans)


def next_words(ids: Ids) -> Cloze:
    """The paper's left-to-right ablation hides nothing, and asks each token for the next one."""
    return Cloze(ids, np.arange(len(ids) - 1), ids[1:], np.empty((0, 2), np.int64))


def masked_word_loss(head: nn.Module, top: Tensor, places: Tensor, targets: Tensor) -> Tensor:
    """-log P(the hidden token | all the rest), from the top layer (batch, token, width).

    Only the chosen places are scored. They count through the rows of the batch, end to end.
    """
    chosen = top.flatten(0, 1).index_select(0, places)  # (target, width)
    return guessing_loss(head, chosen, targets)


def next_sentence_loss(head: nn.Module, top: Tensor, labels: Tensor) -> Tensor:
    """Task 2 asks the state of [CLS] whether B really follows A."""
    scores = head(top).float()  # (batch, 2)
    return functional.cross_entropy(scores, labels, reduction="sum")


def span_boundary_loss(
    head: SpanBoundaryHead, top: Tensor, places: Tensor, targets: Tensor, edges: Tensor
) -> Tensor:
    """SpanBERT guesses each hidden token again, from the two states just outside its span.

    `edges` (2, target) holds their places.
    """
    before, after = (top.flatten(0, 1).index_select(0, side) for side in edges)  # (target, width)
    return guessing_loss(head, head.between(before, after, places - edges[0] - 1), targets)


def learning_rate(step: int, steps: int, peak: float, warm_up: int) -> float:
    """It rises in a line through the warm-up, and then falls in a line to zero."""
    return schedules.linear(step, steps, peak, warm_up)


def optimiser(whole: nn.Module, bert: nn.Module, settings: BertTraining) -> torch.optim.Optimizer:
    """Adam, with a weight decay that is kept apart from the gradient. `whole` has the heads too."""
    if settings.optimiser == "muon":
        return Muon(whole, matrices_of(bert), decay=settings.decay)
    decay, corrects = settings.decay, settings.bias_correction
    return adamw(whole, decay=decay, epsilon=1e-6, bias_correction=corrects)
