"""A fine-tuned model as one of transformers' classes for tasks.

Their heads differ a little from ours, so ours is rewritten into an equal one of their form. The
result is then put to both libraries, and refused unless their scores agree.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import tokenizers
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional

from lab.data.rows import Example
from lab.downstream.answers import as_examples, head_of, scores_of
from lab.downstream.shape import TaskShape
from lab.errors import ModelError
from lab.model import Model
from lab.models.bert import Bert
from lab.weights.published_heads import KEPT, KEPT_FIELDS

Map = tuple[Tensor, Tensor]  # a linear map's weight and bias

_CLASSES: dict[str, Any] = {
    "classification": transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING,
    "regression": transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING,
    "tagging": transformers.MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING,
    "questions": transformers.MODEL_FOR_QUESTION_ANSWERING_MAPPING,
    "choice": transformers.MODEL_FOR_MULTIPLE_CHOICE_MAPPING,
}
_CHOOSING_GPTS = {"gpt2": "GPT2DoubleHeadsModel", "openai-gpt": "OpenAIGPTDoubleHeadsModel"}
_SMALL = 2**-10  # tanh is the identity, to five digits, on states that are scaled by this
_TEXT, _PAIR = "a b", "c"


def with_markers(backend: tokenizers.Tokenizer, markers: tuple[int, ...]) -> tokenizers.Tokenizer:
    """A copy that lays out its input as GPT's paper does: Start text Delim pair Extract."""
    marked = tokenizers.Tokenizer.from_str(backend.to_str())
    roles = dict(zip(markers, ("start", "delim", "extract"), strict=True))
    numbers = range(marked.get_vocab_size(), markers[-1] + 1)  # a table may have spare rows
    marked.add_special_tokens([f"<|{roles.get(each, 'unused')}-{each}|>" for each in numbers])
    start, delim, extract = names = [marked.id_to_token(each) for each in markers]
    marked.post_processor = tokenizers.processors.TemplateProcessing(
        [start, "$A", extract],
        [start, "$A", delim, "$B", extract],
        list(zip(names, markers, strict=True)),
    )
    return marked


@torch.no_grad()
def their_task_model(
    model: Model, settings: Mapping[str, Any], weights: Mapping[str, Tensor], tokenizer: Any
) -> Any:
    """`settings` and `weights` are the backbone's, by their names, and `tokenizer` is theirs."""
    shape = head_of(model).shape
    if reason := _why_not(shape):
        raise _refusal(model, reason)
    config = transformers.AutoConfig.for_model(**{**settings, **_task_settings(shape)})
    config.pad_token_id = tokenizer.pad_token_id if shape.markers else config.pad_token_id
    if shape.kind == "choice" and config.model_type in _CHOOSING_GPTS:
        kind = getattr(transformers, _CHOOSING_GPTS[config.model_type])
    elif type(config) in _CLASSES[shape.kind]:
        kind = _CLASSES[shape.kind][type(config)]
    else:
        raise _refusal(model, f"for {shape.kind} on {config.model_type}")
    with torch.random.fork_rng(devices=[]):
        theirs = kind(config).eval()
    prefix = f"{theirs.base_model_prefix}."
    body = {name.removeprefix(prefix): tensor for name, tensor in weights.items()}
    linears = _their_linears(theirs, shape)
    for maps in _equal_forms(_our_maps(model), linears):
        theirs.base_model.load_state_dict(body, strict=False)
        for linear, (weight, bias) in zip(linears, maps, strict=True):
            linear.weight.copy_(weight)
            if linear.bias is None:
                _add_through_last_norm(theirs.base_model, weight, bias)
            else:
                linear.bias.copy_(bias)
        if _scores_agree(model, theirs, tokenizer):
            return theirs
    raise _refusal(model, f"on {config.model_type} that gives the same scores")


def _why_not(shape: TaskShape) -> str | None:
    if shape.kind not in _CLASSES:
        return f"for {shape.kind}"
    if shape.layers != "top" or shape.lstm_width:
        return "with a mix of layers or a BiLSTM"
    if shape.is_pooled and shape.pooling not in ("first", "last"):
        return "that pools all of a text's states"
    return "that reads a pair in both orders" if shape.both_orders else None


def _refusal(model: Model, reason: str) -> ModelError:
    return ModelError(
        f"transformers has no head {reason}, so {model.name} would lose its task there: "
        "to save the network alone, add --backbone (backbone=True in Python)."
    )


