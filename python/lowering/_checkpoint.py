"""Loads a checkpoint of transformers, if it is a whole model that continues text."""

import os
from typing import TYPE_CHECKING

from ._command import ConversionError
from ._convert import FilePath

if TYPE_CHECKING:
    from transformers import PreTrainedModel

CROSS_ATTENTION = ("encoder_attn", "crossattention")  # what transformers calls a layer that reads an encoder


def load_causal_model(name: FilePath) -> "PreTrainedModel":
    """transformers also gives the decoder of a larger model as a causal one, and fills missing weights at random."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    try:
        if AutoConfig.from_pretrained(name, trust_remote_code=False).is_encoder_decoder:
            raise needs_an_encoder(os.fspath(name))
        model, loading = AutoModelForCausalLM.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
    except (OSError, ValueError) as error:
        raise ConversionError(f"cannot load {os.fspath(name)}: {error}") from error
    if missing := sorted(loading["missing_keys"]):
        raise ConversionError(
            f"{os.fspath(name)} is no whole language model: it lacks {len(missing)} of the weights of a "
            f"{type(model).__name__}, such as {missing[0]}"
        )
    return model.eval()


def require_causal(model: "PreTrainedModel") -> None:
    """A cache serves only a model whose logits follow from the tokens so far, and from nothing else."""
    import torch

    name = model.name_or_path or type(model).__name__
    if model.config.is_encoder_decoder or any(path.endswith(CROSS_ATTENTION) for path, _ in model.named_modules()):
        raise needs_an_encoder(name)
    with torch.no_grad():
        first, other = (model(torch.tensor([[3, later]]), use_cache=False).logits[0, 0] for later in (4, 5))
    if (first - other).abs().max() > 1e-3 * first.abs().max():
        raise ConversionError(f"{name} is no causal language model: a token's logits depend on the tokens after it")


def needs_an_encoder(name: str) -> ConversionError:
    return ConversionError(
        f"{name} has a decoder that reads an encoder, and is no use without it; "
        "export both with torch.export, and give them to `lowering convert`"
    )
