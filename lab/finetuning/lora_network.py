"""LoRA in a network: beside its matrices while it learns, and merged into them afterwards.

The factors reach the network through hooks, so its modules and the names of its weights never
change. `lora.py` has the mathematics.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.hooks import RemovableHandle

from lab.finetuning.lora import Factors
from lab.finetuning.lora_targets import Target, find_targets, is_conv1d
from lab.finetuning.settings import Tuning
from lab.models.backbone import Backbone, Batch, Reading
from lab.models.fast.linear import Linear
from lab.models.static import Static
from lab.training.objective import TrainingError
from lab.weights.alterations import runs_as


class AdaptedMatrix(nn.Module):
    """One matrix's factors, and the way in which they take part in a reading."""

    def __init__(self, target: Target, rank: int, alpha: float, dice: torch.Generator) -> None:
        super().__init__()
        self.target = target
        matrix = target.weight.mT if target.is_transposed else target.weight
        self.factors = Factors(matrix.shape, rank, alpha, dice)
        [(module, _), *others] = target.holders
        is_linear = runs_as(module, nn.Linear) or runs_as(module, Linear) or is_conv1d(module)
        # An LSTM, or a user's own module, can only be handed the whole of W + B A.
        self.is_written_out = bool(others) or not (is_linear or runs_as(module, Static))

    def merged(self) -> Tensor:
        change = self.factors.change()
        return self.target.weight + (change.mT if self.target.is_transposed else change)

    def attach(self, backbone: Backbone) -> list[RemovableHandle]:
        if self.is_written_out:
            return [
                backbone.register_forward_pre_hook(self._stand_in),
                backbone.register_forward_hook(self._stand_down, always_call=True),
            ]
        [(module, _)] = self.target.holders
        hook: Any = self._add_to_rows if isinstance(module, Static) else self._add_to_result
        return [module.register_forward_hook(hook, prepend=True)]

    def _add_to_result(self, _: nn.Module, given: tuple[Tensor], result: Tensor) -> Tensor:
        added: Tensor = self.factors(given[0])
        return result + added

    def _add_to_rows(self, _: nn.Module, given: tuple[Batch], reading: Reading) -> Reading:
        return Reading(states=[reading.states[0] + self.factors.rows(given[0].ids)])

    def _stand_in(self, *_: Any) -> None:
        """For one reading, a plain attribute hides the parameter of the same name."""
        merged = self.merged()
        for module, name in self.target.holders:
            vars(module)[name] = merged

    def _stand_down(self, *_: Any) -> None:
        for module, name in self.target.holders:
            vars(module).pop(name, None)


class NewRows(nn.Module):
    """GPT's marker tokens have no pretrained vectors, so their rows learn in full. `rows` shares
    its memory with the end of the frozen table, which therefore needs no gradient and no merging.
    They learn from being read, and not from being predicted by the auxiliary loss."""

    def __init__(self, table: Tensor, first: int) -> None:
        super().__init__()
        self.first = first
        self.rows = nn.Parameter(table.data[first:])

    def attach(self, backbone: Backbone) -> list[RemovableHandle]:
        table = backbone.embedding_table()
        self.rows.data = table.data[self.first :]  # again, as a move to a device parts the two
        readers = [each for each in backbone.modules() if getattr(each, "weight", None) is table]
        return [each.register_forward_hook(self._pass_gradient, prepend=True) for each in readers]

    def _pass_gradient(self, module: nn.Module, given: tuple[Tensor], vectors: Tensor) -> Tensor:
        """It adds zeros, through which the rows get their gradient."""
        zeros = functional.pad(self.rows - self.rows.detach(), (0, 0, 1, 0))  # row 0: other tokens
        scale: Any = getattr(module, "embed_scale", 1)  # as in Gemma
        added: Tensor = scale * functional.embedding((given[0] - self.first + 1).clamp(0), zeros)
        return vectors + added

    def _save_to_state_dict(self, *_: Any, **__: Any) -> None:
        """A checkpoint has them in the table."""


class Lora(nn.Module):
    """All that learns in a backbone under LoRA. What the user has `frozen` gets no factors."""

    def __init__(
        self,
        backbone: Backbone,
        tuning: Tuning,
        *,
        markers: Sequence[int] = (),
        frozen: Collection[nn.Parameter] = frozenset(),
        seed: int = 0,
    ) -> None:
        super().__init__()
        assert tuning.rank and tuning.alpha
        self.rank, self._backbone = tuning.rank, [backbone]  # in a list, so it is not saved twice
        targets = find_targets(backbone, tuning.targets)
        most = max((min(each.weight.shape[-2:]) for each in targets), default=self.rank)
        if self.rank > most:
            raise TrainingError(
                f"The setting rank is {self.rank}, and no matrix that LoRA changes here can have "
                f"a rank above {most}: give {most} or less."
            )
        dice = torch.Generator().manual_seed(seed)
        self.adapted = [
            AdaptedMatrix(target, self.rank, tuning.alpha, dice)
            for target in targets
            if target.weight not in frozen
        ]
        self.matrices = nn.ModuleList(self.adapted)
        self._learners = {each.target.weight: [*each.parameters()] for each in self.adapted}
        self.markers: NewRows | None = None
        if markers and (table := backbone.embedding_table()) not in frozen:
            assert isinstance(table, nn.Parameter)
            self.markers = NewRows(table, markers[0])
            self._learners[table] = [self.markers.rows]
        self._hooks: list[RemovableHandle] = []
        self._pretrained: dict[nn.Parameter, Tensor] = {}  # while the network holds merged weights

    def learning_for(self, weights: Sequence[nn.Parameter]) -> list[nn.Parameter]:
        """What learns in place of these weights of the backbone."""
        return [each for weight in weights for each in self._learners.get(weight, ())]

    def attach(self) -> None:
        """The network has the pretrained weights, with the factors beside them."""
        if not self._hooks:
            self._put_back()
            parts: list[AdaptedMatrix | NewRows] = [*self.adapted, *filter(None, [self.markers])]
            self._hooks = [hook for part in parts for hook in part.attach(*self._backbone)]

    def merge(self) -> None:
        """The network is a stock one that gives the same results. `attach` undoes this exactly."""
        if self._hooks:
            self._add_in()
            while self._hooks:
                self._hooks.pop().remove()

    @contextmanager
    def merged_weights(self) -> Iterator[None]:
        """For saving, in the middle of training."""
        self._add_in()
        try:
            yield
        finally:
            self._put_back()

    @torch.no_grad()
    def _add_in(self) -> None:
        for each in self.adapted:
            weight = each.target.weight
            self._pretrained[weight], weight.data = weight.data, each.merged().contiguous()

    def _put_back(self) -> None:
        while self._pretrained:
            weight, pretrained = self._pretrained.popitem()
            weight.data = pretrained