def _task_settings(shape: TaskShape) -> dict[str, Any]:
    unnamed = ("start", "end") if shape.kind == "questions" else ("score",)
    labels = shape.labels if shape.kind in ("classification", "tagging") else unnamed
    problems = {"classification": "single_label_classification", "regression": "regression"}
    return {
        "id2label": dict(enumerate(labels)),
        "label2id": {label: number for number, label in enumerate(labels)},
        "problem_type": problems.get(shape.kind),
        KEPT: {name: getattr(shape, name) for name in KEPT_FIELDS},
    }


def _our_maps(model: Model) -> list[Map]:
    """From the top state to the scores. Those of regression are in the data's own units."""
    head, backbone = head_of(model), model.backbone
    linears = [part for part in head.scores if isinstance(part, nn.Linear)]
    if head.shape.is_pooled and isinstance(backbone, Bert) and backbone.pooler:
        linears.insert(0, backbone.pooler)
    *lower, (weight, bias) = [(each.weight.cpu(), each.bias.cpu()) for each in linears]
    return [*lower, (weight * head.shape.spread, bias * head.shape.spread + head.shape.centre)]


def _their_linears(theirs: Any, shape: TaskShape) -> list[nn.Linear]:
    body = theirs.base_model
    parts = [
        each for each in theirs.children() if each not in (body, theirs.get_output_embeddings())
    ]
    if shape.is_pooled and (pooler := getattr(body, "pooler", None)):
        parts.insert(0, pooler)
    return [each for part in parts for each in part.modules() if isinstance(each, nn.Linear)]


def _equal_forms(ours: list[Map], theirs: list[nn.Linear]) -> Iterator[list[Map]]:
    """Where they have a hidden layer and we have none, it must pass our scores on unchanged."""
    if [weight.shape for weight, _ in ours] == [each.weight.shape for each in theirs]:
        yield ours
    if (len(ours), len(theirs)) != (1, 2):
        return
    [(weight, bias)], (hidden, width) = ours, theirs[0].weight.shape
    if hidden == width:  # through tanh
        yield [(_SMALL * torch.eye(width), torch.zeros(width)), (weight / _SMALL, bias)]
    if (spare := hidden - 2 * len(weight)) >= 0:  # for ReLU and GELU, f(x) - f(-x) = x
        both = functional.pad(torch.cat([weight, -weight]), (0, 0, 0, spare))
        same = torch.eye(len(weight))
        difference = functional.pad(torch.cat([same, -same], dim=1), (0, spare))
        yield [(both, torch.zeros(hidden)), (difference, bias)]


def _add_through_last_norm(body: nn.Module, weight: Tensor, bias: Tensor) -> None:
    """Their GPTs score with no bias. A shift of the top state has the same effect."""
    norms = [each for each in body.modules() if isinstance(each, nn.LayerNorm)]
    if norms and norms[-1].bias is not None:
        norms[-1].bias.add_((torch.linalg.pinv(weight.double()) @ bias.double()).float())


def _scores_agree(model: Model, theirs: Any, tokenizer: Any) -> bool:
    shape = head_of(model).shape
    if shape.kind == "choice":
        example = Example(_TEXT, choices=(_PAIR, _TEXT))
        rows = [tokenizer(_TEXT, choice, return_tensors="pt") for choice in example.choices]
        found = [theirs(**{name: each[None] for name, each in row.items()}) for row in rows]
        scores = torch.cat([each.get("mc_logits", each.logits).flatten() for each in found])
    else:
        example = Example(_TEXT, _PAIR if shape.reads_two_texts else None)
        output = theirs(**tokenizer(example.text, example.pair, return_tensors="pt"))
        names = ["start_logits", "end_logits"] if shape.kind == "questions" else ["logits"]
        scores = torch.stack([output[name][0] for name in names], dim=-1).squeeze(-1)
    [[([row, *_], numbers)]] = scores_of(model, as_examples([example], shape))
    ours = torch.from_numpy(numbers) * shape.spread + shape.centre
    if ours.shape != scores.shape:
        return False
    if shape.kind == "questions":
        ours, scores = ours[row.parts == 1], scores[row.parts == 1]
    return torch.allclose(scores, ours, rtol=1e-4, atol=1e-3 * shape.spread)
