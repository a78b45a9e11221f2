"""One task model, a BiLSTM over word2vec-mini's vectors, is trained three times: alone, with the
top layer of a frozen ELMo beside the vectors, and with a learned mix of its layers. The paper gave
each task an architecture of its own; ours has no attention between two texts."""

from dataclasses import replace

from lab.experiments import tasks
from lab.experiments.contest import Entry
from lab.experiments.jobs import Size

ARMS = {"Baseline": "none", "+ top layer": "top", "+ learned mix": "mix"}
QUESTIONS = replace(tasks.SQUAD_1, name="Questions")
_LAPTOP = {  # each with its epochs
    QUESTIONS.sized(700, 400): 4,
    tasks.ENTAILMENT.sized(3000, 1000): 5,
    tasks.ROLES.sized(1500, 1200): 6,
    tasks.COREFERENCE.sized(800, 600): 5,
    tasks.ENTITIES.sized(2400): 6,
    tasks.SST_5.sized(3000, 1500): 5,
}


def entries(size: Size) -> list[Entry]:
    quick = [tasks.ROLES.sized(200, 150), tasks.SST_5.sized(200, 200)]
    if size.demonstration:
        quick = [tasks.TAGS, tasks.OPINIONS]
    others = tasks.ENTAILMENT, tasks.ROLES, tasks.COREFERENCE, tasks.ENTITIES, tasks.SST_5
    paper = [replace(tasks.WHOLE[tasks.SQUAD_1], name=QUESTIONS.name), *tasks.whole(*others)]
    epochs = size.pick(dict.fromkeys(quick, 6), _LAPTOP, dict.fromkeys(paper, 10))
    model = size.pick("elmo-mini", "elmo-mini", "elmo")
    rates = size.pick((1e-2,), (3e-3, 1e-2), (3e-4, 1e-3, 3e-3))
    common = {"strategy": "frozen", "head": "bilstm", "lstm_width": size.pick(32, 64, 300)}
    common |= {"dropout": 0.25, "batch": 16}
    return [
        Entry(task, arm, model, rates, common | {"layers": read, "epochs": count})
        for task, count in epochs.items()
        for arm, read in ARMS.items()
    ]
