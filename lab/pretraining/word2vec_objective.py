"""word2vec's two ways of taking a step. Both see the same examples and the same noise words.

In one process on a CPU, the kernel updates the tables after every example, as the paper does.

On a GPU, or in several processes, autograd adds up the updates of a whole batch. That alone would
diverge: "the" is in thousands of a batch's examples, and none of them sees what the others have
already put right. So each row's update is damped by the curvature of the loss there, which grows
with how often the batch uses the row and with the vectors that it is multiplied by. A rare word
gets its whole sum, and a common one a step that cannot run away.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lab.data.token_cache import TokenCache
from lab.model import Model
from lab.models.word2vec import OUTPUT, mean_vector, sampled_loss, softmax_loss
from lab.pretraining import word2vec_sampling as sampling
from lab.pretraining.word2vec_sampling import Integers, Sampler, Windows
from lab.pretraining.word2vec_settings import Word2VecSettings
from lab.training.objective import Objective, Slice, Tensors, TrainingError
from lab.training.schedules import linear

PART = "word"
_SAMPLE = 512  # words of a batch, whose vectors tell how curved the loss is
_LEAST_SPREAD = 0.25  # the tables start near 0, but do not stay there for a whole step
_OVERSHOOT = 2  # gradient descent is stable while rate x curvature is below this
_HELD_OUT_BYTES = 2**25
_MOST_SOFTMAX_WORDS = 20_000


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

    @property
    def uses_kernel(self) -> bool:
        is_shared = torch.distributed.is_available() and torch.distributed.is_initialized()
        both_learn = all(table.requires_grad for table in self.tables)
        return self.tables[0].is_cpu and both_learn and not (self.settings.batched or is_shared)

    def rate(self, step: int, steps: int) -> float:
        return linear(step, steps, self.settings.rate, floor=1e-4)

    def optimiser(self) -> torch.optim.Optimizer | None:
        return None if self.uses_kernel else torch.optim.SGD(self.parameters(), self.settings.rate)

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

    def held_out(self, rows: int) -> Iterator[Slice]:
        visits = range(self.held_out_sampler.passages)
        rows = max(1, min(rows, _HELD_OUT_BYTES // self.row_bytes))
        for start in visits[::rows]:
            windows = self.held_out_sampler.windows(visits[start : start + rows])
            yield self._slice(windows, self._unfolded(windows))

    def update(self, tensors: Tensors, rate: float) -> Tensors:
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

    def forward(self, tensors: Tensors, carried: Tensors) -> tuple[Tensors, Tensors]:
        given, real, targets = tensors["given"], tensors["real"], tensors["targets"]
        inputs, outputs = self._damped(tensors) if "words" in tensors else self.tables
        hidden = mean_vector(inputs, given, real)  # (example, width)
        if self.cbow:  # each neighbour gets the whole gradient of the mean, not its share
            hidden = _scale_gradient(hidden, real.sum(dim=1))
        if self.settings.negatives:
            loss = sampled_loss(outputs, hidden, targets, self.noise(tensors["luck"]))
        else:
            loss = softmax_loss(outputs, hidden, targets)
        return {PART: loss}, {}

    def noise(self, luck: Tensor) -> Tensor:
        """(example, negative): drawn on the device."""
        draws = torch.arange(self.settings.negatives, device=luck.device)
        words: Tensor = sampling.noise_word(sampling.scramble(luck[:, None] + draws), self.aliases)
        return words

    def _damped(self, tensors: Tensors) -> tuple[Tensor, Tensor]:
        """The tables, with each row's step cut back to the longest that is stable."""
        inputs, outputs = self.tables
        words, examples = tensors["words"], tensors["as_target"].sum()

        def damped(table: Tensor, uses: Tensor, other: Tensor, slope: float) -> Tensor:
            curvature = uses * slope * (_LEAST_SPREAD + _spread(other.detach()[words[:_SAMPLE]]))
            damping = (_OVERSHOOT / (self.settings.rate * curvature)).clamp(max=1)  # (vocabulary,)
            # The loop divides the loss by `examples`, but word2vec's rate is for each of them.
            return _scale_gradient(table, examples * damping)

        as_given = torch.zeros_like(self.noise_uses).index_add(
            0, words, tensors["as_given"].float()
        )
        as_scored = (examples * self.noise_uses).index_add(0, words, tensors["as_target"].float())
        # The usual slope of a sigmoid is 1/8, of all of an example's together 1/2, and of a
        # softmax, summed over the examples, 1 for each time that the word is the target.
        return (
            damped(inputs, as_given, outputs, 1 / 2),
            damped(outputs, as_scored, inputs, 1 / 8 if self.settings.negatives else 1),
        )

    def _examples(self, windows: Windows) -> Integers:
        """How many examples have each word of the text as their target."""
        neighbours = windows.before + windows.after
        return np.minimum(neighbours, 1) if self.cbow else neighbours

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

    def _slice(self, windows: Windows, arrays: dict[str, Any]) -> Slice:
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        return Slice(tensors, {PART: int(self._examples(windows).sum())}, windows.tokens)


def _spread(vectors: Tensor) -> Tensor:
    """A bound on the mean square of (word, width) vectors along any one direction."""
    return (vectors @ vectors.T).float().square().sum().sqrt() / max(1, len(vectors))


class _ScaledGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, factors: Tensor) -> Tensor:
        ctx.save_for_backward(factors)
        return rows.view_as(rows)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient * ctx.saved_tensors[0][:, None], None


def _scale_gradient(rows: Tensor, factors: Tensor) -> Tensor:
    """The same (row, width) values, but each row's gradient is multiplied by its factor."""
    scaled: Tensor = _ScaledGradient.apply(rows, factors)  # type: ignore[no-untyped-call]
    return scaled
