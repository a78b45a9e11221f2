"""The models that the Transfer view is showing, and the rows on which it shows them."""

from dataclasses import dataclass, field

from lab.downstream.shape import TASK
from lab.errors import LabError
from lab.finetuning.race import Contestant, Race
from lab.model import Model
from widgets.frame.labelled import Labelled
from widgets.frame.latest import Latest
from widgets.frame.view import Data
from widgets.transfer.settings import WAYS


@dataclass
class Heat:
    """One race, or one model that has already learned its task, with what was drawn from it."""

    start: Model
    data: Labelled
    race: Race | None
    has_labels: bool = True  # if not, the rows are labelled with the model's own answers
    is_own_data: bool = True  # if not, built-in rows stand in for data that is not at hand
    parts: Latest = field(default_factory=Latest)
    changes: dict[str, Data] = field(default_factory=dict)  # by way
    tries: dict[tuple[str, tuple[str, ...]], Data] = field(default_factory=dict)  # by way and input
    own_parent: Model | None = None  # of `start`, if that has learned a task

    @property
    def contestants(self) -> dict[str, Contestant]:
        return dict(zip(WAYS, self.race.contestants, strict=True)) if self.race else {}

    @property
    def models(self) -> dict[str, Model]:
        """Those that have finished training."""
        own = {"own": self.start} if TASK in self.start.heads else {}
        ended = self.contestants.items() if self.race and self.race.has_models else ()
        return {way: each.first.model for way, each in ended if each.first} | own

    def model(self, way: str) -> Model:
        if way not in self.models:
            raise LabError("That model is not trained yet: let the race's first seed finish.")
        return self.models[way]
