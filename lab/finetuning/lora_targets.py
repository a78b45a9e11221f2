"""Which of a network's matrices LoRA changes."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import nn

from lab.errors import quoted
from lab.models.backbone import Backbone
from lab.models.elmo import ProjectedLstms
from lab.training.objective import TrainingError

# The paper's choice, by our names and by those of transformers.
_QUERIES = {"query", "q", "q_proj", "q_lin", "q_head", "query_proj", "q_b_proj"}
_VALUES = {"value", "v", "v_proj", "v_lin", "v_head", "value_proj", "kv_b_proj"}
# One matrix for queries, keys and values. Its layout varies, so all of it changes, as in peft.
_FUSED = {"c_attn", "query_key_value", "qkv", "qkv_proj", "Wqkv", "in_proj", "in_proj_weight"}
_RECURRENT = {"input_weight", "hidden_weight", "input"}  # what an LSTM's gates are made from
_USUAL = _QUERIES | _VALUES | _FUSED | _RECURRENT | {"table"}


@dataclass(frozen=True, eq=False)
class Target:
    weight: nn.Parameter
    path: tuple[str, ...]  # such as blocks, 0, attention, query
    holders: list[tuple[nn.Module, str]]  # each module that has it, and by what name

    @property
    def is_transposed(self) -> bool:
        """Whether it is stored as (inputs, outputs)."""
        module, _ = self.holders[0]
        return isinstance(module, ProjectedLstms) or is_conv1d(module)

    @property
    def name(self) -> str:
        return next(part for part in reversed(self.path) if not part.isdigit())


def is_conv1d(module: nn.Module) -> bool:
    """transformers' linear map with a transposed matrix. Importing it would take seconds."""
    return (type(module).__module__, type(module).__name__) == (
        "transformers.pytorch_utils",
        "Conv1D",
    )


def find_targets(backbone: Backbone, names: str | Sequence[str] | None) -> list[Target]:
    """The matrices that have one of these `names`, or lie in a module that has. By default they
    are the usual ones, and in a network that has none of those, all."""
    matrices = _matrices(backbone)
    if names is None:
        return [each for each in matrices if _USUAL.intersection(each.path)] or matrices
    wanted = names.replace(",", " ").split() if isinstance(names, str) else names
    for name in wanted or [""]:
        if not any(name in each.path for each in matrices):
            known = ", ".join(dict.fromkeys(each.name for each in matrices))
            raise TrainingError(
                f"This model has no matrix {quoted(name)} for LoRA: choose targets from {known}."
            )
    return [each for each in matrices if set(wanted).intersection(each.path)]


def _matrices(backbone: Backbone) -> list[Target]:
    """Not embeddings, which a language model's head shares, nor a pooler, which few tasks read."""
    found: dict[nn.Parameter, Target] = {}
    for place, module in backbone.named_modules():
        if isinstance(module, nn.Embedding) or "pooler" in place:
            continue
        axes = 3 if isinstance(module, ProjectedLstms) else 2
        for name, weight in module.named_parameters(recurse=False):
            if weight.ndim == axes and name != "bias":
                path = tuple(filter(None, f"{place}.{name}".removesuffix(".weight").split(".")))
                found.setdefault(weight, Target(weight, path, [])).holders.append((module, name))
    return list(found.values())
