"""Whole networks. Those that name a repository use its published weights; the rest are randomly initialised."""

import timm
import torch
import torchvision
import transformers

from cases import Case, Net, Suite, unsettle

IMAGE = (1, 3, 224, 224)


def network(module, *inputs):
    return Case(module.eval(), inputs, tolerance=2e-4)


def lively(module, shape=IMAGE):
    """Makes every layer of an untrained network count: real batch statistics, and no scale near zero."""
    for layer in unsettle(module).train().modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        for name, parameter in module.named_parameters():
            if "layer_scale" in name or "position_bias" in name:
                parameter.normal_()
        module(torch.randn(8, *shape[1:]))
    return network(module, torch.randn(shape))


def untrained(name):
    return lively(torchvision.models.get_model(name, weights=None))


def hub(loader, repository, forward, *inputs):
    return network(Net(forward, model=loader.from_pretrained(repository, dtype=torch.float32)), *inputs)


def tokens(length):
    return torch.randint(100, 20_000, (1, length))


def padding_mask(length):
    return (torch.arange(length) < length - 5).long()[None]


def encode(m, ids, mask):
    return m.model(input_ids=ids, attention_mask=mask).last_hidden_state


def predict(m, ids):
    return m.model(input_ids=ids, use_cache=False).logits


SUITE: Suite = {
    "resnet18": lambda: network(timm.create_model("resnet18.a1_in1k", pretrained=True), torch.randn(IMAGE)),
    "resnet50": lambda: network(timm.create_model("resnet50.a1_in1k", pretrained=True), torch.randn(IMAGE)),
    "mobilenet_v2": lambda: untrained("mobilenet_v2"),
    "mobilenet_v3_small": lambda: untrained("mobilenet_v3_small"),
    "efficientnet_b0": lambda: untrained("efficientnet_b0"),
    "shufflenet_v2": lambda: untrained("shufflenet_v2_x1_0"),
    "convnext_tiny": lambda: untrained("convnext_tiny"),
    "swin_t": lambda: untrained("swin_t"),
    "vit_base": lambda: hub(
        transformers.AutoModelForImageClassification,
        "google/vit-base-patch16-224",
        lambda m, x: m.model(x).logits,
        torch.randn(IMAGE),
    ),
    "minilm": lambda: hub(
        transformers.AutoModel, "sentence-transformers/all-MiniLM-L6-v2", encode, tokens(64), padding_mask(64)
    ),
    "whisper_tiny_encoder": lambda: network(
        Net(
            lambda m, x: m.encoder(x).last_hidden_state,
            encoder=transformers.AutoModel.from_pretrained("openai/whisper-tiny", dtype=torch.float32).encoder,
        ),
        torch.randn(1, 80, 3000),
    ),
    "gpt2": lambda: hub(transformers.AutoModelForCausalLM, "openai-community/gpt2", predict, tokens(32)),
    "smollm2_135m": lambda: hub(
        transformers.AutoModelForCausalLM, "HuggingFaceTB/SmolLM2-135M-Instruct", predict, tokens(32)
    ),
}
