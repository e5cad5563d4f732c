"""Language models of a few layers, with random weights."""

import torch
import transformers

WINDOWS = {"sliding_window": 100, "layer_types": ["sliding_attention", "full_attention"]}
LONG_ROPE = {"rope_type": "longrope", "rope_theta": 1e4, "short_factor": [1.5] * 4, "long_factor": [3.0] * 4}
# One of each kind of state, attention and weight.
FAMILIES = {
    "llama": {"tie_word_embeddings": True},
    "gemma3_text": WINDOWS,
    "gpt2": {},
    "phi3": {"rope_parameters": LONG_ROPE, "max_position_embeddings": 1 << 14, "pad_token_id": 0},
    "mixtral": {"intermediate_size": 1024},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "mamba2": {"state_size": 4, "num_heads": 8, "n_groups": 1, "chunk_size": 16},
}


def tiny_model(kind="llama", **options):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "vocab_size": 49152}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8}
    config = transformers.AutoConfig.for_model(kind, **(sizes | heads | options), initializer_range=0.3)
    return transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
