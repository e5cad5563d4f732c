from functools import partial

import flatbuffers
import pytest
import torch
import torch.nn.functional as F
from ai_edge_litert import schema_py_generated as schema
from networks import NETWORKS

from harness.devices import micro_arena_for_tensors, open_micro
from harness.isolate import Failed

WITHOUT_KERNELS = {
    "power": lambda: (lambda x, y: x ** y.round(), (3, 5), (3, 5)),
    "gelu": lambda: (F.gelu, (3, 5)),
    "floor_division": lambda: (lambda x: (x * 20).int() // 7, (3, 5)),
    "product": lambda: (lambda x: x.prod(1), (3, 5)),
    "many_parts": lambda: (lambda x: torch.cat([x + i for i in range(13)]), (2, 3)),
    "grouped": lambda: (torch.nn.Conv2d(4, 6, 3, groups=2), (1, 4, 5, 5)),
    "integer_choice": lambda: (lambda x: torch.where(x > 0, x.int(), 7), (3, 5)),
}


class Tally(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("seen", torch.zeros(40, 50))

    def forward(self, x):
        self.seen.mul_(0).add_(x)
        return torch.cond(x.sum() > 0, lambda y: y.sin() + y, lambda y: y.tanh() * y, (self.seen * 2,))


def recurrent(cell, steps):
    return cell(6, 16, batch_first=True), (1, steps, 6)


def assert_arena_is_enough_and_tight(converted, tolerance):
    stated = converted.report["arena_bytes"]
    converted.assert_computes(partial(open_micro, arena=stated), tolerance)
    with pytest.raises(Failed):
        converted.assert_computes(partial(open_micro, arena=int(stated / 1.25)), tolerance)


def without_its_plan(path):
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
    model.metadata = None
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    plain = path.with_name("unplanned.tflite")
    plain.write_bytes(builder.Output())
    return plain


@pytest.mark.parametrize(
    ("flags", "tolerance"), [((), 1e-4), (("--quantize", "int8"), 0.06), (("--quantize", "int16"), 0.03)]
)
@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_runs_in_no_more_memory_than_the_interpreter_would_plan(convert, name, flags, tolerance):
    converted = convert(NETWORKS[name], "tflite-micro", *flags)
    converted.assert_computes(open_micro, tolerance)
    planned = micro_arena_for_tensors(converted.path)
    assert planned <= micro_arena_for_tensors(without_its_plan(converted.path))
    assert_arena_is_enough_and_tight(converted, tolerance)


@pytest.mark.parametrize("cell", [torch.nn.LSTM, torch.nn.GRU])
def test_an_int8_recurrent_layer_does_not_grow_with_its_steps(convert, cell):
    sizes = []
    for steps in (10, 150):
        converted = convert(partial(recurrent, cell, steps), "tflite-micro", "--quantize", "int8", "--require-integer")
        assert_arena_is_enough_and_tight(converted, 0.06)
        sizes.append(converted.report["bytes"])
    assert sizes[1] < 1.02 * sizes[0]


def test_branches_and_variables_count_toward_the_arena(convert):
    converted = convert(lambda: (Tally(), (40, 50)), "tflite-micro", "--state", "variables")
    assert converted.report["variables"] == 1
    assert_arena_is_enough_and_tight(converted, 1e-4)


@pytest.mark.parametrize("name", WITHOUT_KERNELS)
def test_an_op_without_a_kernel_is_spelled_in_others(convert, name):
    convert(WITHOUT_KERNELS[name], "tflite-micro").assert_computes(open_micro, 1e-4)


def test_an_index_out_of_range_fails_the_call(convert):
    converted = convert(lambda: (F.embedding, torch.tensor([4, 0]), (5, 3)), "tflite-micro")
    converted.assert_computes(open_micro, 0)
    converted.inputs[0][0] = 5
    with pytest.raises(Failed, match="invocation failed"):
        converted.assert_computes(open_micro, 0)


def test_a_dtype_without_a_kernel_is_refused(convert):
    convert(lambda: (lambda x: x.int().T, (3, 5)), "tflite-micro", refused="TFLite Micro has no Permute of int32")
