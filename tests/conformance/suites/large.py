"""A Llama-shaped decoder with random weights, past the 2 GB that one FlatBuffer can hold."""

import torch
import transformers

from cases import Case, Net, Suite


def llama(layers):
    config = transformers.LlamaConfig(
        vocab_size=32_000,
        hidden_size=2048,
        intermediate_size=5632,
        num_hidden_layers=layers,
        num_attention_heads=32,
        num_key_value_heads=4,
    )
    net = Net(
        lambda m, ids: m.model(input_ids=ids, use_cache=False).logits, model=transformers.LlamaForCausalLM(config)
    )
    return Case(net.eval(), (torch.randint(32_000, (1, 8)),), tolerance=1e-3)


SUITE: Suite = {"llama_2600mb": lambda: llama(12)}
