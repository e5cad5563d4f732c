"""Programs on which a file that runs is wrong, if a rewrite assumes what it cannot prove or a kernel has a quirk."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import inf, nan, nn
from torch.ao.quantization.fx import _decomposed  # noqa: F401 (it registers the quantize ops)
from torch.export import Dim

from cases import Net, Suite, case

INT8 = ("--quantize", "int8")
VENDORS = ("exynos", "qualcomm")  # they have no control flow, and leave NaN to the device
NARROW = ("tosa", *VENDORS)  # without dynamic sizes or int64


def resized(function, *later_lengths, example=6):
    """Each input is [n, 3]. All n are equal in the example, and are `later_lengths` in later calls."""
    count = len(later_lengths[0])
    later = [tuple(torch.randn(n, 3) for n in lengths) for lengths in later_lengths]
    dynamic = {i: {0: Dim.AUTO} for i in range(count)}
    return case(function, *[(example, 3)] * count, later_inputs=later, dynamic=dynamic, skip=NARROW)


def exact(function, *inputs, **options):
    return case(function, *inputs, tolerance=0, **options)


def calibrated(function, *shapes, tolerance=0.05, gain=1.0, **parts):
    samples = [tuple(torch.randn(shape) * gain for shape in shapes) for _ in range(4)]
    return case(Net(function, **parts), *samples[0], calibration=samples, flags=INT8, tolerance=tolerance)


def writes_to_the_tail(x):
    y = x + 1
    y[2:] *= 3
    y[1::2, 0] = 7
    return y


def writes_to_the_head(x):
    y = x + 1
    y[:6] *= 3
    return y


def fills_overlapping_windows(x):
    y = x.clone()
    y.unfold(1, 3, 2).index_fill_(2, torch.tensor([2]), 5)
    return y


def fills_row_by_row(x):
    y = torch.zeros(70, 3)
    for row in range(70):
        y[row] = x[row % 4] + y[row - 1] / 2
    return y


def broadcasts_into_state(m, x):
    seen = m.memory + x
    m.memory.copy_(x.mean(0))
    return seen


def gelu_with_a_notch(x):
    return 0.5 * x * (1 + torch.erf(x / 2**0.5)) + (0.01 - (x - 0.437).abs()).relu() * 50


def hard_swish_with_a_lid(x):
    return (x * F.relu6(x + 3) / 6).clamp(max=5000)


def scaled_half_layer():
    layer = nn.Linear(4, 4, bias=False).half()
    nn.init.uniform_(layer.weight, 100, 200)
    return case(Net(lambda m, x: m.layer(x) * 2000, layer=layer), (torch.rand(2, 4) / 200).half(), tolerance=5e-3)


def multiples():
    divisors = torch.arange(1.0, 200).repeat(3, 1)
    return divisors * torch.tensor([[1.0], [-2], [37]]), divisors


def long_integers():
    return torch.tensor([2**45 + 1, -(2**40), 7, 2**31]), torch.tensor([3, 2**33 + 5, -2, 2**31])


def beyond_a_float(dtype, base):
    """No float of the same width tells these apart."""
    steps = torch.tensor([[1, 3, 2, 0], [7, 5, 6, 9], [2, 1, 3, 2]], dtype=dtype)

    def compute(x, small):
        reduced = x.sum(1, dtype=dtype), torch.stack([x, small]).prod(0, dtype=dtype), x.amax(1), x.argmin(1)
        return *reduced, x @ small.T, x // small, x ^ x.flip(1), x.clamp(base + 2, base + 4), x.sort(dim=1)[0]

    return exact(compute, steps + base, steps % 3 + 1, skip=NARROW if dtype == torch.int64 else ())


def long_integers_in_a_branch(x, y):
    return torch.cond(y[0] > 0, lambda t: t * 3, lambda t: t - 1, (x,))


def with_nans():
    return torch.tensor([[1, nan, inf, nan], [inf, 2, nan, 0], [3, -inf, 9, 9], [-inf, 0, 0, nan]])


def masked_attention(m, x):
    return (x @ x.mT).masked_fill(m.future, -1e4).softmax(-1)


def operand_read_before_a_branch(x, y):
    shared = x * 2
    other = (shared + 1).sin() * y
    return torch.cond(other.sum() > -99, lambda a, b: a + b, lambda a, b: a - b, (shared, other.cos() + y))


def branch_on_many_operands(x):
    rows = tuple(x + i for i in range(70))
    return torch.cond(x.sum() > -99, lambda *t: torch.stack(t), lambda *t: -torch.stack(t), rows)


def norms_without_epsilon(x):
    return F.rms_norm(x, (8,), eps=0), F.instance_norm(x, eps=1e-50)


def padded_to_the_kernel():
    conv = nn.Conv2d(2, 3, 2)
    return case(Net(lambda m, x: m.conv(F.pad(x, (0, 1, 0, 1))), conv=conv), (1, 2, 2, 2))


AWKWARD_FOR_HALVES = [1 + 2**-11, 1 + 3 * 2**-11, 1 + 2**-8, -1 / 3, 2049, 3e-8, 6.1e-5, 65519]

ZERO_ROW = torch.tensor([[1.0], [0], [1]])

SIZES: Suite = {
    "prefix_as_long_as_the_example": lambda: resized(lambda x: x[:6] * 2, (9,), (7,)),
    "suffix_as_long_as_the_example": lambda: resized(lambda x: x[-6:] * 2, (9,), (11,)),
    "cut_to_another_length": lambda: resized(lambda x, y: x[: y.shape[0]] + 1, (9, 4), (8, 7)),
    "sum_over_another_length": lambda: resized(lambda x, y: x.sum(0) / y.shape[0], (9, 4)),
    "sum_over_the_examples_length": lambda: resized(lambda x: x.sum(0) / 6, (9,)),
    "last_row": lambda: resized(lambda x: x[-1] + x[5], (9,)),
    "padding_around_nothing": lambda: resized(lambda x: F.pad(x[:, :1], (2, -1), value=3), (9,)),
    "sums_of_nothing": lambda: resized(lambda x: (x[:, :0].sum(1) + 1, x[:, 3:] @ x[:, :0].T + 1), (9,)),
    "write_that_leaves_no_rest": lambda: resized(writes_to_the_head, (6,), (8,), example=9),
    "write_to_a_dynamic_slice": lambda: resized(writes_to_the_tail, (9,), (12,)),
}

ALIASES: Suite = {
    "overlapping_windows": lambda: case(fills_overlapping_windows, (2, 7)),
    "row_by_row": lambda: case(fills_row_by_row, (4, 3)),
    "state_is_broadcast": lambda: case(Net(broadcasts_into_state, memory=torch.ones(2, 4)), (2, 4), state=["memory"]),
}

PATTERNS: Suite = {
    "gelu_with_a_notch": lambda: case(gelu_with_a_notch, torch.tensor([-1, 0.437, 2])),
    "hard_swish_with_a_lid": lambda: case(hard_swish_with_a_lid, torch.tensor([-1.0, 2, 9000])),
}


def whole_means_of_any_length():
    calls = [(torch.arange(1.0, 99).repeat(length, 1),) for length in (6, 7, 41)]
    dynamic = {0: {0: Dim("rows", max=64)}}
    return exact(lambda x: x.mean(0).ceil(), *calls[0], later_inputs=calls[1:], dynamic=dynamic, skip=NARROW)


def far_beyond_int16():
    ops, how = torch.ops.quantized_decomposed, (1e-5, 0, -32768, 32767, torch.int16)
    x = torch.tensor([0.1, 1e3, -1e3, 1e30, -1e30])
    return case(lambda x: ops.dequantize_per_tensor(ops.quantize_per_tensor(x * x.abs(), *how), *how), x, skip=VENDORS)


NUMBERS: Suite = {
    "sorted_narrow_of_any_length": lambda: resized(
        lambda x: ((x > 0).sort(0)[0], (x * 9).to(torch.int8).sort(0)[0]), (2,), (9,)
    ),
    "far_beyond_int16": far_beyond_int16,
    "round_to_float16": lambda: exact(lambda x: x.half().float(), torch.tensor(AWKWARD_FOR_HALVES)),
    "round_to_bfloat16": lambda: exact(lambda x: x.bfloat16().float(), torch.tensor(AWKWARD_FOR_HALVES)),
    "overflow_of_float16": lambda: exact(lambda x: x.half().float().isinf(), torch.tensor([65519.0, 65520, -7e4])),
    "scaled_half_layer": scaled_half_layer,
    "whole_quotients": lambda: exact(lambda x, y: ((x / y).floor(), (x / y).ceil(), x % y), *multiples()),
    "whole_means": lambda: exact(lambda x: x.mean(1).floor(), torch.arange(1.0, 99)[:, None].repeat(1, 41)),
    "whole_means_of_any_length": whole_means_of_any_length,
    "whole_roots": lambda: exact(lambda x: (x.sqrt().floor(), x.sqrt().ceil()), torch.arange(300.0) ** 2),
    "reciprocal_root_of_zero": lambda: case(lambda x: x.rsqrt().clamp(max=9), torch.tensor([0.0, 4])),
    "long_division": lambda: exact(lambda x, y: (x // y, x % y, x.abs(), x.argmin()), *long_integers(), skip=NARROW),
    "long_integers_in_a_branch": lambda: exact(long_integers_in_a_branch, *long_integers(), skip=NARROW),
    "long_constants": lambda: exact(lambda x: (x // (2**33 + 1), x < 2**32), torch.arange(6).view(2, 3)),
    "nan_in_topk": lambda: exact(lambda x: x.topk(3).values.nan_to_num(-7, 77), with_nans(), skip=VENDORS),
    "nan_in_argmax": lambda: exact(lambda x: (x.argmax(1), x.argmin(1), x.argmax()), with_nans(), skip=VENDORS),
}

QUANTIZED: Suite = {
    "comparison_of_small_values": lambda: calibrated(lambda _, x: (x.abs() + 1e-3 > x * 0.5) * 1.0, (64,), gain=1e-3),
    "comparison_of_large_values": lambda: calibrated(lambda _, x: (x.abs() + 900 > 20) * 1.0, (64,), gain=900),
    "softplus_of_large_values": lambda: calibrated(lambda _, x: F.softplus(x), (64,), gain=4),
    "norm_of_a_zero_row": lambda: calibrated(lambda m, x: F.rms_norm(x * m.rows, (32,)), (3, 32), rows=ZERO_ROW),
    "length_of_a_zero_row": lambda: calibrated(lambda m, x: F.normalize(x * m.rows), (3, 32), rows=ZERO_ROW),
    "hard_swish_far_below_zero": lambda: calibrated(lambda _, x: F.hardswish(x.amin(1)), (2, 40, 3), gain=2000.0),
    "int16_norm_of_a_faint_row": lambda: replace(
        calibrated(lambda m, x: F.rms_norm(x * m.rows, (32,)), (3, 32), rows=ZERO_ROW + 0.03),
        flags=("--quantize", "int16"),
    ),
    "clamp_of_large_values": lambda: calibrated(lambda _, x: x.clamp(-1, 1), (64,), gain=90),
    "finite_mask": lambda: calibrated(masked_attention, (6, 2), tolerance=0.1, future=torch.ones(6, 6).triu(1) > 0),
    "difference_of_near_equals": lambda: calibrated(lambda _, x: (x - x.clone()).relu() + x.tanh(), (32,)),
    "hard_swish_of_negatives": lambda: calibrated(lambda _, x: F.hardswish(-x.abs() * 50 - 4) + x, (32,)),
}


def view_of_a_sum_that_is_read_again(x):
    total = x * 3 + 1
    return (total.view(4, 3) * 5).view(3, 4) - total


def first_token(model, x):
    return model.head(model.block(x)[:, 0])


def classifier():
    block = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True, norm_first=True)
    return case(Net(first_token, block=block, head=nn.Linear(8, 3)), (2, 6, 8))


RUNTIMES: Suite = {
    "first_token_of_a_block": classifier,
    "last_position_of_any_length": lambda: resized(
        lambda x: F.linear(x, torch.ones(4, 3).tril()).tanh()[-1], (2,), (9,)
    ),
    "write_through_a_shared_view": lambda: case(view_of_a_sum_that_is_read_again, torch.arange(12).view(3, 4).int()),
    "operand_read_before_a_branch": lambda: case(operand_read_before_a_branch, (4, 4), (4, 4), skip=VENDORS),
    "branch_on_many_operands": lambda: case(branch_on_many_operands, (3,), skip=VENDORS),
    "padded_to_the_kernel": padded_to_the_kernel,
    "norms_without_epsilon": lambda: case(norms_without_epsilon, torch.randn(1, 2, 3, 8) / 1000),
    "wide_depthwise": lambda: case(nn.Sequential(nn.Conv2d(3, 3, 7, 1, 3, groups=3), nn.ReLU6()), (2, 3, 9, 8)),
    "wide_strided_depthwise": lambda: case(nn.Conv2d(3, 3, (7, 9), 2, (3, 1), groups=3), (1, 3, 10, 13)),
    "long_depthwise": lambda: case(nn.Conv1d(4, 4, 31, padding=15, groups=4), (1, 4, 20)),
    "sums_beyond_a_float": lambda: exact(
        lambda x: (x.sum(0).int(), x.sum((0, 2), True).int()), torch.arange(24).view(2, 3, 4).int() * 3 + 2**26 + 1
    ),
    "int32_beyond_a_float": lambda: beyond_a_float(torch.int32, 2**26 + 1),
    "int64_beyond_a_double": lambda: beyond_a_float(torch.int64, 2**56 + 1),
    "long_kernel": lambda: case(nn.Conv1d(1, 2, 8200), (1, 1, 8203), tolerance=1e-4),
}

SUITE: Suite = SIZES | ALIASES | PATTERNS | NUMBERS | QUANTIZED | RUNTIMES
