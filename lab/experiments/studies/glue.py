"""Each family learns as its paper does: word2vec and ELMo frozen under a BiLSTM, the others
fine-tuned. The minis had the same text and about the same time to pretrain. At laptop scale,
BERT-base has one seed and the usual rate, where the small models have three seeds and a search. The
questions of SQuAD 1.1 are then learned from SQuADShifts, and SQuAD 2.0 is split by article."""

from dataclasses import replace
from typing import Any

from lab.devices import choose_device
from lab.experiments import tasks
from lab.experiments.contest import Entry
from lab.experiments.jobs import SEEDS, Size
from lab.training.hardware import quickest_precision

_Arm = tuple[str, tuple[float, ...], dict[str, Any]]  # a model, its rates and its settings
_BILSTM = {"strategy": "frozen", "head": "bilstm", "dropout": 0.25}
_MINIS: dict[str, _Arm] = {
    "word2vec-mini": ("word2vec-mini", (1e-2, 3e-3), _BILSTM | {"layers": "none"}),
    "elmo-mini": ("elmo-mini", (1e-2, 3e-3), _BILSTM),
    "ulmfit-mini": ("ulmfit-mini", (6e-3, 2e-3), {}),
    "gpt-mini": ("gpt-mini", (1e-3, 3e-3), {}),
    "bert-mini": ("bert-mini", (1e-3, 3e-4), {}),
}
_TINY: _Arm = ("bert-tiny", (3e-4, 1e-3), {})
_UNTRAINED: _Arm = ("bert-tiny", (3e-4, 1e-3), {"strategy": "scratch"})
_RIVALS: dict[str, _Arm] = {
    "ELMo": ("elmo", (3e-4, 1e-3), _BILSTM | {"lstm_width": 300}),
    "GPT": ("openai-gpt", (3e-5, 6e-5), {}),
}
_LARGE = {"BERT-base": "bert-base-uncased", "BERT-large": "bert-large-uncased"}


def entries(size: Size) -> list[Entry]:
    if size.scale == "quick":
        chosen = [tasks.SST_2.sized(200, 200), tasks.STS_B.sized(80, 150)]
        chosen = [tasks.OPINIONS] if size.demonstration else chosen
        return [replace(each, rates=each.rates[:1]) for each in _all(chosen, _MINIS, epochs=2)]
    glue = tasks.COLA, tasks.SST_2, tasks.MRPC, tasks.STS_B, tasks.RTE
    small, readers = (
        _MINIS | {"BERT-tiny": _TINY},
        {"No pretraining": _UNTRAINED, "BERT-tiny": _TINY},
    )
    if size.scale == "paper":
        large: dict[str, _Arm] = {arm: (name, (2e-5, 4e-5), {}) for arm, name in _LARGE.items()}
        found = _all(tasks.whole(*glue, *tasks.LARGE_GLUE), small | large | _RIVALS, epochs=3)
        return found + _all(tasks.whole(tasks.SQUAD_1, tasks.SQUAD_2), readers | large, epochs=2)
    counts = 1500, 1000, 500, 700, 400
    chosen = [task.sized(count, 500) for task, count in zip(glue, counts, strict=True)]
    quickest = {"precision": quickest_precision(choose_device())}
    base = _all(chosen, {"BERT-base": (_LARGE["BERT-base"], (4e-5,), quickest)}, epochs=2)
    questions = [tasks.SQUAD_1.sized(2500, 600), tasks.SQUAD_2.sized(2500, 600)]
    return [
        *(replace(entry, seeds=SEEDS[:1]) for entry in base),
        *_all(chosen, small, epochs=2),
        *_all(questions, readers, epochs=1),
    ]


def _all(chosen: list[tasks.Task], arms: dict[str, _Arm], epochs: int) -> list[Entry]:
    """A task model that starts from nothing gets twice the epochs, which cost it little."""
    return [
        Entry(
            task, arm, model, rates, {"batch": 16, "epochs": epochs * (1 + ("head" in own))} | own
        )
        for task in chosen
        for arm, (model, rates, own) in arms.items()
    ]
