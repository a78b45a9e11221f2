"""Lesson 6: attention and GPT."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

import lab
from lab.analysis.block_steps import HeadSteps, OpenReading
from lab.models.backbone import Mask, Request
from lab.models.blocks import Block, TransformerSettings
from widgets.lessons.exercises import Cases, Function, exercise


def _heads(name: str) -> Iterator[HeadSteps]:
    model = lab.load(name)
    opened = OpenReading(model, model.align("The dog slept."))
    return (opened.head(layer, head) for layer, head in ((0, 0), (1, 2), (3, 1)))


def attention_weights(queries: Tensor, keys: Tensor) -> Tensor:
    return (queries @ keys.T / math.sqrt(keys.shape[-1])).softmax(dim=-1)


@exercise(
    attention_weights,
    "queries @ keys.T has a row for each query. softmax(dim=-1) works along each row.",
    {
        "Divide the products by the square root of d.": lambda q, k: (q @ k.T).softmax(1),
        "d is the width of a key, and not the number of keys.": lambda q, k: (
            q @ k.T / len(k) ** 0.5
        ).softmax(1),
        "Each query's row must add up to 1, not each column.": lambda q, k: (
            q @ k.T / k.shape[1] ** 0.5
        ).softmax(0),
    },
    takes_numpy_too=True,
)
def _attention_weights() -> Cases:
    for head in _heads("bert-mini"):
        yield (torch.tensor(head.queries), torch.tensor(head.keys)), head.weights


def causal_weights(scores: Tensor) -> Tensor:
    allowed = torch.ones_like(scores, dtype=torch.bool).tril()
    return scores.masked_fill(~allowed, -math.inf).softmax(dim=-1)


@exercise(
    causal_weights,
    "tril() keeps the entries whose key is not after the query. masked_fill replaces the others.",
    {
        "A score of 0 still gets weight. Put minus infinity there.": lambda s: s.tril().softmax(1),
        "Mask before the softmax, so that rows add up to 1.": lambda s: s.softmax(1).tril(),
    },
    takes_numpy_too=True,
)
def _causal_weights() -> Cases:
    return (((torch.tensor(head.scaled),), head.weights) for head in _heads("gpt-mini"))


def attend(queries: Tensor, keys: Tensor, values: Tensor, allowed: Tensor) -> tuple[Tensor, Tensor]:
    scores = queries @ keys.mT / math.sqrt(keys.shape[-1])
    weights = scores.masked_fill(~allowed, -math.inf).softmax(dim=-1)
    return weights @ values, weights


def _masked_by(mask: Function) -> Function:
    return lambda q, k, v, allowed: attend(q, k, v, mask(allowed))


@exercise(
    attend,
    "keys.mT swaps only the last two axes, and @ works on those for every text and head at once.",
    {
        "Divide the products by the square root of d.": lambda q, *rest: attend(
            q * q.shape[-1] ** 0.5, *rest
        ),
        "Hide the keys that are not allowed.": _masked_by(torch.ones_like),
        "Use `allowed` itself: not every mask is a triangle.": _masked_by(
            lambda allowed: torch.ones_like(allowed).tril()
        ),
        "The mixed values come first, and then the weights.": lambda *given: attend(*given)[::-1],
    },
)
def _attend() -> Cases:
    for name in ("gpt-mini", "bert-mini"):
        model = lab.load(name)
        batch = model.batch([model.align(text).encoding for text in ("The dog ran off.", "No.")])
        allowed = Mask.of(batch, "causal" in model.offers).allowed
        assert allowed is not None
        with torch.no_grad():
            steps = model.backbone(batch, Request(steps=True)).steps[1]
        given = [steps[each].cpu() for each in ("queries", "keys", "values")]
        allowed = allowed.expand(-1, -1, batch.ids.shape[1], -1).cpu().clone()
        yield (*given, allowed), (steps["mixed"], steps["weights"])


def block_parameters(width: int) -> int:
    attention = 4 * (width * width + width)
    feed_forward = width * 4 * width + 4 * width + 4 * width * width + width
    norms = 2 * 2 * width
    return attention + feed_forward + norms


@exercise(
    block_parameters,
    "A linear map from m to n has m * n + n parameters. There are six, and a norm has 2 * width.",
    {
        "That counts the matrices. Add the biases and the norms.": lambda width: 12 * width**2,
        "Each of the two norms has a scale and a shift.": lambda width: 12 * width**2 + 9 * width,
    },
)
def _block_parameters() -> Cases:
    for width in (4, 160, 768):
        with torch.device("meta"):
            block = Block(TransformerSettings(1, width=width, heads=4, feed_forward=4 * width), 0)
        yield (width,), sum(parameter.numel() for parameter in block.parameters())
