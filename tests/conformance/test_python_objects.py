"""The Python module, handed PyTorch's objects."""

import numpy as np
import pytest
import torch

import lowering
from harness.command import COMMAND
from harness.runtimes import run_file

LAYER, X = torch.nn.Linear(4, 3).requires_grad_(False), torch.arange(8.0).view(2, 4)


@pytest.mark.parametrize("exported", [False, True], ids=["module", "program"])
def test_an_object_converts(tmp_path, monkeypatch, exported):
    monkeypatch.setenv("LOWERING", str(COMMAND))
    if exported:
        lowering.convert(torch.export.export(LAYER, (X,)), tmp_path / "a.tflite")
    else:
        lowering.convert(LAYER, tmp_path / "a.tflite", (X,))
    np.testing.assert_allclose(run_file(tmp_path / "a.tflite", X.numpy())[0], LAYER(X), atol=1e-5)


def test_a_module_needs_example_inputs(tmp_path):
    with pytest.raises(lowering.UsageError, match="example_inputs"):
        lowering.convert(LAYER, tmp_path / "a.tflite")
