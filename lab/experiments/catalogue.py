"""The experiments by name, as declared in catalogue.toml, and the scales at which they run."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from lab.errors import LabError, quoted

Scale = Literal["quick", "laptop", "gpu", "paper"]
SCALES: tuple[Scale, ...] = get_args(Scale)


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str
    ours: dict[str, str]  # what each scale above the quick one uses
    cost: dict[str, str]
    quick_data: list[str] = field(default_factory=list)  # else the quick scale is a demonstration
    rules: dict[str, Any] = field(default_factory=dict)  # for each claim's `Test` in this study
    is_check: bool = False  # a check has one scale

    @property
    def module(self) -> str:
        folder = "checks" if self.is_check else "studies"
        return f"lab.experiments.{folder}.{self.name.replace('-', '_')}"

    @property
    def scales(self) -> tuple[Scale, ...]:
        own = {*self.ours} if self.is_check else {"quick", *self.ours}
        return tuple(each for each in SCALES if each in own)

    def command(self, scale: str) -> str:
        return f"transfer-lab experiment {self.name} --scale {scale}"


_DECLARED = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
EXPERIMENTS = {name: Experiment(name, **given) for name, given in _DECLARED.items()}


def find_experiment(name: str) -> Experiment:
    if name not in EXPERIMENTS:
        raise LabError(
            f"There is no experiment {quoted(name)}: choose from {', '.join(EXPERIMENTS)}."
        )
    return EXPERIMENTS[name]
