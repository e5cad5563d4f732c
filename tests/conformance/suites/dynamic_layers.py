"""Layers exported with dynamic sizes, and called with others."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.export import Dim

from cases import Case, Net, Suite, case


def resized(model, first, axes, *others) -> Case:
    later = [(torch.randn(shape),) for shape in others]
    return case(model, first, dynamic={0: dict.fromkeys(axes, Dim.DYNAMIC)}, later_inputs=later, skip=("tosa",))


def image(model):
    return resized(model, (2, 4, 12, 14), [0, 2, 3], (1, 4, 9, 16), (3, 4, 15, 11))


def sequence(model):
    return resized(model, (2, 7, 8), [0, 1], (1, 5, 8), (3, 12, 8))


def causal_attention(x):
    heads = x.unflatten(2, (2, 4)).transpose(1, 2)
    return F.scaled_dot_product_attention(heads, heads, heads, is_causal=True).transpose(1, 2).flatten(2)


def write_through_view(x):
    y = x * 2
    y[:, 1:] += x[:, :-1]
    return y


SUITE: Suite = {
    "conv_strided": lambda: image(nn.Conv2d(4, 6, 3, 2, 1)),
    "conv_same": lambda: image(nn.Conv2d(4, 4, (2, 3), padding="same", groups=4)),
    "conv_grouped": lambda: image(nn.Conv2d(4, 6, 3, groups=2)),
    "conv_transposed": lambda: image(nn.ConvTranspose2d(4, 3, 3, 2, 1, 1)),
    "avg_pool": lambda: image(nn.AvgPool2d(3, 2, 1)),
    "max_pool_dilated": lambda: image(nn.MaxPool2d(2, 2, dilation=2)),
    "instance_norm": lambda: image(nn.InstanceNorm2d(4, affine=True)),
    "group_norm": lambda: image(nn.GroupNorm(2, 4)),
    "nearest": lambda: image(nn.Upsample(scale_factor=2)),
    "pixel_shuffle": lambda: image(nn.PixelShuffle(2)),
    "tokens": lambda: image(Net(lambda m, x: m.head(x.flatten(2).transpose(1, 2)), head=nn.Linear(4, 3))),
    "causal_attention": lambda: sequence(causal_attention),
    "last_token": lambda: sequence(lambda x: x[:, -1]),
    "every_other": lambda: sequence(lambda x: x[:, 1::2]),
    "first_four": lambda: sequence(lambda x: x[:, :4] * x.shape[1]),
    "positions": lambda: sequence(Net(lambda m, x: x + m.table[: x.shape[1]], table=torch.randn(16, 8))),
    "arange": lambda: sequence(lambda x: x * torch.arange(x.shape[1])[:, None]),
    "class_token": lambda: sequence(
        Net(lambda m, x: torch.cat([m.t.expand(x.shape[0], 1, 8), x], 1), t=torch.randn(8))
    ),
    "rms_norm": lambda: sequence(nn.RMSNorm(8)),
    "cumsum_and_flip": lambda: sequence(lambda x: x.cumsum(1).flip(1)),
    "write_through_view": lambda: sequence(write_through_view),
}
