from functools import partial

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from overflows import OVERFLOWS
from torch import nn

from harness.devices import open_gpu
from harness.isolate import isolated

TOLERANCE = 2e-4  # its exponentials are coarser than a CPU's
NEAR = (torch.arange(8)[:, None] - torch.arange(8)).abs() < 2


def beside_a_table(function, shape, table_shape):
    return lambda: (partial(function, torch.randn(table_shape)), shape)


def after(first, layer):
    return nn.Sequential(first, layer), (1, 4, 6, 6)


def masked(shape, value, gain=1):
    def attend(x, kept):
        return (x * gain).masked_fill(kept < 0, value).softmax(-1)

    return lambda: (attend, shape, torch.linspace(-1, 0.3, shape[-1]))


def narrow_table(dtype):
    table = torch.randint(99, (9, 4)).to(dtype)
    return lambda index: table.index_select(0, index).float(), torch.tensor([8, 0, 3]).int()


FAULTS = {
    "vector_less_a_table": beside_a_table(torch.sub, (5,), (5,)),
    "rows_less_a_column": beside_a_table(torch.sub, (3, 5), (3, 1)),
    "batch_less_a_table": beside_a_table(torch.sub, (2, 3, 5), (2, 3, 5)),
    "row_less_a_larger_table": beside_a_table(torch.sub, (1, 1, 1, 5), (2, 4, 3, 5)),
    "integers_less_a_row": beside_a_table(lambda c, x: (x * 9).int() - (c * 9).int(), (3, 5), (5,)),
    "integers_below_a_limit": beside_a_table(lambda c, x: (c * 3).int() < (x * 3).int(), (2, 1), (5,)),
    "integers_at_least": beside_a_table(lambda c, x: (c * 3).int() >= (x * 3).int(), (1, 2, 3, 5), (1, 2, 3, 5)),
    "row_less_integers": beside_a_table(lambda c, x: (c * 9).int() - (x * 9).int(), (3, 5), (5,)),
    "number_less_integers": lambda: (lambda x: (3 - (x * 9).int(), torch.tensor(2).int() < (x * 9).int()), (3, 5)),
    "choice_by_a_row": beside_a_table(lambda c, x: torch.where(c > 0, x, 2.0), (3, 5), (5,)),
    "choice_of_equals": lambda: (lambda x: torch.where(x > 0, x, x), (3, 5)),
    "large_integer": lambda: (lambda x: (x * 9).int() + 2**24 + 1, (3, 5)),
    "power_of_one_number": lambda: (lambda x: (2**x, 3 ** x[0, 0]), torch.tensor([[5.0]])),
    "row_of_a_matrix": lambda: (lambda x, i, y: x.index_copy(0, i, y), (5, 5), torch.tensor([3]), (1, 5)),
    "first_of_three_axes": lambda: (lambda x, i, y: x.index_copy(0, i, y), (5, 2, 4), torch.tensor([3]), (1, 2, 4)),
    "power_of_two": lambda: (torch.exp2, (3, 5)),
    "linear_of_a_vector": lambda: (nn.Linear(7, 5), (7,)),
    "sum_down_the_rows": lambda: (lambda x: x.cumsum(0), (6, 7)),
    "pad_at_rank_three": lambda: (lambda x: F.pad(x, (1, 2, 0, 1)), (3, 6, 7)),
    "pad_of_integers": lambda: (lambda x: F.pad((x * 9).int(), (1, 0)) + 1, (1, 3, 6, 7)),
    "pad_with_infinity": lambda: (nn.MaxPool2d(3, 1, 1, 2), (2, 4, 9, 10)),
    "pad_before_an_average": lambda: (nn.AvgPool2d(3, 2, 1), (1, 4, 8, 8)),
    "pad_before_a_maximum": lambda: after(nn.ZeroPad2d((1, 2, 1, 2)), nn.MaxPool2d(2)),
    "pad_before_a_convolution": lambda: after(nn.ConstantPad2d(1, 3.0), nn.Conv2d(4, 4, 3)),
    "two_pads": lambda: after(nn.ConstantPad2d((0, 0, 0, 1), 3.0), nn.Conv2d(4, 2, (2, 1), 2, (1, 0))),
    "multiplier_of_one_cell": lambda: (nn.Conv2d(4, 8, 1, (2, 1), 1, groups=4), (16, 4, 4, 2)),
    "number_of_a_higher_rank": beside_a_table(lambda c, x: x - c, (6, 3, 3), (1, 1, 1, 1)),
    "pad_before_a_sum": lambda: (lambda x, y: F.pad(x, (0, 4), value=3.0) + y, (1, 3, 6, 4), (1, 3, 6, 8)),
    "flip_of_odd_channels": lambda: (lambda x: x.flip(-1), (2, 3, 7)),
    "top_of_odd_channels": lambda: (lambda x: tuple((x - 9).topk(3)), (6, 7)),
    "wide_depthwise": lambda: (nn.Sequential(nn.Conv2d(6, 6, 7, 1, 3, groups=6), nn.ReLU()), (1, 6, 9, 10)),
    "wide_strided_depthwise": lambda: (nn.Conv2d(4, 4, 7, 2, 3, groups=4), (1, 4, 11, 10)),
    "any_in_a_row": lambda: (lambda x: x * (x > 1).any(-1, keepdim=True), (1, 3, 6, 5)),
    "argmax_of_odd_channels": lambda: (lambda x: (x - 9).argmax(1), (6, 7)),
    "sum_of_logarithms": lambda: (lambda x: x.abs().log().sum(-1), (2, 5)),
    "layer_on_quotients": lambda: (lambda x, y: F.linear(x / (y * y), torch.ones(3, 5)), (2, 5), torch.rand(2, 5) + 1),
    "layer_on_one_logarithm": lambda: (lambda x: F.linear(x.abs().log(), torch.ones(3, 1)), (1, 1)),
    "low_logits": lambda: (lambda x: (x - 100).log_softmax(-1), (2, 5)),
    "local_attention": lambda: (lambda x: F.scaled_dot_product_attention(x, x, x, NEAR), (1, 2, 8, 8)),
    "mask_as_input": lambda: (
        lambda x, mask: F.scaled_dot_product_attention(x, x, x, mask),
        (1, 2, 8, 8),
        NEAR.float().log(),
    ),
    "negative_base": lambda: (lambda x, y: x ** y.round(), (3, 5), (3, 5)),
    "row_that_starts_masked": masked((2, 24), -torch.inf),
    "top_of_masked_scores": lambda: (lambda x: tuple(x.topk(4)), torch.tensor([[2, -torch.inf, 3, 1]])),
    "computed_weight_with_a_bias": beside_a_table(lambda bias, x: F.linear(x, x * 2, bias), (3, 5), (3,)),
    "computed_groups": lambda: (partial(F.conv2d, groups=4), (1, 16, 6, 6), (16, 4, 3, 3)),
    "computed_multiplier": lambda: (partial(F.conv2d, groups=4), (1, 4, 6, 6), (8, 1, 3, 3)),
    **{f"table_of_{dtype}": partial(narrow_table, getattr(torch, dtype)) for dtype in ("int8", "uint8", "int16")},
    "features_and_their_mean": lambda: (lambda x, y: (z := x + y, z.mean((1, 2))), (1, 3, 3, 4), (1, 3, 3, 4)),
    "product_with_itself": lambda: (lambda x: x @ x.mT, (1, 3, 3, 3)),
    "first_of_equals": lambda: (lambda x: (x > 0).float().argmax(0), (70, 8)),
}


