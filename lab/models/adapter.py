"""Any other encoder or decoder, run by transformers and made to look like one of ours."""

import copy
import inspect
from typing import Any

from torch import Tensor, nn
from transformers import DynamicCache
from transformers.modeling_outputs import BaseModelOutputWithPastAndCrossAttentions

from lab.models.backbone import STATES_ONLY, Backbone, Batch, Reading, Request
from lab.models.fast.products import wide_products


class _Cache:
    def __init__(self, config: Any) -> None:
        self.theirs: Any = DynamicCache(config=config)

    def keep_rows(self, rows: Tensor) -> None:
        self.theirs.reorder_cache(rows)


class Adapter(Backbone):
    """`whole` is the configuration of the encoder-decoder whose encoder `network` is."""

    def __init__(
        self, network: Any, *, causal: bool, context: int | None, whole: Any = None
    ) -> None:
        super().__init__()
        self.whole_config: Any = whole
        self.network: Any = network
        self.layers, self.context = network.config.num_hidden_layers, context
        self.heads = getattr(network.config, "num_attention_heads", 0)
        self.has_segments = getattr(network.config, "type_vocab_size", 0) > 1
        is_renamed = "cache" in inspect.signature(network.forward).parameters  # in transformers 5
        self.cache_argument = "cache" if is_renamed else "past_key_values"
        self.offers = frozenset(
            ["context"]
            + ["attention"] * bool(self.heads)
            + ["causal", "cache"] * causal
            + ["encoder_alone"] * (whole is not None)
        )

    def forward(self, batch: Batch, request: Request = STATES_ONLY) -> Reading:
        inputs: dict[str, Any] = {"input_ids": batch.ids}
        if batch.real is not None:
            inputs["attention_mask"] = batch.real.long()
        if self.has_segments:
            inputs["token_type_ids"] = batch.segments
        if "cache" in self.offers:
            inputs["use_cache"] = request.cache is not None
        if isinstance(request.cache, _Cache):
            inputs[self.cache_argument] = request.cache.theirs
        with wide_products(batch.ids):
            found = self.network(
                **inputs, output_hidden_states=True, output_attentions=request.attention
            )
        return Reading(list(found.hidden_states), list(found.get("attentions") or ()))

    def finish(self, states: Tensor) -> Tensor:
        for name in ("norm", "ln_f", "final_layer_norm", "final_norm"):
            if norm := getattr(self.network, name, None):
                states = norm(states)
        return states

    def new_cache(self) -> _Cache:
        return _Cache(self.network.config)

    def embedding_table(self) -> Tensor:
        table: Tensor = self.network.get_input_embeddings().weight
        return table

    def layer_groups(self) -> list[list[nn.Parameter]]:
        """The embeddings, then each block; whatever comes after a block belongs with it."""
        lists = [part for part in self.network.modules() if isinstance(part, nn.ModuleList)]
        blocks = next((each for each in lists if len(each) == self.layers), nn.ModuleList())
        firsts = {id(next(block.parameters())) for block in blocks}
        groups: list[list[nn.Parameter]] = [[]]
        for parameter in self.network.parameters():
            if id(parameter) in firsts:
                groups.append([])
            groups[-1].append(parameter)
        return groups


class _GivenStates(nn.Module):
    def forward(self, *_: Any, inputs_embeds: Tensor, **__: Any) -> Any:
        states: Any = inputs_embeds
        return BaseModelOutputWithPastAndCrossAttentions(last_hidden_state=states)


class AdaptedWordHead(nn.Module):
    """The language-model head alone. Every architecture builds its own, so this runs a copy of
    the whole model whose body hands back the states that it is given."""

    def __init__(self, whole: Any) -> None:
        super().__init__()
        self.head: Any = copy.copy(whole)
        self.head._modules = {**whole._modules, whole.base_model_prefix: _GivenStates()}

    def forward(self, states: Tensor) -> Tensor:
        scores: Tensor = self.head(inputs_embeds=states.reshape(1, -1, states.shape[-1])).logits
        return scores.reshape(*states.shape[:-1], -1)
