"""--pad-to-bounds, on the cases whose results have a size that depends on the data."""

import json

import numpy as np
import pytest

from exported import case_folders
from harness.command import lowering, suffix_of
from harness.compare import difference
from harness.isolate import isolated
from harness.recording import Recording
from harness.runtimes import own_opener

CASES = "nonzero masked written_back reduced counted joined runs unique prefix features_of_the_best".split()


def check_padded(folder, path, target, flags=(), calls=slice(None)):
    report = path.with_suffix(".json")
    flags = [*flags, "--target", target, "--pad-to-bounds", "--verify", "--report", report]
    done = lowering("convert", folder / "model.pt2", "-o", path, *flags)
    assert done.returncode == 0, done.stderr
    names = [output["name"] for output in json.loads(report.read_text())["entries"][0]["outputs"]]
    for call in Recording.load(folder / "data.npz").calls[calls]:
        outputs = dict(zip(names, isolated(lambda call=call: own_opener(path)(path)(call.inputs)), strict=True))
        for name, wanted in zip(names, call.outputs, strict=False):
            filled = np.zeros(outputs[name].shape, wanted.dtype).reshape(outputs[name].shape[: wanted.ndim])
            filled[tuple(map(slice, wanted.shape))] = wanted
            assert difference(outputs[name], filled, 2e-5) is None
            assert f"{name}_count" not in outputs or outputs[f"{name}_count"].item() in wanted.shape
            assert f"{name}_count" in outputs or filled.shape == wanted.shape


@pytest.mark.parametrize("target", ["tflite", "tosa", "exynos"])
@pytest.mark.parametrize("name", CASES)
def test_a_padded_result_begins_with_that_of_pytorch(tmp_path, name, target):
    check_padded(case_folders("selections", False, [name])[0], tmp_path / f"model{suffix_of(target)}", target)


@pytest.mark.parametrize("target", ["tflite", "tosa", "qualcomm"])
@pytest.mark.parametrize("name", ["nms_at_a_half", "nms_of_any_overlap"])
def test_suppression_needs_no_operator_of_its_own(tmp_path, name, target):
    folder = case_folders("selections", False, [name])[0]
    flags = "--dim", "0:0=70", "--dim", "1:0=70"
    check_padded(folder, tmp_path / f"model{suffix_of(target)}", target, flags, slice(2, 3))


def test_without_the_option_a_target_of_fixed_sizes_names_it(tmp_path):
    done = lowering(
        "convert", case_folders("selections", False, ["nonzero"])[0] / "model.pt2", "-o", tmp_path / "x.tosa"
    )
    assert done.returncode == 1 and "--pad-to-bounds" in done.stderr and "aten.nonzero" in done.stderr
