import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from harness import census
from harness.command import lowering
from harness.runtimes import run_file
from harness.samples import FORMATS, assert_computes, recording, sample

VELA = {"ethos-u55": "ethos-u55-128", "ethos-u85": "ethos-u85-256"}


def runnable(target):
    """onert has no integer transpose or linear layer, so the conformance run checks Circle, on LiteRT."""
    return target != "circle"


@pytest.fixture
def samples_of(tmp_path):
    def write(name, save=np.savez, change=lambda x: x):
        inputs = zip(*(call.inputs for call in recording(name).calls), strict=True)
        save(tmp_path / "samples.npz", *(change(np.stack(each)) for each in inputs))
        return tmp_path / "samples.npz"

    return write


@pytest.mark.parametrize("target", [*filter(runnable, FORMATS), "exynos", "qualcomm"])
def test_a_quantized_program_is_integer_between_its_ends(convert, target):
    path = convert("quantized_cnn", "--require-integer", target=target)
    assert_computes(path, "quantized_cnn", tolerance=0.03)
    assert census.is_integer(census.operators(path), outputs=1)


@pytest.mark.parametrize("target", list(filter(runnable, FORMATS)))
@pytest.mark.parametrize(("scheme", "tolerance"), [("int8", 0.04), ("int16", 0.01)])
def test_calibrating_a_float_program(convert, samples_of, target, scheme, tolerance):
    path = convert("cnn", "--quantize", scheme, "--calibrate", samples_of("cnn"), "--require-integer", target=target)
    assert_computes(path, "cnn", tolerance)


@pytest.mark.parametrize(
    ("save", "change"),
    [(np.savez_compressed, lambda x: x), (np.savez, lambda x: x.astype(np.float64)), (np.savez, np.asfortranarray)],
)
def test_every_way_to_save_samples_gives_the_same_file(convert, samples_of, save, change):
    plain = convert("cnn", "--quantize", "int8", "--calibrate", samples_of("cnn")).read_bytes()
    assert convert("cnn", "--quantize", "int8", "--calibrate", samples_of("cnn", save, change)).read_bytes() == plain


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda x: x[0], "a new first axis"),
        (lambda x: x * np.nan, "is not finite"),
        (lambda x: x[:0], "have the shape"),
    ],
)
def test_bad_samples_are_refused(refusal, samples_of, change, words):
    assert words in refusal("cnn", "--quantize", "int8", "--calibrate", samples_of("cnn", change=change))


def test_samples_go_with_activations_only(refusal, samples_of):
    assert "--calibrate" in refusal("cnn", "--quantize", "int8", status=2)
    assert "--calibrate" in refusal("cnn", "--quantize", "weights-int8", "--calibrate", samples_of("cnn"), status=2)
    assert "numpy.savez" in refusal("cnn", "--quantize", "int8", "--calibrate", sample("cnn"))


def test_an_infinite_mask_suggests_the_option(refusal, convert, samples_of):
    flags = ["--quantize", "int16", "--calibrate", samples_of("transformer")]
    assert "--mask-value" in refusal("transformer", *flags)
    assert_computes(convert("transformer", *flags, "--mask-value=-30"), "transformer", tolerance=0.05)


def test_verify_reports_the_error_and_the_worst_layers(out, samples_of):
    flags = ["--quantize", "int8", "--calibrate", samples_of("cnn"), "--verify"]
    done = lowering("convert", sample("cnn"), "-o", out / "model.tflite", *flags)
    assert "the largest error is" in done.stderr
    assert "rounding costs" in done.stderr


def assert_computes_on_integers(path, report, name, tolerance):
    entry = json.loads(report.read_text())["entries"][0]
    (first,), (last,) = entry["inputs"], entry["outputs"]
    for call in recording(name).calls:
        limits = np.iinfo(first["dtype"])
        stored = np.clip(np.round(call.inputs[0] / first["scale"]) + first["zero_point"], limits.min, limits.max)
        (result,) = run_file(path, stored.astype(first["dtype"]))
        assert result.dtype == last["dtype"]
        real = (result.astype(np.float32) - last["zero_point"]) * last["scale"]
        np.testing.assert_allclose(real, call.outputs[0], atol=tolerance * np.abs(call.outputs[0]).max())


def assert_vela_compiles(path, target, folder):
    vela = Path(sys.executable).with_name("vela")
    done = subprocess.run(
        [vela, path, "--accelerator-config", VELA[target], "--output-dir", folder], capture_output=True
    )
    assert done.returncode == 0, done.stdout


def test_integer_ends_are_described_by_the_report(convert, tmp_path):
    path = convert("quantized_cnn", "--io", "integer", "--report", tmp_path / "report.json")
    assert_computes_on_integers(path, tmp_path / "report.json", "quantized_cnn", 0.03)


@pytest.mark.parametrize("target", VELA)
def test_vela_compiles_for_each_npu(convert, tmp_path, target):
    path = convert("quantized_cnn", "--report", tmp_path / "report.json", target=target)
    assert_computes_on_integers(path, tmp_path / "report.json", "quantized_cnn", 0.03)
    assert_vela_compiles(path, target, tmp_path / "vela")


def test_branches_run_on_the_u85_only(convert, refusal, samples_of, tmp_path):
    flags = ["--quantize", "int8", "--calibrate", samples_of("cond")]
    path = convert("cond", *flags, "--report", tmp_path / "report.json", target="ethos-u85")
    assert_computes_on_integers(path, tmp_path / "report.json", "cond", 0.05)
    assert_vela_compiles(path, "ethos-u85", tmp_path / "vela")
    assert "Ethos-U55 has no Cond" in refusal("cond", *flags, target="ethos-u55")


def test_a_branch_that_no_sample_reaches_is_an_error(refusal, samples_of):
    assert "no sample reaches" in refusal(
        "cond", "--quantize", "int8", "--calibrate", samples_of("cond", change=lambda x: x[:1])
    )


def test_ethos_u_refuses_a_float_program(refusal):
    assert "--quantize" in refusal("cnn", target="ethos-u55")


@pytest.mark.parametrize(("scheme", "tolerance"), [("dynamic-int8", 0.05), ("dynamic-int4", 0.3)])
def test_dynamic_quantization_needs_no_samples(convert, scheme, tolerance):
    path = convert("transformer", "--quantize", scheme)
    assert_computes(path, "transformer", tolerance)
    assert "LookUpRows" in lowering("inspect", sample("transformer"), "--quantize", scheme).stdout


def test_a_target_without_dynamic_kernels_names_what_it_has(refusal):
    assert "weights-int8" in refusal("transformer", "--quantize", "dynamic-int8", target="tosa")
    assert "a multiple of 32" in refusal("transformer", "--quantize", "dynamic-int4", "--block-size", "48", status=2)
