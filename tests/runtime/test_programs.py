"""Dynamic sizes, state, and several entry points in one file."""

import numpy as np
import pytest

from harness import census
from harness.recording import Recording
from harness.runtimes import run_signatures
from harness.samples import FORMATS, assert_computes, recording


def assert_close(got, want):
    np.testing.assert_allclose(got, want, atol=1e-5)


@pytest.mark.parametrize("target", ["tflite", "circle"])
def test_one_file_takes_every_size(convert, target):
    assert_computes(convert("dynamic", target=target), "dynamic")


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("number", range(3))
def test_dim_fixes_sizes(convert, number, target):
    call = recording("dynamic").calls[number]
    batch, length, _ = call.inputs[0].shape
    path = convert("dynamic", "--dim", f"x:0={batch}", "--dim", f"x:1={length}", target=target)
    assert_computes(path, Recording([call], []))


def test_tosa_suggests_dim_for_a_dynamic_size(refusal):
    assert "--dim x:" in refusal("dynamic", target="tosa")


@pytest.mark.parametrize(
    ("dim", "reason"),
    [("x:0=9", "from 1 to 8"), ("y:0=1", "no input 'y'"), ("x:2=3", "has it as 4"), ("x:7=1", "no axis 7")],
)
def test_dim_is_checked_against_the_program(refusal, dim, reason):
    assert reason in refusal("dynamic", "--dim", dim)


@pytest.mark.parametrize(("name", "inputs"), [("streaming", ["chunk"]), ("decode", ["x", "positions"])])
def test_variables_start_at_their_initial_values_and_persist(convert, name, inputs):
    calls = recording(name).calls
    named = [("serving_default", dict(zip(inputs, call.inputs, strict=True))) for call in calls]
    for outputs, call in zip(run_signatures(convert(name, "--state", "variables"), named), calls, strict=True):
        (only,) = outputs.values()
        assert_close(only, call.outputs[0])


def test_a_cache_write_updates_one_slice(convert):
    assert census.counts(convert("decode", "--state", "variables"))["DYNAMIC_UPDATE_SLICE"] == 2


def test_tosa_has_no_variables(refusal):
    assert "no variables" in refusal("streaming", "--state", "variables", target="tosa")


def test_decode_goes_on_from_the_cache_that_prefill_wrote(convert):
    steps = [("prefill", recording("prefill").calls[0]), *[("decode", call) for call in recording("decode").calls[4:]]]
    calls = [(name, {"x": call.inputs[0], "positions": call.inputs[1]}) for name, call in steps]
    results = run_signatures(convert(["prefill", "decode"], "--state", "variables"), calls)
    for outputs, (_, call) in zip(results, steps, strict=True):
        assert_close(outputs["flatten"], call.outputs[0])


def test_unrelated_programs_share_a_file(convert):
    (cnn,), (transformer,) = recording("cnn").calls, recording("transformer").calls
    calls = [("transformer", {"tokens": transformer.inputs[0]}), ("cnn", {"image": cnn.inputs[0]})]
    first, second = run_signatures(convert(["cnn", "transformer"]), calls)
    assert_close(*first.values(), transformer.outputs[0])
    assert_close(*second.values(), cnn.outputs[0])


def test_two_programs_cannot_share_a_name(refusal):
    assert "two programs are called cnn" in refusal(["cnn", "cnn"])


def test_tosa_has_one_entry_point(refusal):
    assert "one entry point" in refusal(["prefill", "decode"], target="tosa")