def tied_table():
    table = nn.Embedding(33_000, 1024)
    head = nn.Linear(1024, 33_000)
    head.weight = table.weight
    return nn.Sequential(table, head), torch.tensor([[0, 16_499, 16_500, 32_999]])


FALLBACKS = {
    "table_beyond_a_buffer": tied_table,
    "embedding": lambda: (nn.Embedding(9, 6), torch.randint(9, (2, 4))),
    "broadcast": lambda: (lambda x: x.expand(3, 4, 5) + 1, (4, 1)),
    "broadcast_of_bools": lambda: (lambda x: (x > 0).expand(3, 4), (4,)),
    "choice_of_a_row": lambda: (lambda x, y: torch.where(x > 0, y, 2.0), (3, 5), (5,)),
    "not_a_number": lambda: (lambda x: x.isnan() | (x > 0), (3, 5)),
    "computed_number": lambda: (lambda x: x - x.max(), (7,)),
    "computed_layer": lambda: (F.linear, (3, 5), (4, 5), (4,)),
    "sums_of_integers": lambda: (lambda x: (x > 0).cumsum(1), (3, 5)),
    "pad_of_a_vector": lambda: (lambda x: F.pad(x, (1, 2)), (5,)),
}
MENDED = FAULTS | FALLBACKS


