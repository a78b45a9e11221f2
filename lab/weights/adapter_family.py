"""A network that transformers runs: put in an adapter, described for a run, or taken out again."""

import copy
import json
from collections.abc import Collection, Mapping
from typing import Any

import torch
import transformers
from torch import nn

from lab.errors import ModelError
from lab.model import Model
from lab.models.adapter import AdaptedWordHead, Adapter


def loader_for(config: Any) -> tuple[Any, bool]:
    """The class that builds it with any language-model head, and whether it is causal."""
    if config.is_encoder_decoder:
        return transformers.AutoModel, False
    masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    causal = type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING and (
        not masked or getattr(config, "is_decoder", False)
    )
    loader = transformers.AutoModelForMaskedLM if masked else transformers.AutoModel
    return transformers.AutoModelForCausalLM if causal else loader, causal


def adapter_for(whole: Any, *, causal: bool, context: int | None) -> Adapter:
    if whole.config.is_encoder_decoder:
        return Adapter(whole.get_encoder(), causal=False, context=context, whole=whole.config)
    return Adapter(whole.base_model, causal=causal, context=context)


def describe_adapter(backbone: Adapter) -> dict[str, Any]:
    config = json.loads((backbone.whole_config or backbone.network.config).to_json_string())
    return {"config": config, "causal": "causal" in backbone.offers, "context": backbone.context}


def build_adapter(
    settings: Mapping[str, Any], heads: Collection[str]
) -> tuple[Adapter, dict[str, nn.Module]]:
    values = dict(settings["config"])
    config = transformers.CONFIG_MAPPING[values.pop("model_type")].from_dict(values)
    causal, loader = settings["causal"], loader_for(config)[0]
    whole = loader.from_config(
        config, attn_implementation="eager", dtype=torch.float32, trust_remote_code=False
    )
    backbone = adapter_for(whole, causal=causal, context=settings["context"])
    return backbone, {"lm": AdaptedWordHead(whole)} if "lm" in heads else {}


def their_model(model: Model) -> Any:
    """Body and head as one transformers model again. It shares the weights."""
    if "encoder_alone" in model.offers:
        raise ModelError(
            f"{model.name} is an encoder without its decoder, which transformers cannot load: "
            "keep it as a run, or give a path that ends in .vec to save its word vectors."
        )
    body = model.backbone.network
    if "lm" not in model.heads:
        return body
    whole: Any = copy.copy(model.heads["lm"].head)
    whole._modules = {**whole._modules, whole.base_model_prefix: body}
    return whole
