"""Float programs that the converter quantizes itself. The reference is the float program."""

from dataclasses import replace
from functools import partial

import torch
from torch import nn

import models
from cases import Net, Suite, case


def on_draws(model, draw, tolerance, integer=True, scheme="int8"):
    made = case(model, *draw(), tolerance=tolerance, integer=integer, flags=("--quantize", scheme))
    return replace(made, calibration=[made.inputs, *[draw() for _ in range(3)]])


def on_noise(model, shape, tolerance, scheme="int8"):
    return on_draws(model, lambda: (torch.randn(shape),), tolerance, scheme=scheme)


def patch_classifier():
    patches = nn.Conv2d(3, 12, 4, 4), nn.GroupNorm(4, 12), nn.SiLU(), nn.AvgPool2d(2), nn.Flatten()
    return nn.Sequential(*patches, nn.Linear(48, 7))


def mixer(scheme, tolerance):
    block = nn.TransformerEncoderLayer(24, 3, 24, norm_first=True, batch_first=True)
    return on_noise(nn.Sequential(block, nn.RMSNorm(24, 1e-5)), (2, 5, 24), tolerance, scheme)


def pretrained(name, scheme, tolerance):
    made = models.SUITE[name]()
    made.flags, made.tolerance = ("--quantize", scheme), tolerance
    return made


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


def softplus_of_a_wide_range():
    """Most operands of its logarithm lie before the second entry of an int16 table."""
    draw = lambda: (torch.linspace(-2, 8, 64).reshape(4, 16) + torch.rand(4, 16) / 10,)  # noqa: E731
    return on_draws(nn.Softplus(), draw, 0.02, False, "int16")


def curve_of_a_wide_range(curve, scheme, tolerance):
    """It is cut to the values near zero, which the discarded ones would round away."""
    draw = lambda: (torch.linspace(-2, 2, 64).reshape(4, 16) ** 3 * 1.5,)  # noqa: E731
    return on_draws(lambda x: curve(x).clamp(max=1), draw, tolerance, False, scheme)


def softmax_of_huge_scores():
    draw = lambda: (torch.randperm(12).reshape(3, 4) * 1e6,)  # noqa: E731
    return on_draws(lambda x: x.softmax(-1), draw, 0.01, False, "int16")


def best_of_both_signs():
    draw = lambda: (torch.randperm(20).reshape(4, 5) - 9.5,)  # noqa: E731
    return on_draws(lambda x: (x.argmax(0), x.argmax(1)), draw, 0, False)


SUITE: Suite = {
    "best_of_both_signs": best_of_both_signs,
    "softplus_of_a_wide_range": softplus_of_a_wide_range,
    "elu_of_a_wide_range": partial(curve_of_a_wide_range, nn.ELU(), "int8", 0.06),
    "selu_of_a_wide_range": partial(curve_of_a_wide_range, nn.SELU(), "int16", 0.005),
    "softmax_of_huge_scores": softmax_of_huge_scores,
    "camera_frame": camera_frame,
    "camera_frame_16a8w": lambda: camera_frame("int16"),
    **{
        f"{name}_flags_{scheme}": partial(integer_flags, getattr(torch, name), scheme)
        for name in ("bool", "uint8", "int8", "int16", "int32")
        for scheme in ("int8", "int16")
    },
    "padded_attention": padded_attention,
    "best_scores": lambda: on_draws(lambda x: x.sigmoid().topk(2).values, lambda: (torch.randn(3, 9),), 0.02, False),
    "transposed_conv": lambda: on_noise(nn.ConvTranspose2d(4, 3, 3, 2), (1, 4, 5, 6), 0.03),
    "pool_of_a_video": lambda: on_noise(nn.MaxPool3d((1, 3, 2)), (2, 3, 4, 6, 6), 0.015),
    "spread_of_frames": lambda: on_noise(lambda x: x.var(1) + x.mean(1), (3, 40, 4), 0.04),
    "patch_classifier": lambda: on_noise(patch_classifier(), (2, 3, 16, 16), 0.04),
    "mixer": partial(mixer, "int8", 0.06),
    "mixer_16a8w": partial(mixer, "int16", 0.015),
    "conv_weights_int4": lambda: case(
        nn.Conv1d(256, 384, 3), (1, 256, 5), tolerance=0.2, flags=("--quantize", "weights-int4")
    ),
    # With the same weights and biases rounded, PyTorch itself is off by 0.005.
    "resnet50_float16": partial(pretrained, "resnet50", "weights-float16", 0.01),
    "vit_weights_int8": partial(pretrained, "vit_base", "weights-int8", 0.08),
}
