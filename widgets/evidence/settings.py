"""The Evidence view's settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from lab.errors import LabError, quoted
from lab.experiments.claims import claims
from lab.experiments.quoted import tables
from widgets.frame.settings import Settings, setting


@dataclass(frozen=True)
class EvidenceSettings(Settings):
    timed: bool = setting(False)  # whether this machine's speed has been asked for

    tab: Literal["claims", "tables", "costs", "corrections"] = setting("claims", local=True)
    claim: str = setting("both-directions", local=True)
    test: int = setting(0, local=True, low=0, high=9)  # the first gives the claim's verdict
    run: Literal["recorded", "quick", "laptop", "gpu", "paper"] = setting("recorded", local=True)
    table: str = setting("glue", local=True)
    layers: int = setting(12, local=True, low=1, high=128, called="number of layers")
    width: int = setting(768, local=True, low=16, high=16384)
    tokens: float = setting(1e9, local=True, low=1e5, high=1e13, called="number of tokens")

    def updated(self, changes: Mapping[str, Any]) -> Self:
        settings = super().updated(changes)
        for called, value, known in (
            ("claim", settings.claim, claims()),
            ("table", settings.table, tables()),
        ):
            if value not in known:
                raise LabError(f"There is no {called} {quoted(value)}: use {', '.join(known)}.")
        return settings
