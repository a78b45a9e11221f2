"""Very small models, and for each task a few examples whose answer a single word gives away."""

import random
from functools import cache

import lab
from lab.data.rows import Example, Examples
from tests.lab.pretraining.small import pretrain

FILLERS = ["the", "a", "of", "and", "to", "in"]


@cache
def backbone(family):
    return pretrain(family)


def finetune(family, data, **options):
    model = backbone(family) if isinstance(family, str) else family
    usual = {} if "epochs" in options or options.get("resume") else {"steps": 3}
    return lab.finetune(model, data, quiet=True, **{"device": "cpu"} | usual | options)


def toy(task, count=48, seed=0, fill=3):
    dice = random.Random(seed)
    return Examples(tuple(_row(task, dice, n % 2, fill) for n in range(count)), f"toy {task}", task)


def _row(task, dice, side, fill):
    before, after = (dice.choices(FILLERS, k=dice.randint(1, fill)) for _ in range(2))
    key = ["is", "was"][side]
    words = (*before, key, *after)
    text, start = " ".join(words), len(" ".join(before)) + 1
    span = (start, start + len(key))
    if task == "classification":
        return Example(text, label=["01", "=two"][side])
    if task == "regression":
        return Example(text, "the a", str(100 + 10 * side), 100.0 + 10 * side)
    if task == "choice":
        choices = ["of the", "to a"][: dice.randint(1, 2)]
        choices.insert(side, text)
        return Example("and", label=str(side), choices=tuple(choices), choice=side)
    if task == "questions":
        answers = (key,) * side
        return Example("the", text, key if side else None, answers=answers, spans=(span,) * side)
    if task == "coreference":
        spans = (span, (0, len(before[0])), (len(text) - len(after[-1]), len(text)))
        return Example(text, label="AB"[side], choices=(before[0], after[-1]), spans=spans)
    tags = tuple(f"B-{word}" if word == key else "O" for word in words)
    return Example(text, words=words, tags=tags, predicate=0 if task == "roles" else None)
