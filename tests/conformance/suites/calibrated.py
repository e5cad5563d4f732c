"""Float programs that the converter quantizes itself. The reference is the float program."""

from dataclasses import replace
from functools import partial

import torch
from torch import nn

import models
import quantized
from cases import Net, Suite, case


def calibrated(model, shape, tolerance, scheme="int8"):
    made = case(model, shape, tolerance=tolerance, integer=True, flags=("--quantize", scheme))
    return replace(made, calibration=[made.inputs, *[(torch.randn(shape),) for _ in range(3)]])


def weights(name, scheme, tolerance):
    return replace(models.SUITE[name](), flags=("--quantize", scheme), tolerance=tolerance)


def encoder_layer():
    return nn.TransformerEncoderLayer(16, 2, 32, activation="gelu", batch_first=True)


def on_draws(model, draw, tolerance, integer=True, scheme="int8"):
    made = case(model, *draw(), tolerance=tolerance, integer=integer, flags=("--quantize", scheme))
    return replace(made, calibration=[made.inputs, *[draw() for _ in range(3)]])


def camera_frame(scheme="int8"):
    net = Net(lambda m, x: m.conv(x.permute(0, 3, 1, 2) / 127.5 - 1), conv=nn.Conv2d(3, 5, 3, padding=1))
    return on_draws(net, lambda: (torch.randint(256, (1, 9, 7, 3), dtype=torch.uint8),), 0.03, scheme=scheme)


def integer_flags(dtype, scheme):
    """Their scale of one is far from that of their range."""
    draw = lambda: (torch.randn(4, 9), torch.randint(2, (4, 9)).to(dtype))  # noqa: E731
    return on_draws(lambda x, kept: x * kept.float(), draw, 0.02, False, scheme)


def padded_attention():
    def forward(x, kept):
        return ((x @ x.mT / 4) + (1 - kept[:, None].float()) * torch.finfo(x.dtype).min).softmax(-1) @ x

    return on_draws(
        forward, lambda: (torch.randn(2, 6, 8), (torch.arange(6) < torch.randint(2, 6, (2, 1))).int()), 0.08, False
    )


SUITE: Suite = {
    "camera_frame": camera_frame,
    "camera_frame_16a8w": lambda: camera_frame("int16"),
    **{
        f"{name}_flags_{scheme}": partial(integer_flags, getattr(torch, name), scheme)
        for name in ("bool", "uint8", "int8", "int16", "int32")
        for scheme in ("int8", "int16")
    },
    "padded_attention": padded_attention,
    "best_scores": lambda: on_draws(lambda x: x.sigmoid().topk(2).values, lambda: (torch.randn(3, 9),), 0.02, False),
    "transposed_conv": lambda: calibrated(nn.ConvTranspose2d(4, 3, 3, 2), (1, 4, 5, 6), 0.03),
    "max_pool1d": lambda: calibrated(nn.MaxPool1d(4, 2), (1, 16, 50), 0.015),
    "max_pool1d_stride_four": lambda: calibrated(nn.MaxPool1d(8, 4), (1, 4, 64), 0.015),
    "max_pool3d": lambda: calibrated(nn.MaxPool3d(2), (1, 2, 6, 6, 8), 0.015),
    "mean": lambda: calibrated(lambda x: x.mean((1, 3)), (2, 4, 9, 10), 0.04),
    "var": lambda: calibrated(lambda x: x.var(-1), (2, 5, 32), 0.04),
    "layer_norm": lambda: calibrated(nn.LayerNorm(32), (2, 5, 32), 0.04),
    "layer_norm_16a8w": lambda: calibrated(nn.LayerNorm(32), (2, 5, 32), 0.005, "int16"),
    "group_norm": lambda: calibrated(nn.GroupNorm(2, 4), (1, 4, 9, 10), 0.04),
    "rms_norm": lambda: calibrated(nn.RMSNorm(32, eps=1e-6), (2, 5, 32), 0.04),
    "small_cnn": lambda: calibrated(quantized.small_cnn(), (1, 3, 16, 16), 0.02),
    "encoder_layer": lambda: calibrated(encoder_layer(), (1, 6, 16), 0.05),
    "encoder_layer_16a8w": lambda: calibrated(encoder_layer(), (1, 6, 16), 0.01, "int16"),
    "resnet18": lambda: calibrated(quantized.resnet18(), (1, 3, 224, 224), 0.05),
    "linear_weights_int4": lambda: case(
        nn.Linear(512, 512), (4, 512), tolerance=0.2, flags=("--quantize", "weights-int4")
    ),
    "minilm_float16": lambda: weights("minilm", "weights-float16", 0.002),
    "minilm_weights_int8": lambda: weights("minilm", "weights-int8", 0.08),
    "smollm2_weights_int8": lambda: weights("smollm2_135m", "weights-int8", 0.12),
}
