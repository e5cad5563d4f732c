"""A CompiledModel sizes each output before the call, or does not load the file. The harness runs both interfaces."""

import json

import pytest
import torch
import torch.nn.functional as F
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.interpreter import Interpreter
from torch.export import Dim

from cases import Net, arrays, results
from harness.command import lowering
from harness.compare import difference
from harness.isolate import isolated
from harness.tflite import open_tflite


def after_a_checked_slice(x):
    torch._assert_async((x[: torch.sym_min(x.shape[0], 12)].abs() < 100).all())
    return x.tanh()


def upsampled(x):
    return F.interpolate(F.avg_pool2d(x[None, None], 3, 2), scale_factor=2, mode="bilinear")


FROM_SHAPES = {
    "minimum": after_a_checked_slice,
    "sum": lambda x: torch.arange(x.shape[0] + x.shape[1]) * 0.5,
    "quotient": lambda x: x[x.shape[0] // 3 :].exp(),
    "difference": lambda x: x[:-2, 1:].reshape(x.shape[0] - 2, 1, x.shape[1] - 1) + 1,
    "strided_window": upsampled,
    "spectrum": lambda x: torch.fft.rfft(x[:, :8]).abs(),
    "sort": lambda x: x.sort(0).values,
    "top_k": lambda x: x.topk(3).values,
    "range": lambda x: torch.arange(x.shape[0], dtype=torch.int32),
}
FROM_DATA = {
    "selection": lambda x: x[x > 0],
    "beside_a_selection": lambda x: x + x[x > 0].sum(),
}


def convert(folder, function):
    """Returns the file, and whether its report asks for the Interpreter."""
    sizes = {0: Dim.AUTO, 1: Dim.AUTO}
    program = torch.export.export(Net(lambda _, x: function(x)), (torch.randn(13, 11),), dynamic_shapes=((sizes,),))
    torch.export.save(program, folder / "a.pt2")
    done = lowering("convert", folder / "a.pt2", "-o", folder / "a.tflite", "--report", folder / "a.json")
    assert done.returncode == 0, done.stderr
    return folder / "a.tflite", json.loads((folder / "a.json").read_text())["needs_interpreter"]


def assert_right(path, function):
    calls = [(torch.randn(shape),) for shape in [(13, 11), (40, 17), (14, 9)]]

    def run_all():
        run = open_tflite(path)
        return [run(arrays(inputs))[0] for inputs in calls]

    for got, inputs in zip(isolated(run_all), calls, strict=True):
        assert difference(got, results(function, inputs)[0], 1e-4) is None


@pytest.mark.parametrize("name", FROM_SHAPES)
def test_a_size_that_follows_from_the_inputs_shapes_is_known_before_the_call(tmp_path, name):
    path, needs_interpreter = convert(tmp_path, FROM_SHAPES[name])
    assert not needs_interpreter
    assert_right(path, FROM_SHAPES[name])


@pytest.mark.parametrize("name", FROM_DATA)
def test_no_compiled_model_loads_a_file_whose_outputs_it_could_overrun(tmp_path, name):
    path, needs_interpreter = convert(tmp_path, FROM_DATA[name])
    assert needs_interpreter
    with pytest.raises(RuntimeError):
        CompiledModel.from_file(str(path))
    assert_right(path, FROM_DATA[name])


def test_a_selection_that_gives_only_fixed_outputs_needs_no_interpreter(tmp_path):
    path, needs_interpreter = convert(tmp_path, lambda x: x[x > 0].sum())
    assert not needs_interpreter
    assert_right(path, lambda x: x[x > 0].sum())


@pytest.mark.parametrize(("function", "shape"), [(torch.tanh, [1, 1]), (upsampled, [13, 11])])
def test_an_input_starts_with_a_shape_that_the_program_takes(tmp_path, function, shape):
    interpreter = Interpreter(str(convert(tmp_path, function)[0]))
    interpreter.allocate_tensors()
    assert interpreter.get_input_details()[0]["shape"].tolist() == shape
