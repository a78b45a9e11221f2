"""What each way feeds in, freezes and adds. All of it is read from real models."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from typing import Any

import torch

from lab.data.rows import Example, Examples
from lab.downstream.answers import head_of
from lab.downstream.forms import Former
from lab.downstream.rows import ADDED, Row
from lab.finetuning.assembly import assemble
from lab.finetuning.backbones import storable
from lab.finetuning.settings import COMBINATIONS, usual_tuning
from lab.finetuning.trial import Trial
from lab.model import Model
from lab.progress import Progress
from widgets.frame.layer_names import layer_names
from widgets.frame.registry import load
from widgets.frame.view import Data

_FAMILIES = {
    "word2vec": "full",
    "ELMo": "frozen",
    "ULMFiT": "ulmfit",
    "GPT": "full",
    "BERT": "full",
}
_MOST_TOKENS = 14

Token = tuple[Any, ...]  # its text, its part and, in tagging, whether the head reads it


def _size(parameters: Iterable[torch.nn.Parameter]) -> int:
    return sum(each.numel() for each in parameters)


def _learns(parameters: Iterable[torch.nn.Parameter]) -> bool:
    return any(each.requires_grad for each in parameters)


def way(parent: Model, trial: Trial, example: Example) -> Data:
    model, head = trial.model, head_of(trial.model)
    added = _size(model.backbone.parameters()) - _size(parent.backbone.parameters())
    groups = model.backbone.layer_groups()[::-1]
    is_fresh = trial.run.made["strategy"] == "scratch"
    learning, is_lora = trial.run.trainable, trial.run.made["strategy"] == "lora"
    own = _size(head.parameters()) + added
    return {
        "layers": [
            {"name": name, "size": _size(group), "learns": not is_lora and _learns(group)}
            for name, group in zip(layer_names(model), groups, strict=True)
        ],
        "head": _size(head.scores.parameters()),
        "mix": _size(head.mix.parameters()) if head.mix else 0,
        "newRows": added,
        "new": learning if is_fresh or is_lora else own,
        "lora": {"size": learning - own} if is_lora else None,
        "learning": learning,
        "outputs": head.shape.outputs,
        "hidden": head.shape.hidden,
        "form": form(model, example),
    }


def family_forms(train: Examples, example: Example, progress: Progress) -> list[Data]:
    """Each family's mini, set up for this task in the way of its own paper."""
    found = []
    for family, strategy in _FAMILIES.items():
        progress("Drawing the input forms", None)
        mini = storable(load(f"{family.lower()}-mini", progress))
        strategy = strategy if train.task in COMBINATIONS[strategy] else "full"
        with torch.random.fork_rng(devices=[]):
            model = assemble(mini, strategy, usual_tuning(strategy, mini), train, progress)
        found.append({"family": family, **form(model, example)})
    return found


def form(model: Model, example: Example) -> Data:
    shape = head_of(model).shape
    rows = next(iter(Former(model.tokenizer, shape).groups(example)), [])
    if not rows:
        return {"tokens": [], "rows": 0, "reads": ""}
    if shape.kind == "choice":
        context = " ".join(filter(None, [example.text, example.pair]))
        example = replace(example, text=context, pair=example.choices[0])
    elif shape.kind == "tagging":
        example = replace(example, text=" ".join(example.words))
    tokens = _tokens(model, rows[0], example)
    if shape.kind == "tagging":  # a word is read at one of its pieces
        read = set(rows[0].places.values())
        tokens = [(*token, place in read) for place, token in enumerate(tokens)]
    reads = shape.pooling if shape.is_pooled else shape.kind
    return {"tokens": _shortened(tokens), "rows": len(rows), "reads": reads}


def _tokens(model: Model, row: Row, example: Example) -> list[Token]:
    """Each with its part. A piece is shown as the characters that it stands for."""
    markers = dict(zip(head_of(model).shape.markers, ("Start", "Delim", "Extract"), strict=False))
    texts = example.text, example.pair or ""
    places = zip(row.ids.tolist(), row.parts.tolist(), row.offsets.tolist(), strict=True)
    return [
        (
            markers.get(number) or model.tokenizer.token(number)
            if part == ADDED
            else texts[part][start:end].strip()[:20],
            part,
        )
        for number, part, (start, end) in places
    ]


def _shortened(tokens: list[Token]) -> list[Token]:
    runs = [list(run) for _, run in groupby(tokens, key=lambda token: token[1])]
    room = _MOST_TOKENS // max(1, len({token[1] for token in tokens} - {ADDED})) - 2
    return [
        token
        for run in runs
        for token in (run if len(run) <= room else [*run[: room - 3], ("…", run[0][1]), *run[-2:]])
    ]
