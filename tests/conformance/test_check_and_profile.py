"""lowering.check and lowering.profile, which run a file on its real runtime."""

import copy
import sys

import numpy as np
import pytest
import torch
from torch import nn

import lowering
from harness.command import COMMAND

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True)
def command_under_test(monkeypatch):
    monkeypatch.setenv("LOWERING", str(COMMAND))
    torch.manual_seed(0)


class Network(nn.Module):
    """It has a batch norm to fold, and two branches side by side."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 32, 3), nn.BatchNorm2d(32), nn.ReLU())
        self.left, self.right, self.head = nn.Conv2d(32, 32, 1), nn.Conv2d(32, 32, 7, padding=3), nn.Linear(32, 4)

    def forward(self, image):
        x = self.stem(image)
        features = self.left(x) + self.right(x)
        return {"features": features, "scores": self.head(features.mean((2, 3)))}


def network():
    return Network().eval().requires_grad_(False), torch.randn(1, 3, 24, 24)


@pytest.mark.parametrize("suffix", [".tflite", ".pte"])
@pytest.mark.parametrize("module", ["stem.0", "right"])
def test_a_planted_fault_is_found_and_placed(tmp_path, suffix, module):
    model, image = network()
    broken = copy.deepcopy(model)
    broken.get_submodule(module).weight[5] *= -1
    lowering.convert(broken, tmp_path / f"a{suffix}", image)
    result = lowering.check(model, tmp_path / f"a{suffix}", image)
    assert not result and result.first_module == module and module in str(result)


@pytest.mark.parametrize(
    ("suffix", "options", "floor"),
    [
        (".pte", {}, 60),
        (".pte", {"quantize": "dynamic-int8"}, 15),
        (".tflite", {"channels_last": "all"}, 60),
        (".tflite", {"quantize": "int8", "io": "integer"}, 15),
    ],
)
def test_a_right_file_passes_at_the_floor_of_its_kind(tmp_path, suffix, options, floor):
    model, image = network()
    samples = {"calibrate": [image, -image]} if "io" in options else {}
    program = torch.export.export(model, (image,))
    lowering.convert(program, tmp_path / f"a{suffix}", **options, **samples)
    result = lowering.check(program, tmp_path / f"a{suffix}")
    assert result and result.min_sqnr == floor and len(result.outputs) == 2, str(result)


def test_a_file_that_the_runtime_refuses_makes_the_check_false(tmp_path):
    (tmp_path / "a.tflite").write_bytes(b"\x10\0\0\0TFL3" + bytes(range(200)))
    model, image = network()
    result = lowering.check(model, tmp_path / "a.tflite", image)
    assert not result and "the runtime" in result.failure


def test_a_missing_runtime_is_named_with_its_package(tmp_path, monkeypatch):
    (tmp_path / "a.tflite").touch()
    monkeypatch.setitem(sys.modules, "ai_edge_litert", None)
    with pytest.raises(lowering.MissingRuntime, match="pip install ai-edge-litert"):
        lowering.check(nn.ReLU(), tmp_path / "a.tflite", torch.ones(1))


def test_a_check_leaves_the_state_of_a_module_alone(tmp_path):
    class Counter(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("total", torch.ones(3))

        def forward(self, x):
            return self.total.add_(x) * 2

    counter, x = Counter(), torch.arange(3.0)
    lowering.convert(counter, tmp_path / "a.tflite", x)
    assert lowering.check(counter, tmp_path / "a.tflite", x)
    np.testing.assert_array_equal(counter.total, 1)


@pytest.mark.parametrize("quantize", [None, "weights-float16", "dynamic-int4"])
def test_a_profile_has_each_module_and_operator(tmp_path, quantize):
    model, image = network()
    lowering.convert(model, tmp_path / "a.tflite", image, quantize=quantize)
    profile = lowering.profile(tmp_path / "a.tflite")
    assert {"stem.0", "left", "right", "head"} <= set(profile.by_module)
    assert {"CONV_2D", "FULLY_CONNECTED"} <= set(profile.by_operator) and "DEQUANTIZE" not in profile.by_operator
    assert sum(profile.by_module.values()) == pytest.approx(sum(profile.by_operator.values()))
