"""The 13 networks that the benchmarks use too. Those of torchvision have drawn weights, and the rest are trained."""

from functools import partial

import timm
import torch
from torchvision.models import get_model
from transformers import AutoModel, AutoModelForCausalLM, AutoModelForImageClassification

from cases import Case, Net, Suite, unsettle

TOLERANCE = 2e-4
STARTING_NEAR_ZERO = ("layer_scale", "position_bias")  # a fault behind such a parameter would not show


def photos(count=1):
    return torch.randn(count, 3, 224, 224)


def words(count):
    return torch.randint(100, 20_000, size=(1, count))


def whole(module, *inputs):
    return Case(module.eval(), inputs, tolerance=TOLERANCE)


def downloaded(kind, name):
    return kind.from_pretrained(name, dtype=torch.float32)


def from_timm(name):
    return whole(timm.create_model(name, pretrained=True), photos())


def from_torchvision(name):
    """Its batch norms learn the statistics of one batch, or the signal would fade on its way through."""
    classifier = unsettle(get_model(name))
    for key, values in classifier.named_parameters():
        if any(word in key for word in STARTING_NEAR_ZERO):
            torch.nn.init.normal_(values)
    batch = photos(8)
    torch.optim.swa_utils.update_bn([batch], classifier)
    return whole(classifier, photos())


def vision_transformer(name):
    classifier = downloaded(AutoModelForImageClassification, name)
    return whole(Net(lambda m, pixels: m.model(pixels).logits, model=classifier), photos())


def sentence_encoder(name, length=64, padding=5):
    def states(m, ids, mask):
        return m.model(ids, attention_mask=mask).last_hidden_state

    mask = torch.tensor([[1] * (length - padding) + [0] * padding])
    return whole(Net(states, model=downloaded(AutoModel, name)), words(length), mask)


def speech_encoder(name):
    encoder, spectrogram = downloaded(AutoModel, name).get_encoder(), torch.randn(1, 80, 3000)
    return whole(Net(lambda m, mels: m.encoder(mels).last_hidden_state, encoder=encoder), spectrogram)


def decoder(name):
    model = downloaded(AutoModelForCausalLM, name)
    return whole(Net(lambda m, ids: m.model(ids, use_cache=False).logits, model=model), words(32))


NETWORKS = [
    ("resnet18", from_timm, "resnet18.a1_in1k"),
    ("resnet50", from_timm, "resnet50.a1_in1k"),
    ("mobilenet_v2", from_torchvision, "mobilenet_v2"),
    ("mobilenet_v3_small", from_torchvision, "mobilenet_v3_small"),
    ("efficientnet_b0", from_torchvision, "efficientnet_b0"),
    ("shufflenet_v2", from_torchvision, "shufflenet_v2_x1_0"),
    ("convnext_tiny", from_torchvision, "convnext_tiny"),
    ("swin_t", from_torchvision, "swin_t"),
    ("vit_base", vision_transformer, "google/vit-base-patch16-224"),
    ("minilm", sentence_encoder, "sentence-transformers/all-MiniLM-L6-v2"),
    ("whisper_tiny_encoder", speech_encoder, "openai/whisper-tiny"),
    ("gpt2", decoder, "openai-community/gpt2"),
    ("smollm2_135m", decoder, "HuggingFaceTB/SmolLM2-135M-Instruct"),
]
SUITE: Suite = {name: partial(make, source) for name, make, source in NETWORKS}
