"""Training word2vec (Mikolov et al. 2013): guess a word from the words near it.

The two tables are in lab/models/word2vec.py. An example has some given words and a target:

    skip-gram   one neighbour is given, and the centre word is the target
    CBOW        all the neighbours are given, and the centre word is the target

    h = the mean of the given words' input vectors
    full softmax        loss = -log softmax(U h)[target]
    negative sampling   loss = -log sigmoid(u_target . h) - sum of log sigmoid(-u_noise . h)

The paper's skip-gram predicts the neighbours from the centre. Here, as in the authors' code, it
is the other way round, which gives the same pairs. There is no hierarchical softmax.

It follows the authors' code, which differs from the paper in its formula for subsampling and in
giving each CBOW neighbour the whole gradient. It departs from both in these ways:

- Passages are read in a new order in each epoch, and windows stop at sentence ends.
- Punctuation marks are words, and phrases are not joined.
- The learning rate falls after each step, not after every 10,000 words.
- Sigmoids are computed, where the code looks them up in a table that ends at 6.
- One process on a CPU takes a step after every example, as the paper does, in word2vec_kernel.py.
  Elsewhere a whole batch is one step, which word2vec_damping.py keeps stable.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lab.data.token_cache import TokenCache
from lab.model import Model
from lab.models.word2vec import OUTPUT
from lab.pretraining import word2vec_sampling as sampling
from lab.pretraining.recipe import Settings
from lab.pretraining.word2vec_damping import damped_tables, scale_gradient
from lab.pretraining.word2vec_padding import padded, without_padding
from lab.pretraining.word2vec_sampling import Integers, Sampler, Windows
from lab.training.objective import Objective, Slice, Tensors, TrainingError
from lab.training.schedules import linear

PART = "word"
_HELD_OUT_BYTES = 2**25
_MOST_SOFTMAX_WORDS = 20_000


@dataclass(frozen=True, kw_only=True)
class Word2VecSettings(Settings):
    """A row of a batch is a passage of about 128 tokens, counted before subsampling."""

    width: int
    rate: float = 0.025  # for each example; the authors' code takes 0.05 for CBOW
    architecture: Literal["skip-gram", "cbow"] = "skip-gram"
    window: int = 5  # each centre word draws its radius from 1 to this
    negatives: int = 5  # noise words for each example; 0 asks for the full softmax
    subsample: float = 1e-3  # words much more frequent than this are thinned out; 0 keeps all
    min_count: int = 5
    lower: bool = True
    threads: int | None = None  # of the CPU kernel; by default as many as torch uses
    batched: bool = False  # one update a batch on a CPU too, as on a GPU

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_counts("width", "min_count")
        self.require("window", 1 <= self.window <= 1000, "1 to 1,000")
        self.require("negatives", 0 <= self.negatives <= 100, "1 to 100, or 0 for the full softmax")
        self.require("subsample", 0 <= self.subsample < 1, "a small share such as 0.001, or 0")
        self.require("threads", self.threads is None or self.threads >= 1, "1 or more")


SIZES = {
    # A small corpus needs all of its words, and a higher rate to get anywhere in seconds.
    "tiny": Word2VecSettings(
        steps=100, batch=16, vocabulary=5_000, width=32, rate=0.05, min_count=1, threads=1
    ),
    # 85 million tokens: five epochs of the public corpora.
    "mini": Word2VecSettings(steps=2_600, batch=256, vocabulary=30_000, width=100, subsample=1e-4),
    # "Distributed Representations of Words and Phrases": a billion tokens.
    "base": Word2VecSettings(
        steps=7_630, batch=1_024, vocabulary=692_000, width=300, negatives=15, subsample=1e-5
    ),
    # The largest model of "Efficient Estimation of Word Representations": six billion tokens.
    "large": Word2VecSettings(
        steps=45_780, batch=1_024, vocabulary=1_000_000, width=1_000, window=10, subsample=1e-5
    ),
}


def mean_vector(inputs: Tensor, given: Tensor, real: Tensor) -> Tensor:
    """(example, width), from the ids `given` and their mask `real`, both (example, slot)."""
    vectors = functional.embedding(given, inputs) * real[..., None]  # (example, slot, width)
    return vectors.sum(dim=1) / real.sum(dim=1, keepdim=True)


def softmax_loss(outputs: Tensor, hidden: Tensor, targets: Tensor) -> Tensor:
    """The sum over examples. Each costs a pass over the whole vocabulary."""
    return functional.cross_entropy(hidden @ outputs.T, targets, reduction="sum")


def sampled_loss(outputs: Tensor, hidden: Tensor, targets: Tensor, noise: Tensor) -> Tensor:
    """The sum over examples of the loss of telling the target from (example, negative) noise."""
    candidates = torch.cat([targets[:, None], noise], dim=1)  # (example, 1 + negative)
    scores = (functional.embedding(candidates, outputs) * hidden[:, None]).sum(dim=-1)
    is_noise = noise != targets[:, None]  # a draw of the target itself is skipped
    return (
        functional.softplus(-scores[:, 0]).sum()
        + (functional.softplus(scores[:, 1:]) * is_noise).sum()
    )


class Word2VecObjective(Objective):
    aliases: Tensor
    noise_uses: Tensor

    def __init__(
        self,
        model: Model,
        training: TokenCache,
        held_out: TokenCache,
        settings: Word2VecSettings,
        seed: int,
    ) -> None:
        super().__init__()
        self.backbone, self.head = model.backbone, model.heads[OUTPUT]
        self.settings, self.rows, self.weights = settings, settings.batch, {PART: 1.0}
        self.cbow = settings.architecture == "cbow"
        self.perplexity_of = () if settings.negatives else (PART,)
        vocabulary = len(self.tables[0])
        if not settings.negatives and vocabulary > _MOST_SOFTMAX_WORDS:
            raise TrainingError(
                f"The full softmax over {vocabulary:,} words is too slow: set vocabulary to "
                f"{_MOST_SOFTMAX_WORDS:,} or less, or negatives to 5."
            )

        given, width = 2 * settings.window if self.cbow else 1, self.tables[0].shape[1]
        scored = (1 + settings.negatives) * width if settings.negatives else vocabulary
        examples = sampling.PASSAGE * (1 if self.cbow else settings.window + 1)
        self.row_bytes = examples * (given * width + scored) * 4 * 3  # with product and gradient

        counts = sampling.count_tokens(training, vocabulary)
        special = sorted(model.tokenizer.special_ids)
        counts[special] = 0
        keep = sampling.keep_chances(counts, settings.subsample)
        keep[special] = 0  # unknown words are taken out before the windows are laid
        self.sampler = Sampler(training, keep, settings.window, seed)
        self.held_out_sampler = Sampler(held_out, keep, settings.window, seed=0)
        if not self.sampler.has_windows():
            raise TrainingError(
                "No sentence is left with two words of the vocabulary: give more text, "
                "lower min_count, or set subsample to 0."
            )
        shares = sampling.noise_shares(counts)
        # How much of a rival to the target each word is, in one example. A softmax starts even.
        uses = shares * settings.negatives if settings.negatives else shares + 1 / vocabulary
        self.register_buffer("noise_uses", torch.from_numpy(uses).float(), persistent=False)
        aliases = torch.from_numpy(sampling.alias_table(shares))
        self.register_buffer("aliases", aliases, persistent=False)

    @property
    def tables(self) -> tuple[Tensor, Tensor]:
        return self.backbone.embedding_table(), self.head.get_parameter("table")

    def draw(self, step: int, rows: range) -> Slice:
        first = step * self.rows
        windows = self.sampler.windows(range(first + rows.start, first + rows.stop))
        if self.uses_kernel:
            names = ("words", "before", "after", "luck")
            return self._slice(windows, {name: getattr(windows, name) for name in names})
        # The damping is that of the whole batch, so that sharing out its rows changes nothing.
        is_whole = len(rows) == self.rows
        whole = windows if is_whole else self.sampler.windows(range(first, first + self.rows))
        uses = {"words": whole.words, "as_given": whole.uses(), "as_target": self._examples(whole)}
        return self._slice(windows, self._unfolded(windows) | uses)

    def forward(self, tensors: Tensors, carried: Tensors) -> tuple[Tensors, Tensors]:
        given, real, targets = tensors["given"], tensors["real"], tensors["targets"]
        inputs, outputs = self.tables  # (vocabulary, width) each
        if "words" in tensors:  # the values stay the same, and only their gradients change
            rate, negatives = self.settings.rate, self.settings.negatives
            inputs, outputs = damped_tables(self.tables, tensors, self.noise_uses, rate, negatives)
        hidden = mean_vector(inputs, given, real)  # (example, width)
        if self.cbow:  # each neighbour gets the whole gradient of the mean, not its share
            hidden = scale_gradient(hidden, real.sum(dim=1))
        noise = self.noise(tensors["luck"]) if self.settings.negatives else None
        hidden, of_padding = without_padding(hidden, tensors, noise, len(outputs))
        if noise is not None:
            loss = sampled_loss(outputs, hidden, targets, noise)
        else:
            loss = softmax_loss(outputs, hidden, targets)
        return {PART: loss - of_padding}, {}

    def noise(self, luck: Tensor) -> Tensor:
        """(example, negative): drawn on the device."""
        draws = torch.arange(self.settings.negatives, device=luck.device)
        words: Tensor = sampling.noise_word(sampling.scramble(luck[:, None] + draws), self.aliases)
        return words

    def rate(self, step: int, steps: int) -> float:
        return linear(step, steps, self.settings.rate, floor=1e-4)

    def optimiser(self) -> torch.optim.Optimizer | None:
        return None if self.uses_kernel else torch.optim.SGD(self.parameters(), self.settings.rate)

    @property
    def uses_kernel(self) -> bool:
        is_shared = torch.distributed.is_available() and torch.distributed.is_initialized()
        both_learn = all(table.requires_grad for table in self.tables)
        return self.tables[0].is_cpu and both_learn and not (self.settings.batched or is_shared)

    def held_out(self, rows: int) -> Iterator[Slice]:
        visits = range(self.held_out_sampler.passages)
        rows = max(1, min(rows, _HELD_OUT_BYTES // self.row_bytes))
        for start in visits[::rows]:
            windows = self.held_out_sampler.windows(visits[start : start + rows])
            yield self._slice(windows, self._unfolded(windows))

    def update(self, tensors: Tensors, rate: float) -> Tensors:
        """The losses of `forward` and a step after each example, by a faster route."""
        from lab.pretraining.word2vec_kernel import descend  # only a CPU needs numba

        inputs, outputs = (table.detach().numpy() for table in self.tables)
        loss = descend(
            inputs,
            outputs,
            **{name: tensor.numpy() for name, tensor in tensors.items()},
            aliases=self.aliases.numpy(),
            cbow=self.cbow,
            negatives=self.settings.negatives,
            rate=rate,
            threads=self.settings.threads or torch.get_num_threads(),
        )
        return {PART: torch.tensor(loss)}

    def _unfolded(self, windows: Windows) -> dict[str, Any]:
        """One row for each example, in the kernel's order."""
        examples = self._examples(windows)
        centres = np.repeat(np.arange(len(examples)), examples)  # (example,)
        number = sampling.runs(np.zeros_like(examples), examples)  # among those of its centre
        slots = np.arange(2 * self.settings.window if self.cbow else 1)
        places = (centres - windows.before[centres] + number)[:, None] + slots  # (example, slot)
        places += places >= centres[:, None]  # the centre is not its own neighbour
        real = places <= (centres + windows.after[centres])[:, None]
        return {
            "given": windows.words[np.where(real, places, centres[:, None])],
            "real": real,
            "targets": windows.words[centres],
            "luck": windows.luck[centres] + number * self.settings.negatives,
        }

    def _examples(self, windows: Windows) -> Integers:
        """How many examples have each word of the text as their target."""
        neighbours = windows.before + windows.after
        return np.minimum(neighbours, 1) if self.cbow else neighbours

    def _slice(self, windows: Windows, arrays: dict[str, Any]) -> Slice:
        arrays = padded(arrays) if self.tables[0].is_mps else arrays
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        return Slice(tensors, {PART: int(self._examples(windows).sum())}, windows.tokens)
