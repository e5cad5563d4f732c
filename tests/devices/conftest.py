"""These tests export their programs, so they need PyTorch. `make test-devices` also brings a software Vulkan."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import torch

pytest.register_assert_rewrite("harness")

from harness.command import lowering  # noqa: E402
from harness.compare import difference  # noqa: E402
from harness.isolate import isolated  # noqa: E402


class Program(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


@dataclass
class Converted:
    path: Path
    inputs: list[np.ndarray]
    wanted: list[np.ndarray]

    @property
    def report_path(self):
        return self.path.with_suffix(".json")

    @property
    def report(self):
        return json.loads(self.report_path.read_text())

    def assert_computes(self, opener, tolerance):
        outputs = isolated(lambda: opener(self.path)(self.inputs))
        for got, wanted in zip(outputs, self.wanted, strict=True):
            assert difference(got, wanted, tolerance) is None


@pytest.fixture
def convert(tmp_path):
    """convert(make, target, *flags). `make` gives a module or a function, then its inputs or their shapes."""

    def run(make, target, *flags, suffix=".tflite", refused=None):
        torch.manual_seed(0)
        function, *given = make()
        inputs = tuple(torch.randn(x) if isinstance(x, tuple) else x for x in given)
        program = Program(function).eval()
        with torch.no_grad():
            wanted = torch.utils._pytree.tree_leaves(program(*inputs))
        torch.export.save(torch.export.export(program, inputs), tmp_path / "model.pt2")
        if "--quantize" in flags:
            np.savez(tmp_path / "samples.npz", *(x[None].numpy() for x in inputs))
            flags += ("--calibrate", tmp_path / "samples.npz")
        converted = Converted(tmp_path / f"model{suffix}", [x.numpy() for x in inputs], [y.numpy() for y in wanted])
        flags += ("--target", target, "--report", converted.report_path)
        done = lowering("convert", tmp_path / "model.pt2", "-o", converted.path, *flags)
        assert done.returncode == (1 if refused else 0) and (refused or "") in done.stderr, done.stderr
        return converted

    return run
