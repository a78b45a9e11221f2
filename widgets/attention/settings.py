"""The Attention view's settings. Layers and heads are counted from 1, as they are on the screen."""

from dataclasses import dataclass
from typing import Literal

from widgets.frame.registry import BERT
from widgets.frame.settings import Settings, setting

Tab = Literal["heads", "compare", "query", "block", "off", "mixing", "syntax", "bertviz"]
Habit = Literal["previous", "next", "itself", "same", "separator", "first", "broad", "link"]

SENTENCE = "The tired chef baked a huge lemon cake, then washed the dishes."
MINI_HEAD = 1, 4  # where the view opens on bert-mini: a head that looks at the token before
_LONGEST = 20_000
_TOP_LAYER = tuple(f"12-{head}" for head in range(1, 13))


@dataclass(frozen=True)
class AttentionSettings(Settings):
    model: str = setting(BERT)
    text: str = setting(SENTENCE, longest=_LONGEST)
    pair: str = setting("", longest=_LONGEST, called="sentence B")
    compare: str = setting("")  # a second model, shown beside the first
    other: str = setting("", longest=_LONGEST, called="other sentence")  # shown beside the first
    words: bool = setting(False)  # merge pieces into words
    hide_special: bool = setting(False)
    mask: Literal["own", "on", "off"] = setting("own")  # the causal mask
    treebank: str = setting("")  # scored for the Syntax tab

    tab: Tab = setting("heads", local=True)  # noqa: RUF009 (a str)
    layer: int = setting(8, local=True, low=1)  # past a model's top layer, it means the top
    head: int = setting(11, local=True, low=-1)  # 0 is the layer's mean, and -1 the rollout
    other_layer: int = setting(8, local=True, low=1)
    other_head: int = setting(10, local=True, low=-1)
    query: int = setting(-1, local=True, low=-1)  # a token's position, or -1 for none
    sentences: Literal["all", "AA", "AB", "BA", "BB"] = setting("all", local=True)
    large: bool = setting(False, local=True)  # the heatmap takes the room of the arcs too
    habit: Habit = setting("link", local=True)  # noqa: RUF009 (a str)
    source: int = setting(-1, local=True, low=-1)  # the two tokens of the habit "link"
    target: int = setting(-1, local=True, low=-1)
    blank: int = setting(-1, local=True, low=-1)  # the token to predict, or -1 for the last word
    off: tuple[str, ...] = setting(_TOP_LAYER, local=True, longest=9, most=5000)
    window: int = setting(3, local=True, low=1, high=11)
    relation: str = setting("det", local=True)
    bertviz: Literal["head", "model", "neuron"] = setting("head", local=True)
    further_heads: tuple[int, ...] = setting((), local=True, low=1)  # in bertviz's head view
