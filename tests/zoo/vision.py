"""A shallow instance of each family of `timm` and `torchvision`."""

import inspect
import re
from functools import partial

import timm
import torch
import torchvision
from torch import nn

PIXELS = 64
MOST_WEIGHTS = 60_000_000
SMALL_NAMES = "test atto femto pico nano xxs tiny _t$ _ti xs 0_?5 _?002 b0 small _s$ 18 11 50".split()


def smallest(names):
    """Going by their names, since building them all would take too long."""
    for hint in SMALL_NAMES:
        if found := [name for name in names if re.search(hint, name)]:
            return found[0]
    return names[0]


def drop_repeated_blocks(model):
    """Of the blocks in a row that have the same weights' shapes, two stay."""

    def form(block):
        return [(name, weight.shape) for name, weight in block.named_parameters()]

    for stage in [each for each in model.modules() if type(each) is nn.Sequential]:
        for i in range(len(stage) - 1, 1, -1):
            if form(stage[i]) and form(stage[i]) == form(stage[i - 1]) == form(stage[i - 2]):
                del stage[i]
    return model


def with_inputs(make, shapes):
    """The input is the first of `shapes` that the model takes."""
    model = drop_repeated_blocks(make()).eval()
    if (weights := sum(each.numel() for each in model.parameters())) > MOST_WEIGHTS:
        raise ValueError(f"it still has {weights} weights")
    for shape in shapes:
        try:
            with torch.no_grad():
                model(torch.randn(shape))
            return model, lambda shape=shape: (torch.randn(shape),)
        except (AssertionError, RuntimeError, ValueError):
            if shape == shapes[-1]:
                raise


def from_timm(name):
    usual = getattr(timm.get_pretrained_cfg(name), "input_size", (3, 224, 224))
    return with_inputs(partial(timm.create_model, name, num_classes=10), [(1, 3, PIXELS, PIXELS), (1, *usual)])


def from_torchvision(name):
    takes = inspect.signature(torchvision.models.get_model_builder(name)).parameters
    options = {"weights_backbone": None} if "weights_backbone" in takes else {}
    shapes = [(1, 3, PIXELS, PIXELS), (1, 3, 224, 224), (1, 3, 299, 299), (1, 3, 8, PIXELS, PIXELS)]
    return with_inputs(partial(torchvision.models.get_model, name, **options), shapes)


def architectures():
    found = {}
    for family in timm.list_modules():
        if names := timm.list_models(module=family):
            found[f"timm.{family}"] = partial(from_timm, smallest(names))
    families = {}
    for name in torchvision.models.list_models(exclude="quantized*"):
        family = torchvision.models.get_model_builder(name).__module__.removeprefix("torchvision.models.")
        families.setdefault(family, []).append(name)
    return found | {f"torchvision.{key}": partial(from_torchvision, smallest(names)) for key, names in families.items()}
