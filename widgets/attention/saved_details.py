"""The details that a saved page carries, so that it answers without Python."""

from itertools import product
from typing import Any

from widgets.attention.settings import AttentionSettings
from widgets.frame.view import Data

Question = tuple[Any, ...]

# Up to these sizes a page holds every choice. Beyond them it holds only the selected one.
_MOST_WEIGHTS = 6_000_000  # all maps: 188 tokens in BERT-base
_MOST_HEAD_TOKENS = 144 * 32  # all heads opened: 32 tokens in BERT-base
_MOST_BLOCK_TOKENS = 12 * 20  # all blocks opened for every token


def questions(
    settings: AttentionSettings, data: Data, *, only_selected: bool = False
) -> list[Question]:
    """Spelled as the front end spells them. A recording opens `only_selected` heads and blocks."""
    asked: list[Question] = []
    for index, side in enumerate(data["sides"]):
        if not side or side["whole"]:
            continue
        columns = side["heads"] + 2
        places = list(product(range(side["layers"]), range(columns)))
        if len(places) * len(side["units"]) ** 2 > _MOST_WEIGHTS:
            places = [_place(side, settings.layer, settings.head), _other_place(side, settings)]
        asked += [("map", index, *place) for place in places]
    if not (side := data["sides"][0]):
        return asked

    offers, tokens = data["models"][0]["offers"], len(side["tokens"])
    layer, column = _place(side, settings.layer, settings.head)
    head = min(column, side["heads"] - 1)
    if "internals" in offers:
        heads = list(product(range(side["layers"]), range(side["heads"])))
        if only_selected or len(heads) * tokens > _MOST_HEAD_TOKENS:
            heads = [(layer, head)]
        blocks = list(product(range(side["layers"]), range(tokens)))
        if only_selected or len(blocks) > _MOST_BLOCK_TOKENS:
            blocks = [(layer, settings.query if 0 <= settings.query < tokens else _last(side))]
        asked += [("head", *place) for place in heads] + [("block", *place) for place in blocks]
    if {"internals", "lm"} <= set(offers) and data["blanks"]:
        blank = settings.blank if settings.blank in data["blanks"] else -1
        asked += [("off", blank, *settings.off), ("mixing", blank, settings.window)]
    if settings.tab == "bertviz" and tokens <= data["bertvizTokens"]:
        views = ["head", "model", "neuron"] if "internals" in offers else ["head", "model"]
        asked += [("bertviz", view) for view in views]
    return asked


def _place(side: Data, layer: int, head: int) -> tuple[int, int]:
    column = min(head, side["heads"]) - 1 if head > 0 else side["heads"] - head
    return min(layer, side["layers"]) - 1, column


def _other_place(side: Data, settings: AttentionSettings) -> tuple[int, int]:
    """As `place` in side.js: two heads that a small model lacks do not both become its last."""
    head = settings.other_head
    if side["heads"] < head < settings.head:
        head = max(1, side["heads"] - 1)
    return _place(side, settings.other_layer, head)


def _last(side: Data) -> int:
    """The token that the Block tab opens on: the last with a letter or digit, or else the last."""
    return max(
        range(len(side["tokens"])),
        key=lambda at: (not side["special"][at] and any(map(str.isalnum, side["tokens"][at])), at),
    )
