"""The five ways to transfer, the tasks that each can learn, and their settings."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

from lab.data.notices import Advice
from lab.downstream.shape import Kind, Layers
from lab.errors import quoted
from lab.model import Model
from lab.models.gpt import Gpt
from lab.pretraining.options import RangeChecks
from lab.training.layer_rates import Curve, LayerRates
from lab.training.objective import TrainingError

TASKS: tuple[Kind, ...] = get_args(Kind)
COMBINATIONS: dict[str, tuple[Kind, ...]] = {
    "scratch": TASKS,
    "frozen": TASKS,
    "full": TASKS,
    "ulmfit": ("classification",),
    "lora": TASKS,
}
_LEAST_STEPS, _MOST_EPOCHS = 100, 30


@dataclass(frozen=True, kw_only=True)
class Tuning(RangeChecks):
    """None leaves a setting to the model and the task."""

    epochs: float = 3.0
    batch: int = 32
    rate: float
    schedule: Curve = "linear"
    cut: float = 0.1
    ratio: float = 32.0
    divisor: float = 1.0
    unfreeze: bool = False
    decay: float = 0.01
    clip: float | None = 1.0
    dropout: float = 0.1
    length: int | None = None
    hold_out: float = 0.1

    layers: Layers = "top"
    head: Literal["linear", "bilstm"] = "linear"
    vectors: str | None = "word2vec-mini"
    lstm_width: int = 64

    auxiliary: float = 0.0
    both_orders: bool | None = None

    lm_epochs: float = 0.0
    lm_rate: float | None = None
    new_words: bool = False
    concat: bool = False
    chunk: int | None = None

    rank: int | None = None
    alpha: float | None = None
    targets: str | tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        sizes = ("epochs", "batch", "lstm_width", "chunk", "rank")
        for name in (*sizes, "rate", "clip", "lm_rate", "alpha"):
            self.require(name, (value := getattr(self, name)) is None or value > 0, "more than 0")
        for name in ("decay", "auxiliary", "lm_epochs"):
            self.require(name, getattr(self, name) >= 0, "0 or more")
        for name in ("ratio", "divisor"):
            self.require(name, getattr(self, name) >= 1, "1 or more")
        self.require("cut", 0 <= self.cut <= 1, "a number from 0 to 1")
        self.require("hold_out", 0 <= self.hold_out < 1, "a number from 0 to below 1")
        self.require("dropout", 0 <= self.dropout < 0.8, "a number from 0 to below 0.8")
        self.require("length", self.length is None or self.length >= 8, "8 or more")
        has_input = self.layers != "none" or (self.head == "bilstm" and self.vectors is not None)
        self.require("layers", has_input, "top or mix, or else the head bilstm with vectors")
        self.require("chunk", self.layers == "top" or not self.chunk, "null, or the top layer")

    def rates(self, steps: int, rows: int, layers: int) -> LayerRates:
        """A layer thaws each epoch, or sooner if otherwise some would never learn."""
        thaw_every = max(1, min(math.ceil(rows / self.batch), steps // (layers + 1)))
        return LayerRates(
            curve=self.schedule,
            peak=self.rate,
            cut=self.cut,
            ratio=self.ratio,
            divisor=self.divisor,
            thaw_every=thaw_every * self.unfreeze,
        )

    def long_enough_for(self, rows: int) -> Self:
        """The papers' few epochs over a small file would be only a handful of steps."""
        needed = math.ceil(_LEAST_STEPS / math.ceil(rows / self.batch))
        return replace(self, epochs=max(self.epochs, min(needed, _MOST_EPOCHS)))


def takes_markers(model: Model, strategy: str) -> bool:
    """GPT's three new tokens have to be learned, so a frozen model does without them."""
    is_decoder = isinstance(model.backbone, Gpt) or {"attention", "causal", "cache"} <= model.offers
    return is_decoder and strategy != "frozen"


def usual_tuning(strategy: str, model: Model) -> Tuning:
    """The papers' recipes. A small Transformer takes ten times the rate of a large one."""
    if strategy not in COMBINATIONS:
        raise TrainingError(
            f"There is no strategy {quoted(strategy)}: choose from {', '.join(COMBINATIONS)}."
        )
    is_transformer = "attention" in model.offers
    is_small = is_transformer and model.backbone.embedding_table().shape[1] <= 256
    rate = 3e-4 if is_small else 3e-5 if is_transformer else 2e-3
    if strategy == "scratch":
        return Tuning(rate=3 * rate, epochs=5)
    if strategy == "frozen":
        return Tuning(rate=5e-3, epochs=10, layers="mix")
    if strategy == "full":
        has_next_word = takes_markers(model, strategy) and "lm" in model.offers
        return Tuning(rate=rate, auxiliary=0.5 * has_next_word)
    if strategy == "lora":
        # No auxiliary loss: it would score the whole vocabulary at every token, where LoRA is
        # meant to be cheap, and the frozen weights already hold the model near its parent.
        otherwise = 1e-2 if "context" in model.offers else 3e-2
        rate = 5e-3 if is_small else 5e-4 if is_transformer else otherwise
        return Tuning(rate=rate, rank=8, alpha=16.0)
    return Tuning(
        rate=5 * rate,
        epochs=8,
        batch=64,
        schedule="slanted",
        divisor=2.6,
        unfreeze=True,
        clip=25,
        dropout=0.2,
        lm_epochs=3,
        new_words=True,
        concat=True,
        chunk=70,
    )


def check_combination(strategy: str, task: str, name: str) -> None:
    if task == "text":
        raise TrainingError(f"{quoted(name)} has no labels: {Advice.NO_LABELS}.")
    if task not in TASKS:
        raise TrainingError(
            f"{quoted(name)} is data for {task}, which is not fine-tuned: "
            f"choose data for {', '.join(TASKS)}."
        )
    if task not in COMBINATIONS[strategy]:
        fitting = [each for each, tasks in COMBINATIONS.items() if task in tasks]
        raise TrainingError(
            f"The strategy {strategy} cannot learn {task}: choose from {', '.join(fitting)}."
        )
