import json
import subprocess

import pytest

from harness import census
from harness.command import lowering
from harness.devices import VELA_NAMES, assert_vela_takes_all, on_real_numbers, open_micro
from harness.isolate import isolated
from harness.runtimes import open_circle_on_litert, open_litert, validate_tosa
from harness.samples import assert_computes, recording, sample

PRINT_THE_ARRAY = """
#include <stdio.h>
#include "{header}"
int main(void) {{
  fwrite({name}_data, 1, {name}_size, stdout);
  return (unsigned long){name}_data % 16;
}}
"""


def report_of(convert, tmp_path, name, target):
    convert(name, "--report", tmp_path / "report.json", target=target)
    return json.loads((tmp_path / "report.json").read_text())


@pytest.mark.parametrize("name", ["cnn", "mobilenet", "transformer", "cond", "while_loop"])
def test_a_file_for_the_gpu_is_right_on_the_cpu(convert, name):
    assert_computes(convert(name, target="tflite-gpu"), name)


@pytest.mark.parametrize(
    ("name", "tolerance"), [("mobilenet", 1e-4), ("transformer", 1e-4), ("cond", 1e-4), ("quantized_cnn", 0.03)]
)
def test_tflite_micro_runs_a_file(convert, name, tolerance):
    path = convert(name, target="tflite-micro")
    assert isolated(lambda: recording(name).replay(open_micro(path), tolerance)) is None


def test_tflite_micro_keeps_state_in_variables_unless_told_otherwise(convert):
    inside = convert("streaming", target="tflite-micro")
    explicit = convert("streaming", "--state", "explicit", target="tflite-micro")
    calls = recording("streaming")
    assert isolated(lambda: calls.replay(open_micro(explicit), 1e-4)) is None
    calls.state = []
    assert isolated(lambda: calls.replay(open_micro(inside), 1e-4)) is None


def test_the_summary_says_what_to_set_up_for_tflite_micro(convert, tmp_path):
    report = report_of(convert, tmp_path, "cnn", target="tflite-micro")
    assert {"Conv2D", "DepthwiseConv2D", "FullyConnected"} <= set(report["kernels"])
    assert report["arena_bytes"] >= recording("cnn").calls[0].inputs[0].nbytes


@pytest.mark.parametrize(("header", "name"), [("wake.h", "wake"), ("2 ways;.h", "model_2_ways_")])
@pytest.mark.parametrize("language", ["c", "c++"])
def test_a_c_header_holds_the_file_aligned(convert, tmp_path, header, name, language):
    assert lowering("convert", sample("cnn"), "-o", tmp_path / header).returncode == 0
    source = PRINT_THE_ARRAY.format(header=header, name=name)
    subprocess.run(
        ["cc", "-Wall", "-Werror", "-I.", "-x", language, "-"], input=source.encode(), cwd=tmp_path, check=True
    )
    assert subprocess.check_output(tmp_path / "a.out") == convert("cnn", target="tflite-micro").read_bytes()


@pytest.mark.parametrize("target", VELA_NAMES)
def test_the_extension_chooses_the_format_for_an_ethos_u(out, target):
    path, report = out / "model.tflite", out / "report.json"
    assert lowering("convert", sample("quantized_cnn"), "-o", path, "-t", target, "--report", report).returncode == 0
    assert isolated(lambda: recording("quantized_cnn").replay(on_real_numbers(open_litert(path), report), 0.03)) is None
    assert_vela_takes_all(path, target)


@pytest.mark.parametrize(
    ("name", "target"), [("x.tflite", "tosa"), ("x.circle", "ethos-u55"), ("x.TOSA", "exynos"), ("x.h", "circle")]
)
def test_an_extension_that_contradicts_the_target_is_wrong_usage(out, name, target):
    done = lowering("convert", sample("cnn"), "-o", out / name, "--target", target)
    assert done.returncode == 2 and "change the extension" in done.stderr
    assert not list(out.iterdir())


@pytest.mark.parametrize(
    ("name", "target"), [("cnn", "tosa"), ("cond", "tosa"), ("transformer", "tosa"), ("quantized_cnn", "ethos-u55")]
)
def test_the_reported_profiles_are_enough_for_tosa_opt(convert, out, tmp_path, name, target):
    report = report_of(convert, tmp_path, name, target=target)
    assert ("PRO-FP" in report["profiles"]) == (target == "tosa")
    assert report["extensions"] == ["EXT-CONTROLFLOW"] * (name == "cond")
    profiles = ",".join(each.lower().replace("-", "_") for each in report["profiles"])
    validate_tosa(next(out.iterdir()), profiles, "controlflow")


@pytest.mark.parametrize("target", ["exynos", "qualcomm"])
def test_a_vendor_has_no_variables(refusal, target):
    assert "no variables" in refusal("streaming", "--state", "variables", target=target)


def answers_of(target):
    listed = lowering("ops", "--target", target).stdout.split("\n\n")[0].splitlines()
    return {line[9:].split(":")[0]: line[:9].strip() for line in listed}


def test_ops_answers_in_the_names_of_pytorch():
    assert set(answers_of("tflite")) <= set(lowering("ops").stdout.split())
    assert set(answers_of("tflite").values()) == {"yes"}
    small = answers_of("ethos-u55")
    assert [small[name] for name in ("aten.conv2d", "aten.softmax", "aten.where")] == ["in int8", "in int8", "no"]


def test_circle_computes_in_uint8_on_request(convert, refusal):
    flags = "--quantize", "uint8", "--calibrate", sample("mobilenet").with_name("mobilenet_samples.npz")
    assert "only the target circle" in refusal("mobilenet", *flags, target="tosa")
    path = convert("mobilenet", *flags, "--require-integer", target="circle")
    assert {operator.dtype for operator in census.operators(path)} == {"UINT8", "FLOAT32"}
    assert isolated(lambda: recording("mobilenet").replay(open_circle_on_litert(path), 0.1)) is None
