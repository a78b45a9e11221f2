"""The Prompting view's settings."""

from dataclasses import dataclass
from typing import Any, Literal

from widgets.frame.registry import GPT_2, SMOL_LM
from widgets.frame.settings import Settings, setting
from widgets.prompting.presets import PROMPTS, SENTENCES, TASKS

_SENTENCE, _TASK = SENTENCES["Context helps"], TASKS["translation"]


@dataclass(frozen=True)
class PromptingSettings(Settings):
    model: str = setting(GPT_2)
    tab: Literal["probability", "generate", "few-shot"] = setting("probability", local=True)

    text: str = setting(_SENTENCE["text"], longest=20_000, called="sentence")
    given: str = setting(_SENTENCE["given"], longest=20_000, called="given text")
    token: int = setting(1, local=True, low=0)  # past the last token, it means what follows
    alone: bool = setting(False, local=True)  # the token is of the sentence without its context

    prompt: str = setting(PROMPTS["A story"]["prompt"], longest=20_000)
    method: Literal["greedy", "beam", "sample"] = setting("sample")
    tokens: int = setting(30, low=1, high=200, called="number of tokens")
    temperature: float = setting(0.8, low=0.05, high=2)
    top_k: int = setting(0, low=0, high=100, called="top-k")
    top_p: float = setting(0.9, low=0.05, high=1, called="top-p")
    beams: int = setting(4, low=1, high=6, called="number of beams")
    seed: int = setting(0, low=0)
    step: int = setting(0, local=True, low=0)
    beam: int = setting(0, local=True, low=0)

    compare: str = setting(SMOL_LM)
    source: str = setting(_TASK["source"])
    description: str = setting(_TASK["description"], longest=2000)
    template: str = setting(_TASK["template"], called="format")  # empty: the data's usual one
    items: int = setting(_TASK["items"], low=1, high=500, called="number of items")
    draws: int = setting(_TASK["draws"], low=1, high=10, called="number of draws")
    most_shots: int = setting(_TASK["most_shots"], low=1, high=128, called="largest k")
    run: int = setting(0, low=0)  # each new value above 0 is one press of Run
    shots: int = setting(4, local=True, low=0)
    draw: int = setting(0, local=True, low=0)
    item: int = setting(-1, local=True, low=-1)  # -1: the first in the list
    rule: Literal["token", "sum", "character", "calibrated"] = setting("token", local=True)


def study_settings(settings: PromptingSettings) -> list[Any]:
    """Those on which the few-shot curve depends."""
    names = ["model", "compare", "source", "description", "template"]
    names += ["items", "draws", "most_shots"]
    return [getattr(settings, name) for name in names]
