"""The task heads of published fine-tuned models, put into our own `TaskHead`."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from lab.downstream.head import TaskHead
from lab.downstream.shape import Kind, TaskShape
from lab.errors import ModelError
from lab.models.backbone import Backbone
from lab.models.bert import Bert

_KINDS: dict[str, Kind] = {
    "SequenceClassification": "classification",
    "TokenClassification": "tagging",
    "QuestionAnswering": "questions",
    "MultipleChoice": "choice",
    "GPT2DoubleHeadsModel": "choice",
    "OpenAIGPTDoubleHeadsModel": "choice",
}
_ROBERTA = (["classifier.dense", "classifier.out_proj"], {"pooling": "first", "activation": "tanh"})
# Each architecture classifies a text in its own way: its linear maps, and the rest.
_CLASSIFIERS: dict[str, tuple[list[str], dict[str, Any]]] = {
    "bert": (["classifier"], {"pooling": "first"}),
    "distilbert": (["pre_classifier", "classifier"], {"pooling": "first"}),
    "gpt2": (["score"], {"pooling": "last"}),
    "openai-gpt": (["score"], {"pooling": "last"}),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
}
_CHOOSERS = {
    **_CLASSIFIERS,
    **dict.fromkeys(
        ("gpt2", "openai-gpt"), (["multiple_choice_head.summary"], {"pooling": "last"})
    ),
    **dict.fromkeys(
        ("roberta", "xlm-roberta"), (["roberta.pooler.dense", "classifier"], _ROBERTA[1])
    ),
}
# What transformers has no setting for. An exported model keeps it under this name in its config.
KEPT = "transfer_lab"
KEPT_FIELDS = {"pairs": bool, "abstains": bool, "last_piece": bool, "length": int, "markers": list}
_QUESTION_LENGTH = 384


def task_kind(config: Mapping[str, Any]) -> Kind | None:
    architectures = config.get("architectures") or [""]
    return _KINDS.get(str(architectures[0]).rpartition("For")[2])


def task_head(
    backbone: Backbone, config: Mapping[str, Any], weights: Mapping[str, Tensor], name: str
) -> TaskHead | None:
    """None if the model has no head of a form that is known here."""
    kind = task_kind(config)
    maps: list[str] = ["qa_outputs" if kind == "questions" else "classifier"]
    rest: dict[str, Any] = {}
    if kind in ("classification", "choice"):
        forms = _CHOOSERS if kind == "choice" else _CLASSIFIERS
        maps, rest = forms.get(config["model_type"], ([], {}))
        is_pooler_lost = config["model_type"] == "bert" and not isinstance(backbone, Bert)
        if is_pooler_lost or config.get("problem_type") == "multi_label_classification":
            return None
    if not (kind and maps and all(f"{each}.weight" in weights for each in maps)):
        return None
    hidden, width = weights[f"{maps[0]}.weight"].shape
    outputs = len(weights[f"{maps[-1]}.weight"])
    named = config.get("id2label") or {}
    length = backbone.context or _QUESTION_LENGTH
    shape = TaskShape(
        kind="regression" if kind == "classification" and outputs == 1 else kind,
        labels=tuple(str(named.get(str(number), f"LABEL_{number}")) for number in range(outputs)),
        pairs=None,
        abstains=kind == "questions",  # one that never learned to gives "no answer" a low score
        length=min(length, _QUESTION_LENGTH) if kind == "questions" else length,
        width=width,
        hidden=hidden if len(maps) > 1 else 0,
        **rest,
    )
    shape = replace(shape, **_kept(config, backbone, name))
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        head = TaskHead(backbone, shape)
        linears = [part for part in head.scores if isinstance(part, nn.Linear)]
        for linear, theirs in zip(linears, maps, strict=True):
            linear.weight.copy_(weights[f"{theirs}.weight"])
            linear.bias.copy_(weights.get(f"{theirs}.bias", torch.zeros(())))
    return head


def _kept(config: Mapping[str, Any], backbone: Backbone, name: str) -> dict[str, Any]:
    try:
        kept = {each: value for each, value in config.get(KEPT, {}).items() if value is not None}
        kept = {each: kept[each] for each in KEPT_FIELDS.keys() & kept}
        markers, ids = kept.get("markers", []), range(len(backbone.embedding_table()))
        is_sound = all(type(value) is KEPT_FIELDS[each] for each, value in kept.items())
        is_sound &= len(markers) in (0, 3) and all(each in ids for each in markers)
        if is_sound and 5 <= kept.get("length", 5) <= (backbone.context or math.inf):
            return kept | {"markers": tuple(markers)}
    except (AttributeError, TypeError):
        pass
    raise ModelError(f"The config.json of {name} has a wrong “{KEPT}”: convert the model again.")
