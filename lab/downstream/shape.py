"""All that a task adds to a backbone, as JSON values. A run stores it beside the weights."""

from dataclasses import dataclass, field
from typing import Literal

TASK = "task"  # the name of the head among a model's heads

Kind = Literal[
    "classification", "regression", "choice", "tagging", "roles", "coreference", "questions"
]
# One vector for a text: BERT's [CLS], GPT's Extract, ULMFiT's [last; max; mean], or the mean.
Pooling = Literal["first", "last", "concat", "mean"]
Layers = Literal["top", "mix", "none"]


@dataclass(frozen=True, kw_only=True)
class TaskShape:
    kind: Kind
    labels: tuple[str, ...] = ()  # classes or tags, as the user typed them
    pairs: bool | None = False  # None if it takes either, as a published model does
    centre: float = 0.0  # regression learns (value - centre) / spread
    spread: float = 1.0
    abstains: bool = False  # a question may have no answer
    columns: tuple[tuple[str, str], ...] = ()  # those that it learned from, each after its role
    column_count: int = 0  # of that table
    relabelled: tuple[tuple[str, str], ...] = ()  # a label there, and its new name or "" if dropped
    seen: str = field(default="", repr=False)  # hashes of the training rows' texts, in base 64

    length: int  # the most tokens in a row
    markers: tuple[int, ...] = ()  # the ids of GPT's Start, Delim and Extract
    both_orders: bool = False
    last_piece: bool = False  # a left-to-right model has seen a whole word only at its last piece
    chunk: int | None = None  # BPT3C: the tokens that one gradient flows through

    width: int  # of the states that are read
    layers: Layers = "top"  # "none" is ELMo's baseline, which has only the static vectors
    depth: int = 1  # how many layers there are to mix
    words: tuple[str, ...] = ()  # those with a static vector
    word_width: int = 0
    lstm_width: int = 0  # each way; 0 for no BiLSTM
    pooling: Pooling = "mean"
    hidden: int = 0  # the width of a layer before the scores, if there is one
    activation: Literal["relu", "tanh"] = "relu"
    batch_norm: bool = False
    dropout: float = 0.1

    @property
    def outputs(self) -> int:
        return {"regression": 1, "choice": 1, "questions": 2}.get(self.kind, len(self.labels))

    @property
    def is_pooled(self) -> bool:
        return self.kind in ("classification", "regression", "choice")

    @property
    def has_probabilities(self) -> bool:
        return self.kind not in ("regression", "questions")

    @property
    def reads_two_texts(self) -> bool:
        return bool(self.pairs) or self.kind in ("choice", "questions")

    @property
    def no_answer(self) -> int:
        """The token that stands for it: [CLS], or Extract, which alone has seen the passage."""
        return -1 if self.markers else 0
