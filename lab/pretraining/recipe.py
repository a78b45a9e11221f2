"""What a family tells `lab.pretrain`. Each has a file in `recipes`, which holds its RECIPE."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, TypeVar

from torch import Tensor

from lab.data.corpus import Corpus
from lab.data.token_cache import TokenCache, tokenize_corpus
from lab.errors import quoted
from lab.model import Model
from lab.models.backbone import Backbone
from lab.pretraining.options import RangeChecks
from lab.progress import Progress
from lab.text.tokenizer import PieceTokenizer, Tokenizer
from lab.training.objective import Objective, TrainingError
from lab.weights.networks import Network

FAMILIES = ("word2vec", "elmo", "ulmfit", "gpt", "bert")
SIZES = ("tiny", "mini", "base", "large")


@dataclass(frozen=True, kw_only=True)
class Settings(RangeChecks):
    """A family adds its own fields, and checks their ranges in `__post_init__` with `require`.

    A user can set any field by name. Each is a bool, int, float, str, Literal or tuple of those,
    or None, and the type of what the user gives is checked against the annotation.
    """

    steps: int  # unless the user gives steps or a time budget
    batch: int  # rows in a step, over all processes
    rate: float  # the peak learning rate
    vocabulary: int  # the most tokens that a new tokenizer gets

    def __post_init__(self) -> None:
        self.require_counts("steps", "batch", "vocabulary")
        self.require("rate", self.rate > 0, "a number above 0")


S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Text:
    """A corpus, less the passages that are held out from it. Neither part is empty."""

    training: Corpus
    held_out: Corpus
    progress: Progress

    def tokens(self, tokenizer: Tokenizer) -> tuple[TokenCache, TokenCache]:
        """Both parts as ids on disk, without special tokens."""
        assert isinstance(tokenizer, PieceTokenizer)
        training, held_out = (
            tokenize_corpus(part, tokenizer.backend, progress=self.progress)
            for part in (self.training, self.held_out)
        )
        return training, held_out


@dataclass(frozen=True)
class Cell:
    """One token of a batch, in words."""

    read: str  # "" in the gap that word2vec must fill
    answer: str = ""  # "" where no loss is taken
    fate: str = ""  # of a token that BERT chose: "mask", "random" or "kept"


Name = Callable[[int], str]  # how an id is shown


def in_pairs(read: Tensor, answers: Tensor, name_read: Name, name: Name) -> list[list[Cell]]:
    """Rows in which every token has an answer. Both tensors are (row, token)."""
    return [
        [Cell(name_read(token), name(answer)) for token, answer in zip(*row, strict=True)]
        for row in zip(read.tolist(), answers.tolist(), strict=True)
    ]


class Recipe(ABC, Generic[S]):
    """A new run calls `tokenizer`, `network`, `prime` and `objective`; a continued one
    `settings_for`, `adopt` and `objective`; a resumed one only `objective`, on its saved model.

    Each is called on the CPU with torch seeded, and must give the same in every process.
    """

    sizes: Mapping[str, S]  # one for each of SIZES; "base" is the paper's model
    takes: tuple[str, ...] = ("schedule",)  # the keywords that may pass a user's own code
    continued_rate: float | None = None  # for a loaded model, if a preset's would ruin it
    # The int is a seed. It trains `model.backbone` and `model.heads` in place, and leaves their
    # values as they are for now. A text that is too short for the settings raises TrainingError.
    objective: Callable[[Model, Text, S, int], Objective]

    def preset(self, size: str | None) -> S:
        if size is not None and size not in SIZES:
            raise TrainingError(f"There is no size {quoted(size)}: choose from {', '.join(SIZES)}.")
        return self.sizes[size or "tiny"]

    @abstractmethod
    def tokenizer(self, text: Text, settings: S) -> PieceTokenizer:
        """Learn a vocabulary from `text.training`; see lab.pretraining.tokenizers."""

    @abstractmethod
    def network(self, settings: S, vocabulary: int) -> Network:
        """A backbone and heads with fresh weights, for a tokenizer of this many tokens."""

    def prime(self, model: Model, text: Text, settings: S) -> None:
        """Set any fresh weights that depend on the text."""
        return

    @abstractmethod
    def rows_in_words(self, objective: Any, step: int, count: int, name: Name) -> list[list[Cell]]:
        """The first `count` rows of this step's batch, from an objective that it has made."""

    @abstractmethod
    def accepts(self, parent: Model) -> bool:
        """Whether this family can go on training a loaded model."""

    def settings_for(self, parent: Backbone, settings: S) -> S:
        """The settings, with those that describe the network replaced by the parent's."""
        return settings

    def adopt(self, parent: Model, text: Text, settings: S) -> Model:
        """The model to go on training, with any head or tokenizer that it lacks.

        `parent` is a private copy that `accepts` has passed.
        """
        return parent


def find_recipe(family: str) -> Recipe[Any]:
    if family not in FAMILIES:
        raise TrainingError(
            f"There is no family {quoted(family)}: choose from {', '.join(FAMILIES)}."
        )
    recipe: Recipe[Any] = import_module(f"lab.pretraining.recipes.{family}").RECIPE
    return recipe
