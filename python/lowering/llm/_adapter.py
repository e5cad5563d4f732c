"""Merges a LoRA that PEFT has saved into the weights that it adapts."""

import json
import math
import re
from pathlib import Path
from typing import Any

from safetensors.torch import load_file

from ._weights import StoredWeights

# Each changes what the two matrices mean, or the model under them.
VARIANTS = (
    "use_dora",
    "use_qalora",
    "use_bdlora",
    "alora_invocation_tokens",
    "arrow_config",
    "layer_replication",
    "target_parameters",
)
PLAIN_STARTS = (True, False, "gaussian", "eva", "orthogonal")
FACTOR = re.compile(r"(?P<module>.*)\.lora_(?P<embedding>embedding_)?A(?(embedding)|\.weight)")


def scale_of(module: str, rank: int, config: dict[str, Any]) -> float:
    own = (
        alpha for key, alpha in (config.get("alpha_pattern") or {}).items() if re.fullmatch(rf"(.*\.)?({key})", module)
    )
    return float(next(own, config["lora_alpha"])) / (math.sqrt(rank) if config.get("use_rslora") else rank)


def require_plain_lora(config: dict[str, Any]) -> None:
    if config.get("peft_type") != "LORA":
        raise ValueError(f"it is a {config.get('peft_type')}, and no LoRA; merge it with PEFT, and save the model")
    unusual = [key for key in VARIANTS if config.get(key)]
    if config.get("init_lora_weights", True) not in PLAIN_STARTS:
        unusual.append("init_lora_weights")
    if unusual:
        raise ValueError(f"it sets {unusual[0]}; merge it with PEFT, and save the model")


def require_own_weight(weights: StoredWeights, name: str) -> None:
    if name not in weights.parts:
        raise ValueError(f"the model has no weight {name}")
    if sum(each is weights.weights[name] for each in weights.weights.values()) > 1:
        raise ValueError(f"it changes {name}, which is tied to another weight; merge it with PEFT, and save the model")


def merge_adapter(weights: StoredWeights, config_file: Path | None, tensor_file: Path | None) -> None:
    if config_file is None or tensor_file is None:
        raise ValueError("it needs an adapter_config.json and an adapter_model.safetensors")
    config = json.loads(config_file.read_bytes())
    require_plain_lora(config)
    tensors = {
        name.removeprefix("base_model.model.").replace(".base_layer.", "."): tensor.float()
        for name, tensor in load_file(tensor_file).items()
    }
    for found in [found for name in tensors if (found := FACTOR.fullmatch(name))]:
        module, name = found["module"], f"{found['module']}.weight"
        require_own_weight(weights, name)
        if found["embedding"]:
            raise ValueError(f"it adapts the table {name}; merge it with PEFT, and save the model")
        down, up = tensors.pop(found[0]), tensors.pop(f"{module}.lora_B.weight")
        change = up @ down * scale_of(module, len(down), config)
        is_transposed = type(weights.model.get_submodule(module)).__name__ == "Conv1D"
        base = tensors.pop(name) if name in tensors else weights.value_of(name)
        weights.replace(name, base + (change.T if is_transposed else change))
    for name, tensor in tensors.items():  # what was trained whole
        require_own_weight(weights, name)
        weights.replace(name, tensor)
