"""The Python module, on paths. What needs PyTorch is in tests/conformance/test_python_objects.py."""

import signal

import pytest

import lowering
from harness.command import COMMAND
from harness.interrupts import INTERRUPTS
from harness.samples import assert_computes, sample


@pytest.fixture(autouse=True)
def command_under_test(monkeypatch):
    monkeypatch.setenv("LOWERING", str(COMMAND))


def test_convert_returns_the_report(out):
    report = lowering.convert(str(sample("cnn")), out / "cnn.tflite")
    assert_computes(out / "cnn.tflite", "cnn")
    assert (report.target, report.bytes) == ("tflite", (out / "cnn.tflite").stat().st_size)
    assert report.operators["NhwcConv2d"] == 2
    assert report.entries[0].inputs == [lowering.Tensor("image", "float32", [1, 3, 16, 16])]


@pytest.mark.parametrize(
    ("name", "keywords", "flags"),
    [
        ("dynamic", {"dim": {"x:0": 2, "x:1": 7}}, "--dim x:0=2 --dim x:1=7"),
        ("feature_map", {"channels_last": ["image", "tanh"]}, "--channels-last image,tanh"),
        ("transformer", {"mask_value": -120}, "--mask-value -120"),
        ("language_model", {"unchecked": True, "narrow": True}, "--unchecked --narrow"),
        ("cnn", {"quantize": "weights-int4", "min_sqnr": "none"}, "--quantize weights-int4 --min-sqnr none"),
        ("decode", {"state": "variables"}, "--state variables"),
        ("transformer", {"quantize": "weights-float16"}, "--quantize weights-float16"),
        ("quantized_cnn", {"io": "integer", "require_integer": True}, "--io integer --require-integer"),
    ],
)
def test_keywords_are_the_commands_options(out, convert, name, keywords, flags):
    lowering.convert(sample(name), out / "a.tflite", **keywords)
    assert (out / "a.tflite").read_bytes() == convert(name, *flags.split()).read_bytes()


def test_a_list_becomes_signatures(out):
    report = lowering.convert([sample("prefill"), sample("decode")], out / "a.tflite")
    assert [entry.name for entry in report.entries] == ["prefill", "decode"]


def test_each_note_is_a_warning_at_the_callers_line(out):
    with pytest.warns(lowering.ConversionWarning) as caught:
        report = lowering.convert(
            sample("cnn"), out / "a.tflite", target="exynos", chipset="E9955", performance_mode="high"
        )
    assert [str(warning.message) for warning in caught] == report.brief_notes
    assert {warning.filename for warning in caught} == {__file__}


def test_the_callers_signal_handlers_are_as_before(out):
    before = [signal.getsignal(number) for number in INTERRUPTS]
    lowering.convert(sample("cnn"), out / "a.tflite")
    assert [signal.getsignal(number) for number in INTERRUPTS] == before


def test_errors_carry_the_commands_message(out):
    with pytest.raises(lowering.ConversionError, match=r"(?s)^cannot convert.*bessel_j0.*matrix_exp"):
        lowering.convert(sample("unsupported"), out / "a.tflite")
    with pytest.raises(lowering.UsageError, match="did you mean 'tosa'"):
        lowering.convert(sample("cnn"), out / "a.tflite", target="tossa")
    with pytest.raises(TypeError, match="not int"):
        lowering.convert(7, out / "a.tflite")
    assert not list(out.iterdir())
