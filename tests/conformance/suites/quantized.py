"""Quantize/dequantize graphs from torchao's PT2E flow. The reference is that graph, run by PyTorch."""

import timm
import torch
import torchvision
from torch import nn
from torchao.quantization.pt2e import MinMaxObserver, PerChannelMinMaxObserver
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
from torchao.quantization.pt2e.quantizer import (
    QuantizationAnnotation,
    QuantizationSpec,
    Quantizer,
    SharedQuantizationSpec,
)
from torchao.testing.pt2e._xnnpack_quantizer import XNNPACKQuantizer, get_symmetric_quantization_config

from cases import Case, Net, Suite, unsettle

WEIGHTED = {"conv1d", "conv2d", "linear"}
CLAMPS = {"relu", "relu_", "hardtanh", "hardtanh_"}
SAME_SCALE = {"view", "reshape", "flatten", "permute", "transpose", "max_pool1d", "max_pool2d", "dropout"}


def spec(dtype, low, high, scheme, observer=MinMaxObserver, **more):
    return QuantizationSpec(dtype, observer.with_args(eps=2**-20), low, high, scheme, **more)


INT8 = spec(torch.int8, -128, 127, torch.per_tensor_affine)
INT16 = spec(torch.int16, -32767, 32767, torch.per_tensor_symmetric)
WEIGHT = spec(torch.int8, -127, 127, torch.per_channel_symmetric, PerChannelMinMaxObserver, ch_axis=0)


def kind(node):
    return getattr(node.target, "_opname", "")


class Everything(Quantizer):
    """Observes every float operator, as a quantizer for an integer-only accelerator does."""

    def __init__(self, activation, weights_only=False):
        self.activation = None if weights_only else activation

    def annotate(self, model):
        for node in (node for node in model.graph.nodes if kind(node)):
            inputs = {x: self.activation for x in node.all_input_nodes if not self.fused(x)}
            output = None if self.fused(node) else self.activation
            if kind(node) in WEIGHTED:
                inputs = {node.args[0]: self.activation, node.args[1]: WEIGHT}
            elif kind(node) in SAME_SCALE and self.activation:
                output = SharedQuantizationSpec((node.args[0], node))
            node.meta["quantization_annotation"] = QuantizationAnnotation(inputs, output, _annotated=True)
        return model

    def fused(self, node):
        return kind(node) in WEIGHTED and [kind(user) in CLAMPS for user in node.users] == [True]

    def validate(self, model):
        pass


def quantized(module, *shapes, quantizer=None, integer=True, tolerance=0.03):
    inputs = tuple(torch.randn(shape) for shape in shapes)
    graph = prepare_pt2e(torch.export.export(module.eval(), inputs).module(), quantizer or Everything(INT8))
    graph(*inputs)
    return Case(convert_pt2e(graph), inputs, tolerance=tolerance, integer=integer)


def function(f):
    return Net(lambda _, *x: f(*x))


def small_cnn():
    stem = nn.Conv2d(3, 8, 3, 2, 1), nn.BatchNorm2d(8), nn.ReLU6(), nn.Conv2d(8, 8, 3, padding=1, groups=8), nn.ReLU()
    return unsettle(nn.Sequential(*stem, nn.MaxPool2d(2), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 10)))


def xnnpack(per_channel):
    return XNNPACKQuantizer().set_global(get_symmetric_quantization_config(is_per_channel=per_channel))


def resnet18():
    return timm.create_model("resnet18.a1_in1k", pretrained=True)


def mobilenet_v2():
    module = torchvision.models.mobilenet_v2(weights=None).train()
    for layer in module.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        module(torch.randn(8, 3, 96, 96))
    return module.features[:5]


IMAGE = (1, 4, 9, 10)


def trained_with_rounding(learnable=False):
    """As quantization-aware training leaves a layer, with scales in buffers."""

    def by_tensor(x, scale, zero):
        if learnable:
            return torch._fake_quantize_learnable_per_tensor_affine(x, scale, zero, 0, 255)
        return torch.fake_quantize_per_tensor_affine(x, scale, zero, 0, 255)

    def forward(m, x):
        weight = torch.fake_quantize_per_channel_affine(m.weight, m.steps, m.zeros, 0, -128, 127)
        y = nn.functional.conv2d(by_tensor(x, m.step, m.zero), weight, m.bias).relu()
        return torch.fake_quantize_per_tensor_affine(y, 0.1, -128, -128, 127)

    weight = torch.randn(6, 4, 3, 3)
    net = Net(
        forward,
        weight=weight,
        bias=torch.randn(6),
        steps=weight.abs().amax((1, 2, 3)) / 127,
        zeros=torch.zeros(6, dtype=torch.int32),
        step=torch.tensor([0.03]),
        zero=torch.tensor([131.2]) if learnable else torch.tensor([131], dtype=torch.int32),
    )
    return Case(net, (torch.randn(IMAGE),), tolerance=0.02, integer=True)


