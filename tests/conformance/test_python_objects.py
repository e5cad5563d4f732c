"""The Python module, handed PyTorch's objects."""

import numpy as np
import pytest
import torch

import lowering
from cases import Net
from harness.command import COMMAND
from harness.manual import blocks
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


@torch.library.custom_op("tests::halved", mutates_args=())
def halved(x: torch.Tensor) -> torch.Tensor:
    return x / 2


@torch.library.custom_op("tests::shifted", mutates_args=())
def shifted(x: torch.Tensor, by: float = 3.0) -> torch.Tensor:
    return halved(x).sin() + by


@torch.library.custom_op("tests::through_numpy", mutates_args=())
def through_numpy(x: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(np.sin(x.numpy()))


for each in (halved, shifted, through_numpy):
    each.register_fake(lambda x, *_: torch.empty_like(x))


def test_a_custom_op_converts_through_its_body_if_that_is_in_pytorch(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWERING", str(COMMAND))
    lowering.convert(Net(lambda _, x: shifted(x)), tmp_path / "a.tflite", (X,))
    np.testing.assert_allclose(run_file(tmp_path / "a.tflite", X.numpy())[0], shifted(X), atol=1e-6)
    with pytest.raises(lowering.ConversionError, match="through_numpy"):
        lowering.convert(Net(lambda _, x: through_numpy(x)), tmp_path / "b.tflite", (X,))


def test_the_python_of_the_manual_runs(tmp_path, monkeypatch):
    """In the order of the pages, since the README saves the archive that the others convert."""

    class Network(torch.nn.Conv2d):
        def forward(self, x):
            return super().forward(x)

    monkeypatch.setenv("LOWERING", str(COMMAND))
    monkeypatch.chdir(tmp_path)
    model, image = Network(3, 2, 3).requires_grad_(False), torch.randn(1, 3, 8, 8)
    names = {"torch": torch, "model": model, "module": model, "example_inputs": (image,), "image": image.numpy()}
    saving, *others = blocks("python")
    exec(saving, names)
    lowering.convert("model.pt2", "model.tflite")
    lowering.convert("model.pt2", "model.pte")
    for block in others:
        exec(block, names)
    np.testing.assert_allclose(*names["outputs"].values(), model(image), atol=1e-5)
    np.testing.assert_allclose(names["scores"], model(image), atol=1e-5)
    assert names["report"].bytes == (tmp_path / "model.tosa").stat().st_size


def test_a_module_needs_example_inputs(tmp_path):
    with pytest.raises(lowering.UsageError, match="example_inputs"):
        lowering.convert(LAYER, tmp_path / "a.tflite")
