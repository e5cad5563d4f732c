"""A file of 2.6 GB, whose weights must lie behind the FlatBuffer, since that ends at 2 GB."""

import torch
from transformers import LlamaConfig, LlamaForCausalLM

from cases import Case, Net, Suite

SIZES = LlamaConfig(
    vocab_size=32_000,
    hidden_size=2048,
    intermediate_size=5632,
    num_hidden_layers=12,
    num_attention_heads=32,
    num_key_value_heads=4,
)


def logits(m, ids):
    return m.model(ids, use_cache=False).logits


def drawn_decoder():
    prompt = torch.randint(SIZES.vocab_size, size=(1, 8))
    return Case(Net(logits, model=LlamaForCausalLM(SIZES)).eval(), (prompt,), tolerance=1e-3)


SUITE: Suite = {"llama_2600mb": drawn_decoder}
