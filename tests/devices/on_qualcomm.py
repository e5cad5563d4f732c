"""Files for `qualcomm` on Qualcomm's own compiler. Only `make test-qualcomm` runs these, because of its licence."""

import pytest
import torch
import torch.nn.functional as F
from networks import wake_word
from overflows import OVERFLOWS
from torch import nn

from harness.hexagon import compile_whole, open_hexagon


def spaced():
    return torch.randperm(40).view(2, 20) / 4


def integers():
    return torch.arange(-70_000, 70_000, 9973, dtype=torch.int32)


def faint_channel():
    layer = nn.Conv2d(4, 4, 3)
    layer.weight.data[1] *= 1e-5
    return layer, (1, 4, 6, 6)


def perceptron():
    return nn.Sequential(nn.Linear(256, 512), nn.GELU(), nn.Linear(512, 64, bias=False)), (1, 3, 256)


IN_FLOAT = OVERFLOWS | {
    "image_of_bytes": lambda: (lambda x: x / 255, torch.arange(0, 256, 5, dtype=torch.uint8)),
    "int64_to_float": lambda: (lambda x: x * 0.5, torch.arange(-9, 9)),
    "largest_values": lambda: (lambda x: x.topk(3).values, spaced()),
    "largest_positions": lambda: (lambda x: x.topk(3).indices, spaced()),
    "floor_division": lambda: (lambda x: (x // 7, x // 16, x % 16), integers()),
    "truncating_division": lambda: (lambda x: x.div(16, rounding_mode="trunc"), integers()),
}
QUANTIZED = {
    "wake_word": wake_word,
    "faint_channel": faint_channel,
    "relu_of_an_input": lambda: (F.relu, (1, 4, 6, 6)),
    "relu6": lambda: (lambda x: F.relu6(x * 9), (1, 4, 6, 6)),
    "functions": lambda: (lambda x: (x.abs(), x.exp(), (x * x + 1).log()), (1, 4, 6, 6)),
    "transposed": lambda: (nn.ConvTranspose2d(4, 4, 3, 2), (1, 4, 6, 6)),
}


@pytest.mark.parametrize("name", IN_FLOAT)
def test_a_float_program_is_whole_and_right(convert, name):
    convert(IN_FLOAT[name], "qualcomm").assert_computes(open_hexagon, 0.01)


@pytest.mark.parametrize(("scheme", "tolerance"), [("int8", 0.06), ("int16", 0.02)])
@pytest.mark.parametrize("name", QUANTIZED)
def test_a_quantized_program_is_whole_and_right(convert, name, scheme, tolerance):
    convert(QUANTIZED[name], "qualcomm", "--quantize", scheme).assert_computes(open_hexagon, tolerance)


@pytest.mark.parametrize(("scheme", "tolerance"), [("weights-int8", 0.02), ("weights-int4", 0.25)])
def test_weights_stay_small_on_the_npu_if_the_file_is_for_it_alone(convert, scheme, tolerance):
    sizes = []
    for flags in ((), ("--npu-only",)):
        converted = convert(perceptron, "qualcomm", "--quantize", scheme, *flags)
        converted.assert_computes(open_hexagon, tolerance)
        sizes.append(compile_whole(converted.path).stat().st_size)
    assert sizes[1] < 0.7 * sizes[0]
