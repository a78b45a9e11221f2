"""A fine-tuned model in which each token's vector can be faded to a blank one."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from lab.downstream.answers import FineTuned, head_of
from lab.downstream.head import read_states
from lab.downstream.rows import Row, as_tensors
from lab.downstream.shape import TASK
from lab.models.backbone import Batch, Reading
from lab.models.elmo import WordEncoder
from lab.models.static import Static

_TOKENS_AVERAGED = 256  # spread over the vocabulary


class Fading:
    """It has layers of its own around the model's weights, so that its hooks, its mode and its
    gradients never touch the model, which another thread may be using."""

    def __init__(self, model: FineTuned) -> None:
        self.name, self.device, self.tokenizer = model.name, model.device, model.tokenizer
        shape = head_of(model).shape
        # What `deepcopy` is to use in place of a copy, by the id of the original.
        kept: dict[int, Any] = {id(self.tokenizer): self.tokenizer}
        kept[id(shape)] = replace(shape, chunk=None)  # chunks would cut the gradient
        both = nn.ModuleList([model.backbone, head_of(model)])
        for tensor in (*both.parameters(), *both.buffers()):
            kept[id(tensor)] = _without_gradient(tensor)
        self.backbone, self.head = copy.deepcopy((model.backbone, head_of(model)), kept)
        self.backbone.eval()
        self.heads = nn.ModuleDict({TASK: self.head}).eval()
        self._presence: Tensor | None = None
        self._batch: Batch
        self._hook_backbone()
        if lstm := self.head.lstm:
            unknown = lstm.vectors.weight[0]
            lstm.vectors.register_forward_hook(lambda _, __, x: self._faded(x, unknown))
            lstm.onward.train()  # cuDNN gives gradients only then, and these have no dropout
            lstm.backward.train()

    def scores(self, group: Sequence[Row], presence: Tensor) -> Tensor:
        """(copy, output) for copies of one group. `presence` is (copy, row, token): 1 for a token
        as it is, and 0 for a blank."""
        tensors = as_tensors([group] * len(presence), self.tokenizer.roles.get("pad", 0))
        tensors = {name: tensor.to(self.device) for name, tensor in tensors.items()}
        self._presence = presence.flatten(0, 1)[..., None].to(self.device)
        self._batch = Batch(tensors["ids"], tensors["real"])
        scores: Tensor = self.head(read_states(self.backbone, self.head.shape, tensors), tensors)
        self._presence = None
        return scores.cpu()

    def _faded(self, x: Tensor, blank: Tensor, backwards: bool = False) -> Tensor:
        if self._presence is None:
            return x
        presence = self._batch.reversed(self._presence) if backwards else self._presence
        says_nothing = ~x.any(dim=-1, keepdim=True)  # as word2vec's unknown word: blank already
        return torch.lerp(torch.where(says_nothing, x, blank), x, presence.to(x.dtype))

    def _hook_backbone(self) -> None:
        """Where a token first becomes a vector, before its position or its context is added."""
        backbone: Any = self.backbone
        encoder = getattr(backbone, "encoder", backbone)
        if isinstance(encoder, WordEncoder):
            spell = encoder.vectors
            blank = self._blank(lambda ids: spell(Batch(ids)))
            encoder.vectors = lambda batch: self._faded(spell(batch), blank)  # type: ignore[method-assign]
        elif isinstance(backbone, Static):
            blank = self._blank(lambda ids: backbone.table[ids])
            backbone.register_forward_hook(
                lambda _, __, reading: Reading([self._faded(reading.states[0], blank)])
            )
        else:
            is_adapted = hasattr(backbone, "network")
            table = backbone.network.get_input_embeddings() if is_adapted else backbone.tokens
            blank, backwards = self._blank(table), backbone.reads_backwards
            table.register_forward_hook(lambda _, __, x: self._faded(x, blank, backwards))

    def _blank(self, look_up: Callable[[Tensor], Tensor]) -> Tensor:
        """[MASK] for a model that has learned to read it, and otherwise an average token. Zeros
        would not do: a normalisation makes any shortened vector whole again."""
        ids = torch.linspace(0, len(self.tokenizer) - 1, _TOKENS_AVERAGED).long()
        offers = self.backbone.offers
        if "mask" in self.tokenizer.roles and "attention" in offers and "causal" not in offers:
            ids = torch.tensor([self.tokenizer.roles["mask"]])
        return look_up(ids[None].to(self.device))[0].mean(dim=0)


def _without_gradient(tensor: Tensor) -> Tensor:
    """The same memory, unless it was made in inference mode and so cannot be in a gradient."""
    data = tensor.clone() if tensor.is_inference() else tensor
    is_parameter = isinstance(tensor, nn.Parameter)
    return nn.Parameter(data.detach(), requires_grad=False) if is_parameter else data.detach()
