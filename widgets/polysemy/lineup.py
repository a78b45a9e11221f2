"""The five families side by side, in the order in which they were published."""

from typing import Literal

from lab.weights.shipped import shipped_names
from widgets.frame.registry import BERT, GPT_2

Lineup = Literal["", "minis", "larger"]

_IDEAS = {
    "word2vec-mini": "one vector for each word",
    "elmo-mini": "two LSTMs, one each way",
    "ulmfit-mini": "an LSTM, left to right",
    "gpt-mini": "attention, left to right",
    "bert-mini": "attention, both sides at once",
}
_LARGER = {"gpt-mini": GPT_2, "bert-mini": BERT}


def members(lineup: Lineup) -> dict[str, str]:
    """Each model's name, and its idea in a few words."""
    larger = _LARGER if lineup == "larger" else {}
    return {
        larger.get(mini, mini): idea
        for mini, idea in _IDEAS.items()
        if mini in larger or mini in shipped_names()
    }