def rounding_by_inputs():
    def forward(x, scales, zeros):
        return torch.fake_quantize_per_channel_affine(x, scales, zeros, 1, -8, 7)

    return Case(
        function(forward), (torch.randn(5, 3), torch.rand(3) + 0.1, torch.tensor([0, -3, 2], dtype=torch.int32))
    )


SUITE: Suite = {
    "fake_quantize": trained_with_rounding,
    "fake_quantize_learnable": lambda: trained_with_rounding(learnable=True),
    "fake_quantize_by_inputs": rounding_by_inputs,
    "conv2d_per_channel": lambda: quantized(nn.Conv2d(4, 6, 3, padding=1), IMAGE),
    "conv2d_per_tensor": lambda: quantized(nn.Conv2d(4, 6, 3, 2, 1), IMAGE, quantizer=xnnpack(False)),
    "conv2d_depthwise": lambda: quantized(nn.Conv2d(4, 8, 3, groups=4), IMAGE),
    "conv2d_grouped": lambda: quantized(nn.Conv2d(4, 6, 3, groups=2), IMAGE),
    "conv1d": lambda: quantized(nn.Conv1d(4, 6, 3, padding=1), (1, 4, 20)),
    "linear": lambda: quantized(nn.Sequential(nn.Linear(8, 16), nn.ReLU(), nn.Linear(16, 4)), (2, 3, 8)),
    "add": lambda: quantized(function(torch.add), IMAGE, (1, 4, 1, 1)),
    "mul": lambda: quantized(function(torch.mul), IMAGE, IMAGE),
    "cat": lambda: quantized(function(lambda x, y: torch.cat([x, y.sigmoid()], 1)), IMAGE, IMAGE),
    "matmul": lambda: quantized(function(torch.matmul), (2, 5, 8), (2, 8, 6)),
    "tanh": lambda: quantized(nn.Tanh(), IMAGE),
    "gelu": lambda: quantized(nn.GELU(), IMAGE),
    "hardswish": lambda: quantized(nn.Hardswish(), IMAGE),
    "softmax": lambda: quantized(nn.Softmax(-1), (2, 5, 8)),
    "avg_pool2d_padded": lambda: quantized(nn.AvgPool2d(3, 2, 1), IMAGE),
    "mean": lambda: quantized(function(lambda x: x.mean((1, 3))), IMAGE),
    "max_pool2d_padded": lambda: quantized(nn.MaxPool2d(3, 2, 1), IMAGE),
    "max_pool1d": lambda: quantized(nn.MaxPool1d(4, 2), (1, 16, 50)),
    "max_pool1d_stride_four": lambda: quantized(nn.MaxPool1d(8, 4), (1, 4, 64)),
    "layer_norm": lambda: quantized(unsettle(nn.LayerNorm(16)), (2, 5, 16), integer=False),
    "conv2d_16a8w": lambda: quantized(nn.Conv2d(4, 6, 3), IMAGE, quantizer=Everything(INT16), tolerance=1e-3),
    "layer_norm_16a8w": lambda: quantized(
        unsettle(nn.LayerNorm(16)), (2, 5, 16), quantizer=Everything(INT16), integer=False, tolerance=1e-3
    ),
    "weights_only": lambda: quantized(
        small_cnn(), (1, 3, 16, 16), quantizer=Everything(INT8, weights_only=True), integer=False
    ),
    "small_cnn": lambda: quantized(small_cnn(), (1, 3, 16, 16)),
    "small_cnn_xnnpack": lambda: quantized(small_cnn(), (1, 3, 16, 16), quantizer=xnnpack(True), integer=False),
    "mobilenet_v2_stem": lambda: quantized(mobilenet_v2(), (1, 3, 96, 96), tolerance=0.15),
    "resnet18": lambda: quantized(resnet18(), (1, 3, 224, 224), tolerance=0.05),
}
