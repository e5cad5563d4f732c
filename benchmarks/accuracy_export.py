"""Exports a pretrained network with real inputs, in two sets that share no photo and no sentence.

Usage: accuracy_export.py NAME FOLDER. It writes model.pt2, calibration.npz, test.npz and reference.npy.
"""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import numpy as np
import skimage.data
import timm
import torch
import transformers
from torchvision.transforms import v2

COUNT, TOKENS = 32, 32
Inputs = list[torch.Tensor]  # with samples along the first axis
Subject = tuple[torch.nn.Module, Inputs, Inputs]


class Output(torch.nn.Module):
    def __init__(self, model: torch.nn.Module, compute: Callable[..., torch.Tensor]) -> None:
        super().__init__()
        self.model, self.compute = model, compute

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.compute(self.model, *inputs)


def crops(names: str, side: int) -> Inputs:
    """Of the photos that scikit-image ships."""
    steps = v2.Compose(
        [
            v2.ToImage(),
            v2.RGB(),
            v2.RandomResizedCrop(side, scale=(0.3, 1)),
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
        ]
    )
    photos = [getattr(skimage.data, name)() for name in names.split()]
    return [torch.stack([steps(photos[i * len(photos) // COUNT])[None] for i in range(COUNT)])]


def on_photos(model: torch.nn.Module, side: int) -> Subject:
    return (
        model,
        crops("astronaut brick coins rocket immunohistochemistry page chelsea moon", side),
        crops("camera coffee grass hubble_deep_field retina text gravel clock", side),
    )


def on_sentences(repository: str, loader: Any, compute: Callable[..., torch.Tensor]) -> Subject:
    """From the language reference that Python ships."""
    text = " ".join(" ".join(topics.values()).split())
    sentences = sorted(set(re.findall(r"[A-Z][a-z]+ [a-z ,]{30,200}\.", text)))
    chosen = [sentences[i] for i in torch.randperm(len(sentences))[: 2 * COUNT]]
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    encoded = tokenizer(chosen, padding="max_length", truncation=True, max_length=TOKENS, return_tensors="pt")
    inputs = [encoded[key][:, None].int() for key in ("input_ids", "attention_mask")]
    model = Output(loader.from_pretrained(repository, dtype=torch.float32), compute)
    return model, [x[:COUNT] for x in inputs], [x[COUNT:] for x in inputs]


def mean_of_tokens(model: Any, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    kept = mask.unsqueeze(-1).float()
    return (model(tokens, mask).last_hidden_state * kept).sum(1) / kept.sum(1)


def eighth_token_logits(model: Any, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return model.lm_head(model.transformer(tokens, attention_mask=mask, use_cache=False).last_hidden_state[:, 7])


NETWORKS: dict[str, Callable[[], Subject]] = {
    "resnet18": lambda: on_photos(timm.create_model("resnet18.a1_in1k", pretrained=True), 224),
    "mobilenet_v2": lambda: on_photos(timm.create_model("mobilenetv2_100.ra_in1k", pretrained=True), 224),
    "dinov2": lambda: on_photos(
        Output(transformers.AutoModel.from_pretrained("facebook/dinov2-small"), lambda m, x: m(x).pooler_output), 112
    ),
    "minilm": lambda: on_sentences("sentence-transformers/all-MiniLM-L6-v2", transformers.AutoModel, mean_of_tokens),
    "distilgpt2": lambda: on_sentences("distilbert/distilgpt2", transformers.AutoModelForCausalLM, eighth_token_logits),
}


def main(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    model, calibration, test = NETWORKS[name]()
    rows = list(zip(*test, strict=True))
    folder.mkdir(parents=True, exist_ok=True)
    torch.export.save(torch.export.export(model.eval(), tuple(x.clone() for x in rows[0])), folder / "model.pt2")
    np.savez(folder / "calibration.npz", *(x.numpy() for x in calibration))
    np.savez(folder / "test.npz", *(x.numpy() for x in test))
    with torch.no_grad():
        np.save(folder / "reference.npy", np.stack([model(*row).numpy() for row in rows]))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
