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
    [
        (np.savez_compressed, lambda x: x),
        (np.savez, lambda x: x.astype(np.float64)),
        (np.savez, np.asfortranarray),
        (np.savez, np.concatenate),
    ],
)
def test_every_way_to_save_samples_gives_the_same_file(convert, samples_of, save, change):
    plain = convert("cnn", "--quantize", "int8", "--calibrate", samples_of("cnn")).read_bytes()
    assert convert("cnn", "--quantize", "int8", "--calibrate", samples_of("cnn", save, change)).read_bytes() == plain


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda x: x[..., 0], "a new first axis"),
        (lambda x: x * 0, "the samples move no input"),
        (lambda x: x * np.nan, "is not finite"),
        (lambda x: x[:0], "have the shape"),
    ],
)
def test_bad_samples_are_refused(refusal, samples_of, change, words):
    assert words in refusal("cnn", "--quantize", "int8", "--calibrate", samples_of("cnn", change=change))


def test_samples_go_with_a_scheme(refusal, samples_of):
    assert "--calibrate" in refusal("cnn", "--quantize", "int8", status=2)
    assert "--calibrate" in refusal("cnn", "--calibrate", samples_of("cnn"), status=2)
    assert "--calibrate" in refusal("cnn", "--quantize", "weights-int8", "--min-sqnr", "20", status=2)
    assert "numpy.savez" in refusal("cnn", "--quantize", "int8", "--calibrate", sample("cnn"))


def test_an_infinite_mask_needs_no_option(convert, samples_of):
    flags = ["--quantize", "int16", "--calibrate", samples_of("transformer")]
    assert_computes(convert("transformer", *flags), "transformer", tolerance=0.05)
    assert_computes(convert("transformer", *flags, "--mask-value=-30"), "transformer", tolerance=0.05)


def sqnr_on_the_runtime(path, name):
    """Of the worst output."""
    signal = noise = 0
    for call in recording(name).calls:
        pairs = list(zip(run_file(path, *call.inputs), call.outputs, strict=True))
        signal += np.array([((wanted - wanted.mean()) ** 2).sum() for _, wanted in pairs])
        noise += np.array([((got - wanted) ** 2).sum() for got, wanted in pairs])
    return 10 * np.log10(min(signal / noise))


@pytest.mark.parametrize("target", ["tflite", "tosa"])
@pytest.mark.parametrize(
    ("name", "scheme"), [("mobilenet", "int8"), ("mobilenet", "int16"), ("transformer", "weights-int4")]
)
def test_the_reported_accuracy_is_that_of_the_runtime(convert, samples_of, tmp_path, target, name, scheme):
    report = tmp_path / "report.json"
    path = convert(name, "--quantize", scheme, "--calibrate", samples_of(name), "--report", report, target=target)
    entry = json.loads(report.read_text())["entries"][0]
    assert entry["measured_samples"] == len(recording(name).calls)
    assert entry["sqnr_db"] == pytest.approx(sqnr_on_the_runtime(path, name), abs=3)


@pytest.fixture
def drowning_samples(tmp_path):
    inputs = recording("cnn").calls[0].inputs[0]
    np.savez(tmp_path / "samples.npz", np.stack([inputs * 3000, *[inputs] * 7]))
    return tmp_path / "samples.npz"


def test_layers_widen_to_the_floor_or_the_conversion_fails(convert, refusal, drowning_samples):
    flags = ["--quantize", "int8", "--calibrate", drowning_samples]
    assert "15 dB is out of reach" in refusal("cnn", *flags, "--require-integer", target="executorch")
    assert sqnr_on_the_runtime(convert("cnn", *flags), "cnn") > 15


def test_the_floor_changes_no_file_that_meets_it(convert, samples_of):
    flags = ["--quantize", "int8", "--calibrate", samples_of("transformer")]
    unchecked = convert("transformer", *flags, "--min-sqnr", "none").read_bytes()
    assert convert("transformer", *flags).read_bytes() == unchecked


def test_with_no_floor_a_poor_accuracy_is_a_warning_that_names_layers_and_options(out, drowning_samples):
    flags = ["--quantize", "int8", "--calibrate", drowning_samples, "--min-sqnr", "none"]
    done = lowering("convert", sample("cnn"), "-o", out / "model.tflite", *flags)
    assert "dB of signal to noise" in done.stdout
    assert all(words in done.stderr for words in ("warning: the output's", "% in aten.", "--min-sqnr", "--layer"))


@pytest.mark.parametrize("wanted", [38, 70])
def test_a_promised_accuracy_holds_on_the_runtime(convert, samples_of, wanted):
    path = convert(
        "transformer", "--quantize", "int8", "--calibrate", samples_of("transformer"), "--min-sqnr", str(wanted)
    )
    assert sqnr_on_the_runtime(path, "transformer") > wanted - 1.5


def test_a_promise_that_cannot_be_kept_writes_nothing(refusal, samples_of):
    flags = ["--quantize", "int8", "--calibrate", samples_of("cnn"), "--min-sqnr", "90"]
    assert "out of reach" in refusal("cnn", *flags, "--require-integer")


def test_layers_are_named_as_in_pytorch(convert, refusal, samples_of):
    flags = ["--quantize", "int8", "--calibrate", samples_of("cnn")]
    assert_computes(convert("cnn", *flags, "--layer", "*=float"), "cnn")
    assert "no module matches 'nobody'" in refusal("cnn", *flags, "--layer", "nobody=float")
    assert "MODULE=SCHEME" in refusal("cnn", *flags, "--layer", "*=int3", status=2)


def test_threads_do_not_change_the_file(convert):
    flags = ["--quantize", "int8", "--calibrate", sample("mobilenet").with_name("mobilenet_samples.npz")]
    assert len({convert("mobilenet", *flags, "--threads", count).read_bytes() for count in "123"}) == 1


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
