"""The Polysemy view's settings."""

from dataclasses import dataclass
from typing import Literal

from widgets.frame.registry import BERT
from widgets.frame.settings import Settings, setting
from widgets.polysemy.lineup import Lineup


@dataclass(frozen=True)
class PolysemySettings(Settings):
    model: str = setting(BERT)
    compare: str = setting("")  # a second model, shown beside the first
    lineup: Lineup = setting("")  # noqa: RUF009 (a str)
    word: str = setting("play", longest=100)
    corpus: str = setting("")  # searched for the word, in place of the gallery
    sentences: tuple[str, ...] = setting((), longest=5000, most=2000, called="pasted sentence")
    typed: tuple[str, ...] = setting((), longest=5000, most=200, called="sentence")
    projection: Literal["pca", "umap"] = setting("pca")
    centre: bool = setting(True)
    layer: int = setting(9, local=True, low=0)  # past a model's top layer, it means the top
    layers: tuple[int, ...] = setting((), local=True, low=0, most=13)  # shown side by side
    selected: str = setting("", local=True)  # "12": a point; "t0:3": word 3 of typed sentence 0
    trails: bool = setting(True, local=True)
    detail: Literal["sentences", "curves"] = setting("sentences", local=True)