@pytest.mark.parametrize("name", FAULTS)
def test_a_plain_file_is_right_on_the_gpu(convert, name):
    convert(FAULTS[name], "tflite").assert_computes(partial(open_gpu, whole=False), TOLERANCE)


def test_a_plain_file_sorts_the_largest_floats(convert):
    converted = convert(lambda: (torch.argsort, torch.tensor([torch.inf, torch.finfo().max, 1])), "tflite")
    converted.assert_computes(partial(open_gpu, whole=False), 0)


@pytest.mark.parametrize("target", ["tflite", "tflite-gpu"])
def test_an_update_may_have_a_constant_operand(convert, target):
    def write(x, i):
        return torch.zeros(3, 5).index_copy(0, i, x[:1]), x.index_put((i,), torch.tensor(-1.0))

    converted = convert(lambda: (write, (3, 5), torch.tensor([1])), target)
    converted.assert_computes(partial(open_gpu, whole=False), TOLERANCE)


@pytest.mark.parametrize("name", MENDED)
def test_the_gpu_takes_its_own_target_whole(convert, name):
    converted = convert(MENDED[name], "tflite-gpu")
    converted.assert_computes(open_gpu, TOLERANCE)
    assert not any("CPU" in note for note in converted.report["notes"])


LAYERS = {
    "stride_of_one_cell": lambda: (nn.Conv2d(32, 48, 1, (2, 3)), (1, 32, 7, 9)),
    "groups_of_one_cell": lambda: (nn.Conv2d(64, 48, 1, 2, groups=2), (1, 64, 6, 6)),
    "groups": lambda: (nn.Conv2d(32, 32, 3, groups=4), (1, 32, 6, 6)),
    "multiplier": lambda: (nn.Conv2d(64, 128, 3, groups=64), (1, 64, 5, 5)),
    "multiplier_of_one_cell": lambda: (nn.Conv2d(4, 8, 1, groups=4), (2, 4, 5, 5)),
    "operands_of_two_ranks": lambda: (lambda x, y, z: (x - y) * z, (2, 3, 5), (5,), (1,)),
}
TABLES = {
    "linear": lambda: (nn.Linear(64, 37), (5, 64)),
    "embedding": lambda: (nn.Embedding(40, 64), torch.tensor([[39, 0, 7]])),
}
ROUNDING = {"int8": 0.05, "dynamic-int8": 0.03, "weights-int8": 0.03, "dynamic-int4": 0.2, "weights-int4": 0.2}


@pytest.mark.parametrize("scheme", ["int8", "dynamic-int8", "weights-int8"])
@pytest.mark.parametrize("name", LAYERS)
def test_a_plain_quantized_file_is_right_on_the_gpu(convert, name, scheme):
    convert(LAYERS[name], "tflite", "--quantize", scheme).assert_computes(open_gpu, ROUNDING[scheme])


@pytest.mark.parametrize("scheme", ROUNDING)
@pytest.mark.parametrize("name", LAYERS | TABLES)
def test_the_gpu_takes_each_scheme_of_its_own_target(convert, name, scheme):
    converted = convert((LAYERS | TABLES)[name], "tflite-gpu", "--quantize", scheme, "--min-sqnr", "none")
    converted.assert_computes(open_gpu, ROUNDING[scheme])


@pytest.mark.parametrize("name", OVERFLOWS)
def test_half_precision_does_not_overflow(convert, name):
    convert(OVERFLOWS[name], "tflite-gpu").assert_computes(partial(open_gpu, half=True), 0.01)


def test_the_reported_accuracy_is_near_that_of_the_gpu(convert):
    converted = convert(
        lambda: (nn.Sequential(nn.Linear(1024, 1024), nn.GELU(), nn.Linear(1024, 64)), (8, 1024)), "tflite-gpu"
    )
    got, wanted = isolated(lambda: open_gpu(converted.path, half=True)(converted.inputs))[0], converted.wanted[0]
    measured = 10 * np.log10(wanted.var() / np.mean((got - wanted) ** 2))
    assert abs(converted.report["entries"][0]["sqnr_db"] - measured) < 6


def test_a_note_names_what_is_left_to_the_cpu(convert):
    converted = convert(lambda: (nn.MaxPool3d(2), (1, 2, 4, 4, 4)), "tflite-gpu")
    assert any("leaves to the CPU: aten.max_pool3d" in note and ".py:" in note for note in converted.report["notes"])
    converted.assert_computes(partial(open_gpu, whole=False), TOLERANCE)
