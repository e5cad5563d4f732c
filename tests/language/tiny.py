"""Language models of a few layers, with random weights."""

import torch
import transformers


def tiny_model(kind="llama", **options):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "vocab_size": 49152}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8}
    config = transformers.AutoConfig.for_model(kind, **sizes, **heads, initializer_range=0.3, **options)
    return transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
