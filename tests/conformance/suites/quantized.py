"""Programs that come with their scales, from PT2E or from training. The reference is that program, run by PyTorch."""

import torch
from torch import nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
from torchao.testing.pt2e._xnnpack_quantizer import XNNPACKQuantizer, get_symmetric_quantization_config

from cases import Case, Net, Suite, case, unsettle

PT2E = torch.ops.quantized_decomposed


def quantized(module, shape, by_channel=True, integer=True):
    """By torchao's own quantizer."""
    x = torch.randn(shape)
    quantizer = XNNPACKQuantizer().set_global(get_symmetric_quantization_config(is_per_channel=by_channel))
    observed = prepare_pt2e(torch.export.export(unsettle(module), (x,)).module(), quantizer)
    observed(x)
    return Case(convert_pt2e(observed), (x,), tolerance=0.03, integer=integer)


def rounding_like(x, dtype):
    """The pair of operators that PT2E writes, with a range that fits `x`."""
    limits, low, high = torch.iinfo(dtype), min(x.min().item(), 0), max(x.max().item(), 0)
    if dtype == torch.int16:  # its kernels take no zero point
        low, high = min(low, -high), max(high, -low)
    scale = (high - low) / (limits.max - limits.min - 1)
    grid = scale, 0 if dtype == torch.int16 else limits.min - round(low / scale), limits.min, limits.max, dtype
    return lambda y: PT2E.dequantize_per_tensor(PT2E.quantize_per_tensor(y, *grid), *grid)


def between_pairs(function, *shapes, dtype=torch.int8, integer=True):
    """One operator, with a scale for each operand and for its result."""
    inputs = [torch.randn(shape) for shape in shapes]
    before, after = [rounding_like(x, dtype) for x in inputs], rounding_like(function(*inputs), dtype)

    def forward(*operands):
        return after(function(*[rounded(x) for rounded, x in zip(before, operands, strict=True)]))

    return case(forward, *inputs, tolerance=0.03 if dtype == torch.int8 else 1e-3, integer=integer)


def inverted_block():
    widen = nn.Conv2d(3, 12, 1), nn.ReLU6(), nn.Conv2d(12, 12, 5, 2, 2, groups=12), nn.ReLU()
    return nn.Sequential(*widen, nn.Conv2d(12, 4, (1, 3), groups=2))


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
    return Case(net, (torch.randn((1, 4, 9, 10)),), tolerance=0.02, integer=True)


def rounding_by_inputs():
    def forward(x, scales, zeros):
        return torch.fake_quantize_per_channel_affine(x, scales, zeros, 1, -8, 7)

    return Case(
        Net(lambda _, *x: forward(*x)),
        (torch.randn(5, 3), torch.rand(3) + 0.1, torch.tensor([0, -3, 2], dtype=torch.int32)),
    )


SUITE: Suite = {
    "fake_quantize": trained_with_rounding,
    "fake_quantize_learnable": lambda: trained_with_rounding(learnable=True),
    "fake_quantize_by_inputs": rounding_by_inputs,
    "inverted_block": lambda: quantized(inverted_block(), (2, 3, 11, 8)),
    "inverted_block_by_tensor": lambda: quantized(inverted_block(), (1, 3, 8, 11), by_channel=False),
    "dilated_conv1d": lambda: quantized(nn.Conv1d(3, 5, 2, dilation=3), (2, 3, 14)),
    "head_on_tokens": lambda: quantized(nn.Sequential(nn.Linear(6, 10), nn.Linear(10, 3, False)), (1, 2, 5, 6)),
    "difference": lambda: between_pairs(torch.sub, (3, 1, 5), (4, 5)),
    "gate": lambda: between_pairs(torch.mul, (2, 6, 3, 3), (2, 6, 1, 1)),
    "joined": lambda: between_pairs(lambda x, y: torch.cat([x, y], -1), (2, 3), (2, 30)),
    "scores": lambda: between_pairs(lambda q, k: q @ k.mT, (1, 2, 4, 6), (1, 2, 7, 6)),
    "shares": lambda: between_pairs(lambda x: x.softmax(-1), (3, 11)),
    "sigmoid": lambda: between_pairs(torch.sigmoid, (4, 20)),
    "gelu_by_tanh": lambda: between_pairs(nn.GELU("tanh"), (4, 20)),
    "hardswish": lambda: between_pairs(nn.Hardswish(), (4, 20)),
    "mean_of_rows": lambda: between_pairs(lambda x: x.mean(1), (2, 7, 5)),
    "padded_average": lambda: between_pairs(nn.AvgPool2d((2, 3), 1, 1), (1, 3, 6, 5)),
    "long_stride_maximum": lambda: between_pairs(nn.MaxPool1d(5, 5), (2, 3, 30)),
    "norm_without_inner_scales": lambda: between_pairs(
        lambda x: nn.functional.layer_norm(x, (12,)), (4, 12), integer=False
    ),
    "sum_in_int16": lambda: between_pairs(torch.add, (3, 8), (3, 8), dtype=torch.int16),
    "tanh_in_int16": lambda: between_pairs(torch.tanh, (3, 8), dtype=torch.int16),
}
