"""Layers and reductions whose arguments are drawn, so that no combination depends on someone thinking of it.

Each case is seeded by its name, and so is the same in every run.
"""

from functools import partial

import torch
import torch.nn.functional as F
from torch import nn

from cases import Suite, case


def pick(*choices):
    return choices[torch.randint(len(choices), ()).item()]


def picks(count, *choices):
    return tuple(pick(*choices) for _ in range(count))


def batch_of(channels, axes):
    """At times there is no batch axis."""
    return (*pick((), (1,), (3,)), channels, *picks(axes, 7, 8, 11))


def convolution(axes):
    groups = pick(1, 1, 2, 6) if axes < 3 else 1
    padding = pick("same", "valid", picks(axes, 0, 1, 2), picks(axes, 0, 1, 2))
    stride = 1 if padding == "same" else picks(axes, 1, 2, 3)
    kernel, dilation = picks(axes, 1, 2, 3, 4), picks(axes, 1, 1, 2)
    layer = getattr(nn, f"Conv{axes}d")(6, pick(6, 12), kernel, stride, padding, dilation, groups, pick(True, False))
    return case(nn.Sequential(layer, pick(nn.Identity(), nn.ReLU6(), nn.Hardtanh())), batch_of(6, axes))


def transposed_convolution():
    stride = picks(2, 1, 2, 3)
    rest = tuple(pick(0, step - 1) for step in stride)
    return case(nn.ConvTranspose2d(4, 6, picks(2, 2, 3), stride, picks(2, 0, 1), rest, pick(1, 2)), batch_of(4, 2))


def window(axes):
    kernel = picks(axes, 2, 3, 4)
    return kernel, pick(None, picks(axes, 1, 2, 3)), tuple(pick(0, length // 2) for length in kernel)


def max_pool(axes):
    options = {"dilation": picks(axes, 1, 1, 2), "ceil_mode": pick(True, False), "return_indices": pick(True, False)}
    return case(getattr(nn, f"MaxPool{axes}d")(*window(axes), **options), batch_of(2, axes))


def average_pool():
    options = {"ceil_mode": pick(True, False), "count_include_pad": pick(True, False)}
    return case(nn.AvgPool2d(*window(2), divisor_override=pick(None, None, 5), **options), batch_of(3, 2))


def adaptive_pool():
    return case(nn.AdaptiveAvgPool2d(picks(2, 1, 2, 5, None)), batch_of(3, 2))


def trailing_norm(kind):
    shape = picks(pick(2, 3, 4), 3, 4, 6)
    return case(kind(shape[-pick(1, 1, 2) :], eps=pick(1e-5, 0.1), elementwise_affine=pick(True, False)), shape)


def channel_norm():
    axes, affine = pick(1, 2), pick(True, False)
    instance = getattr(nn, f"InstanceNorm{axes}d")(6, affine=affine, track_running_stats=pick(True, False))
    batch = getattr(nn, f"BatchNorm{axes}d")(6, affine=affine)
    return case(pick(instance, batch, nn.GroupNorm(pick(1, 3, 6), 6, affine=affine)), (2, 6, *picks(axes, 4, 5)))


def reduction():
    shape = picks(pick(2, 4, 5), 3, 4)
    axes = torch.randperm(len(shape))[: pick(1, 2)].sub(pick(0, len(shape))).tolist()
    function = pick(torch.sum, torch.mean, torch.amin, partial(torch.var, correction=pick(0, 1, 2)), torch.logsumexp)
    return case(partial(function, dim=axes, keepdim=pick(True, False)), shape)


def ranking():
    axis, largest, count = pick(0, 1, -1), pick(True, False), pick(1, 3)
    return case(lambda x: tuple(x.topk(count, axis, largest)), (4, 5, 6))


def power():
    exponent = pick(2, 3, -2, 0.5, -0.5, 1.7, 11)
    return case(lambda x: (x.abs() + 0.5) ** exponent + x ** int(abs(exponent)), (3, 7))


def distances():
    return case(partial(torch.cdist, p=pick(1, 2, 3, torch.inf)), (*pick((), (2,)), 3, 6), (5, 6))


def attention():
    options = pick({}, {"is_causal": True}, {"attn_mask": torch.rand(5, 5).fill_diagonal_(1) > 0.4}, {"scale": 0.1})
    return case(partial(F.scaled_dot_product_attention, **options), *[(1, 2, 5, 4)] * 3)


DRAWS = {
    "conv1d": (partial(convolution, 1), 4),
    "conv2d": (partial(convolution, 2), 10),
    "conv3d": (partial(convolution, 3), 2),
    "conv_transpose2d": (transposed_convolution, 4),
    "max_pool1d": (partial(max_pool, 1), 4),
    "max_pool2d": (partial(max_pool, 2), 6),
    "max_pool3d": (partial(max_pool, 3), 3),
    "avg_pool2d": (average_pool, 6),
    "adaptive_avg_pool2d": (adaptive_pool, 3),
    "layer_norm": (partial(trailing_norm, nn.LayerNorm), 3),
    "rms_norm": (partial(trailing_norm, nn.RMSNorm), 3),
    "channel_norm": (channel_norm, 8),
    "reduction": (reduction, 8),
    "topk": (ranking, 3),
    "power": (power, 5),
    "cdist": (distances, 3),
    "attention": (attention, 4),
}
SUITE: Suite = {f"{name}_{number}": draw for name, (draw, count) in DRAWS.items() for number in range(count)}
