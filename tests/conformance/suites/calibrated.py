"""Float programs that the converter quantizes itself. The reference is the float program."""

from dataclasses import replace

import torch
from torch import nn

import models
import quantized
from cases import Suite, case


def calibrated(model, shape, tolerance, scheme="int8"):
    made = case(model, shape, tolerance=tolerance, integer=True, flags=("--quantize", scheme))
    return replace(made, calibration=[made.inputs, *[(torch.randn(shape),) for _ in range(3)]])


def weights(name, scheme, tolerance):
    return replace(models.SUITE[name](), flags=("--quantize", scheme), tolerance=tolerance)


def encoder_layer():
    return nn.TransformerEncoderLayer(16, 2, 32, activation="gelu", batch_first=True)


SUITE: Suite = {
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
