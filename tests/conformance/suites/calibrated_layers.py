"""Float networks that the converter quantizes itself, in 8 and in 16 bits. The reference is the float program."""

from dataclasses import replace
from functools import partial

import torch
import torch.nn.functional as F
from torch import nn

from cases import Case, Net, Suite, case

IMAGE = (2, 4, 9, 10)
TOLERANCES = {"int8": 0.05, "int16": 0.02}


def squeeze_and_excite():
    def forward(m, x):
        y = F.silu(m.conv(x))
        return y * F.hardsigmoid(m.gate(y.mean((2, 3), keepdim=True)))

    return Net(forward, conv=nn.Conv2d(4, 8, 3, padding=1), gate=nn.Conv2d(8, 8, 1))


def two_branches():
    def forward(m, x):
        return torch.cat([m.a(x).relu() + x, F.max_pool2d(m.b(x), 3, 1, 1)], 1)

    return Net(forward, a=nn.Conv2d(4, 4, 3, padding=1), b=nn.Conv2d(4, 6, 1))


def dead_channel():
    """A channel whose weights are all but zero: its bias must not overflow."""
    conv = nn.Conv2d(4, 4, 3)
    with torch.no_grad():
        conv.weight[0] *= 1e-9
        conv.bias[0] = 1
    return conv


def after_conv(function):
    return Net(lambda m, x: function(m.conv(x)), conv=nn.Conv2d(4, 6, 3))


NETWORKS = {
    "squeeze_and_excite": squeeze_and_excite,
    "two_branches": two_branches,
    "dead_channel": dead_channel,
    "grouped_strided": lambda: nn.Conv2d(4, 6, 3, 2, 1, groups=2, bias=False),
    "transposed": lambda: nn.ConvTranspose2d(4, 3, 3, 2, 1),
    "instance_norm": lambda: nn.InstanceNorm2d(4, affine=True),
    "leaky_relu": lambda: after_conv(F.leaky_relu),
    "hardtanh": lambda: after_conv(F.hardtanh),
    "bilinear": lambda: after_conv(partial(F.interpolate, scale_factor=2, mode="bilinear")),
    "bilinear_alone": lambda: partial(F.interpolate, size=(5, 13), mode="bilinear"),  # onert has all of its ops
    "nearest": lambda: after_conv(partial(F.interpolate, scale_factor=2)),
    "padded_with_one": lambda: after_conv(lambda y: F.pad(y.relu(), (1, 2), value=-1.5)),
    "avg_pool_ceil": lambda: after_conv(lambda y: F.avg_pool2d(y, 3, 2, 1, ceil_mode=True)),
    "softmax_over_channels": lambda: after_conv(lambda y: y.softmax(1)),
    "tanh_and_sum": lambda: after_conv(lambda y: y.tanh().sum(2)),
    "conv3d": lambda: nn.Conv3d(2, 3, 2),
    "where": lambda: after_conv(lambda y: torch.where(y > 0, y, y * 0.3)),
}


def calibrated(network, scheme) -> Case:
    made = case(network(), IMAGE, tolerance=TOLERANCES[scheme], flags=("--quantize", scheme))
    return replace(made, calibration=[made.inputs, *[(torch.randn(IMAGE),) for _ in range(3)]])


SUITE: Suite = {
    f"{name}_{scheme}": partial(calibrated, network, scheme)
    for name, network in NETWORKS.items()
    for scheme in TOLERANCES
}
