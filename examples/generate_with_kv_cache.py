"""Exports a language model with a KV cache, converts it, and generates text on LiteRT.

Prefill and decode become two signatures of one file. They share the weights, and the cache, which stays inside the
model as variables. Needs torch, transformers and ai-edge-litert; `make conformance` installs them in .venv-torch.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ai_edge_litert.interpreter import Interpreter
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHUNK = 16  # tokens that one call of prefill takes


class LayerCache(nn.Module):
    keys: Tensor
    values: Tensor

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.register_buffer("keys", torch.zeros(shape))
        self.register_buffer("values", torch.zeros(shape))


class CacheWriter:
    """Stands in for a transformers cache during one call: an attention layer asks it only to `update`."""

    def __init__(self, layers: nn.ModuleList, positions: Tensor) -> None:
        self.layers, self.positions = layers, positions

    def update(self, keys: Tensor, values: Tensor, layer: int, **_: Any) -> tuple[Tensor, Tensor]:
        cache = self.layers[layer]
        return cache.keys.index_copy_(2, self.positions, keys), cache.values.index_copy_(2, self.positions, values)


class CachedModel(nn.Module):
    """Takes tokens from position `start` on, and gives the logits of the token that follows them."""

    def __init__(self, model: Any, length: int) -> None:
        super().__init__()
        config = model.config
        shape = (1, config.num_key_value_heads, length, config.head_dim)
        self.model, self.length = model, length
        self.cache = nn.ModuleList(LayerCache(shape) for _ in range(config.num_hidden_layers))

    def forward(self, tokens: Tensor, start: Tensor) -> Tensor:
        positions = start + torch.arange(tokens.shape[1])
        mask = torch.where(torch.arange(self.length) <= positions[:, None], 0.0, torch.finfo(torch.float32).min)
        hidden = self.model.model(
            input_ids=tokens,
            position_ids=positions[None],
            attention_mask=mask[None, None],
            past_key_values=CacheWriter(self.cache, positions),
        ).last_hidden_state
        return self.model.lm_head(hidden[:, -1])


def convert(model: CachedModel, command: str, output: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        archives = {Path(folder, "prefill.pt2"): CHUNK, Path(folder, "decode.pt2"): 1}
        for archive, count in archives.items():
            inputs = (torch.zeros(1, count, dtype=torch.int64), torch.tensor([0]))
            torch.export.save(torch.export.export(model.eval(), inputs), archive)
        subprocess.run([command, "convert", *archives, "-o", output, "--state", "variables"], check=True)


def generate(path: Path, prompt: list[int], count: int) -> list[int]:
    interpreter = Interpreter(str(path))
    prefill, decode = interpreter.get_signature_runner("prefill"), interpreter.get_signature_runner("decode")
    tokens, done = list(prompt), 0
    while len(tokens) < len(prompt) + count:
        run, size = (prefill, CHUNK) if len(tokens) - done >= CHUNK else (decode, 1)
        (logits,) = run(tokens=np.array([tokens[done : done + size]]), start=np.array([done])).values()
        done += size
        if done == len(tokens):
            tokens.append(int(logits.argmax()))
    return tokens[len(prompt) :]


def generate_in_pytorch(model: Any, prompt: list[int], count: int) -> list[int]:
    """With no cache at all, so that the comparison also checks the one above."""
    tokens = list(prompt)
    for _ in range(count):
        tokens.append(int(model(torch.tensor([tokens]), use_cache=False, logits_to_keep=1).logits.argmax()))
    return tokens[len(prompt) :]


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prompt", default="Why is the sky blue?")
    parser.add_argument("--tokens", type=int, default=20, help="how many to generate")
    parser.add_argument("--output", type=Path, default=Path("build/smollm2.tflite"))
    parser.add_argument("--command", default="build/lowering", help="the converter")
    options = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).eval()
    chat = [{"role": "user", "content": options.prompt}]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=True)["input_ids"]

    convert(CachedModel(model, len(prompt) + options.tokens), options.command, options.output)
    got, wanted = generate(options.output, prompt, options.tokens), generate_in_pytorch(model, prompt, options.tokens)
    print(f"LiteRT:  {tokenizer.decode(got)!r}\nPyTorch: {tokenizer.decode(wanted)!r}")
    if got != wanted:
        sys.exit("The tokens differ")
    print(f"All {len(got)} tokens are the same")


if __name__ == "__main__":
    main()
