"""Converted samples give PyTorch's values on LiteRT, onert and the TOSA reference model."""

import importlib.util

import numpy as np
import pytest

from harness import census
from harness.recording import Call, Recording
from harness.samples import FORMATS, assert_computes, recording

NAMES = ["cnn", "cnn_core", "transformer", "feature_map", "streaming", "prefill", "decode", "cond", "while_loop"]


def test_pytorch_is_not_needed():
    assert importlib.util.find_spec("torch") is None


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("name", NAMES)
def test_a_sample_gives_pytorchs_values(convert, name, target):
    assert_computes(convert(name, target=target), name)


@pytest.mark.parametrize("target", FORMATS)
def test_the_comparison_notices_other_weights(convert, target):
    with pytest.raises(AssertionError, match="off by"):
        assert_computes(convert("cnn", target=target), "cnn_core")


@pytest.mark.parametrize(
    ("name", "target", "operator"),
    [
        ("cond", "tflite", "IF"),
        ("cond", "tosa", "COND_IF"),
        ("while_loop", "tflite", "WHILE"),
        ("while_loop", "tosa", "WHILE_LOOP"),
        ("transformer", "circle", "RMS_NORM"),
    ],
)
def test_a_formats_own_operator_is_used(convert, name, target, operator):
    assert census.counts(convert(name, target=target))[operator] == 1


@pytest.mark.parametrize("name", ["cnn", "cnn_core"])
def test_batch_norm_and_relu_vanish_into_the_convolutions(convert, name):
    counts = census.counts(convert(name))
    assert (counts["MUL"], counts["RELU"], counts["ADD"], counts["TRANSPOSE"]) == (0, 0, 1, 1)


def nhwc(array):
    return array.transpose(0, 2, 3, 1) if array.ndim == 4 else array


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("name", ["cnn", "feature_map"])
def test_channels_last_leaves_no_transpose(convert, name, target):
    path = convert(name, "--channels-last", "all", target=target)
    (call,) = recording(name).calls
    assert_computes(path, Recording([Call(list(map(nhwc, call.inputs)), list(map(nhwc, call.outputs)))], []))
    assert census.counts(path)["TRANSPOSE"] == 0


def test_channels_last_changes_only_the_named_ends(convert):
    path = convert("feature_map", "--channels-last", "image,tanh")
    (call,) = recording("feature_map").calls
    outputs = [call.outputs[0], nhwc(call.outputs[1])]
    assert_computes(path, Recording([Call(list(map(nhwc, call.inputs)), outputs)], []))


def test_channels_last_lists_the_names_when_one_is_unknown(refusal):
    message = refusal("cnn", "--channels-last", "picture")
    assert "'picture'" in message and "image, linear" in message


@pytest.mark.parametrize("target", FORMATS)
def test_mask_value_replaces_minus_infinity_only_when_asked(convert, target):
    def first_row(value):
        return np.array([0, *[value] * 5], np.float32).tobytes()

    assert first_row(-np.inf) in convert("transformer", target=target).read_bytes()
    path = convert("transformer", "--mask-value", "-120", target=target)
    assert first_row(-120) in path.read_bytes() and first_row(-np.inf) not in path.read_bytes()
    assert_computes(path, "transformer")
