"""What a screen works with: the settings, its models, and what was worked out before."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

from lab.errors import ModelError
from lab.model import Model
from lab.progress import Progress
from widgets.frame.latest import remember
from widgets.frame.registry import Registry, describe, label
from widgets.masking.settings import MaskingSettings

T = TypeVar("T")
_MOST_REMEMBERED = 64


@dataclass
class ScreenContext:
    settings: MaskingSettings
    registry: Registry
    progress: Progress
    memory: dict[object, object]
    used: list[dict[str, Any]] = field(default_factory=list)

    @cached_property
    def model(self) -> Model:
        return self._load(self.settings.model)

    @property
    def label(self) -> str:
        return label(self.settings.model)

    @property
    def corpus(self) -> Any:
        return self.registry.source(self.settings.corpus)

    def beside(self, work: Callable[[Model], dict[str, Any]]) -> dict[str, Any]:
        """The second model's part of a screen. If that model cannot be loaded, the screen must
        still open, because the menu that chooses another is on it."""
        named = {"label": label(self.settings.compare)}
        try:
            return named | work(self._load(self.settings.compare))
        except ModelError as error:
            return named | {"explanation": str(error)}

    def remembered(self, key: tuple[object, ...], work: Callable[[], T]) -> T:
        return cast(T, remember(self.memory, key, work, _MOST_REMEMBERED))

    def _load(self, name: str) -> Model:
        model = self.registry.get(name, self.progress)
        self.used.append(describe(model))
        return model
