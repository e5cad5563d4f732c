"""Usage: language_export.py MODEL FOLDER CACHE PREFILL. Saves all that language.py needs of PyTorch."""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))

from lowering.llm import export_programs  # noqa: E402

TEXT = (
    "Before a wall is painted, its cracks are filled and sanded, and the floor is covered with old sheets. The first "
    "coat always looks patchy, which worries people who have never done it. After a night of drying, a second coat "
    "evens everything out, and by the weekend the furniture can go back to where it stood before the work began."
)
TOKENS = 64


def main(name: str, folder: Path, cache: int, prefill: int) -> None:
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval().requires_grad_(False)
    tokenizer = AutoTokenizer.from_pretrained(name)
    for part in (tokenizer, model.config, model.generation_config):
        part.save_pretrained(folder)
    tokens = tokenizer(TEXT, return_tensors="pt").input_ids[0, :TOKENS]
    prefixes = [tokenizer.decode(tokens[: count + 1]) for count in range(len(tokens))]
    (folder / "prefixes.json").write_text(json.dumps(prefixes), encoding="utf-8")
    np.savez(folder / "weights.npz", **{key: weight.numpy() for key, weight in model.named_parameters()})
    logits = model(tokens[None], use_cache=False).logits[0]
    export_programs(model, folder, cache_length=cache, prefill=[prefill])
    np.savez(folder / "reference.npz", tokens=tokens.numpy(), logits=logits.numpy())  # last: it marks a whole export


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
