"""Each seed pretrains three twins with the same text, shape and steps, and fine-tunes them. The
fourth arm is the left-to-right twin under a new BiLSTM. A text is read at [CLS], or by the mean
where [CLS] sees nothing. The curves fine-tune the twins as they were on the way."""

from typing import Any

from lab.experiments import tasks
from lab.experiments.contest import Entry
from lab.experiments.jobs import Size
from lab.experiments.pretrained import PARTS, bert_twin

_MASKED, _ONE_WAY = {"next_sentence": False}, {"objective": "left-to-right"}
ARMS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {  # pretraining, and fine-tuning
    "Full": ({}, {}),
    "No NSP": (_MASKED, {}),
    "Left to right": (_ONE_WAY, {}),
    "+ BiLSTM": (_ONE_WAY, {"head": "bilstm", "vectors": None}),
    "No pretraining": (_MASKED, {"strategy": "scratch"}),
}
_LAPTOP_STEPS = 2400


def entries(size: Size) -> list[Entry]:
    quick = [tasks.PARTS_OF_SPEECH.sized(200, 150), tasks.MRPC.sized(150, 150)]
    if size.demonstration:
        quick = [tasks.TAGS, tasks.SENTENCE_PAIRS]
    laptop = [tasks.PARTS_OF_SPEECH.sized(1000, 1000), tasks.MRPC.sized(1500, 1000)]
    laptop += [tasks.SST_2.sized(3000), tasks.SQUAD_1.sized(1000, 500)]
    paper = [*tasks.LARGE_GLUE[::2], *tasks.whole(tasks.MRPC, tasks.SST_2, tasks.SQUAD_1)]
    gpu = [tasks.PARTS_OF_SPEECH.sized(1000), tasks.SST_2, tasks.STS_B, tasks.SQUAD_1]
    chosen = size.pick(quick, laptop, paper, gpu=gpu)
    rates = size.pick((5e-3,), (1e-3, 4e-3), (2e-5, 3e-5, 5e-5), gpu=(1e-4, 3e-4, 1e-3))
    common = {"epochs": size.pick(3, 2, 3), "batch": size.pick(16, 16, 32, gpu=32)}
    common |= {"lstm_width": size.pick(24, 48, 384, gpu=128)}
    twins = {arm: bert_twin(size, _LAPTOP_STEPS, **ARMS[arm][0]) for arm in ARMS}
    found = [
        Entry(task, arm, twins[arm], rates, common | tuning)
        for task in chosen
        for arm, (_, tuning) in ARMS.items()
    ]
    for arm in ("No NSP", "Left to right"):
        for parts in size.pick((2, 8), (1, 2, 4, 8), (1, 2, 4, 8)):
            step = twins[arm].steps * parts // PARTS
            early = step if parts < PARTS else None
            found.append(Entry(chosen[0], arm, twins[arm], rates, common, at=step, step=early))
    return found
