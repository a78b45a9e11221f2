"""What a left-to-right model has read so far."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor

from lab.devices import note_shapes
from lab.errors import ModelError
from lab.model import Model
from lab.models.backbone import Batch, Request
from lab.progress import Progress, silent

TOKENS_AT_ONCE = 192  # enough for full speed on a CPU, and few enough to stop within a second
_CACHED_AT_ONCE = 4096  # each row of a batch holds its own copy of the keys and values


def why_not_left_to_right(model: Model, called: str | None = None) -> str | None:
    """The reason why a model cannot predict next tokens, or None if it can."""
    called = called or model.name
    if "context" not in model.offers:
        reason = "is a table of vectors, which predicts nothing"
    elif "causal" not in model.offers:
        reason = "reads in both directions, so it has no next token to predict"
    elif "lm" not in model.offers:
        reason = "has no language-model head to turn its states into words"
    else:
        return None
    return f"{called} {reason}: choose a left-to-right language model such as GPT-2."


class Prefix:
    """Rows of tokens, all equally long. Where the model offers a cache, each token is read once;
    any other model reads its rows again from the start."""

    def __init__(self, model: Model) -> None:
        if reason := why_not_left_to_right(model):
            raise ModelError(reason)
        self.model = model
        self.ids = torch.empty(1, 0, dtype=torch.long, device=model.device)
        self.cache = model.backbone.new_cache() if "cache" in model.offers else None

    def __len__(self) -> int:
        return self.ids.shape[1]

    @torch.inference_mode()
    def read(self, rows: Sequence[Sequence[int]], progress: Progress = silent) -> Tensor:
        """Add tokens to each row, and give their top states: (row, token, width)."""
        new = torch.tensor(rows, dtype=torch.long, device=self.ids.device)
        self.ids = torch.cat([self.ids, new], dim=1)
        note_shapes(self.ids.device, [self.ids.shape, new.shape])
        if self.cache is None:
            whole: Tensor = self.model.backbone(Batch(self.ids)).states[-1]
            return whole[:, -new.shape[1] :]
        states = []
        parts = new.split(max(1, TOKENS_AT_ONCE // len(new)), dim=1)
        for number, part in enumerate(parts):
            if number:
                progress("Reading the text", number / len(parts))
            states.append(self.model.backbone(Batch(part), Request(cache=self.cache)).states[-1])
        return torch.cat(states, dim=1)

    @torch.inference_mode()
    def predict(self, states: Tensor) -> Tensor:
        """The log-probability of every token of the vocabulary after each state."""
        scores: Tensor = self.model.heads["lm"](states)
        return scores.float().log_softmax(dim=-1)

    @torch.inference_mode()
    def keep_rows(self, rows: Sequence[int]) -> None:
        """Go on with these rows. One that is named twice becomes two."""
        chosen = torch.tensor(rows, device=self.ids.device)
        if self.cache is not None and len(self):
            self.cache.keep_rows(chosen)
        self.ids = self.ids[chosen]

    @torch.inference_mode()
    def branched(self, count: int) -> "Prefix":
        """`count` copies of the first row, to be continued without changing this prefix."""
        branch = copy.copy(self)
        branch.cache = copy.deepcopy(self.cache)
        branch.keep_rows([0] * count)
        return branch

    def through(self, rows: Sequence[Sequence[int]], progress: Progress = silent) -> "Prefix":
        """A copy that has also read what these rows have in common, short of any last token."""
        low, high = min(rows, key=list), max(rows, key=list)
        end, most = len(self), min(map(len, rows)) - 1
        while end < most and low[end] == high[end]:
            end += 1
        branch = self.branched(1)
        if end > len(self):
            branch.read([low[len(self) : end]], progress)
        return branch

    def batches(self, lengths: Sequence[int]) -> list[list[int]]:
        """The positions of rows of these whole lengths, grouped so that little is padding."""
        known = 0 if self.cache is None else len(self)
        groups: list[list[int]] = [[]]
        for row in sorted(range(len(lengths)), key=lengths.__getitem__):
            count = len(groups[-1]) + 1
            too_slow = count * (lengths[row] - known) > TOKENS_AT_ONCE
            if groups[-1] and (too_slow or count * lengths[row] > _CACHED_AT_ONCE):
                groups.append([])
            groups[-1].append(row)
        return groups if lengths else []
