import pytest
import torch
from networks import NETWORKS

from harness.devices import VELA_NAMES, assert_vela_takes_all, on_real_numbers
from harness.runtimes import own_opener


@pytest.mark.parametrize("suffix", [".tosa", ".tflite"])
@pytest.mark.parametrize("target", VELA_NAMES)
@pytest.mark.parametrize("name", NETWORKS)
def test_vela_takes_a_network_whole(convert, name, target, suffix):
    converted = convert(NETWORKS[name], target, "--quantize", "int8", suffix=suffix)
    converted.assert_computes(lambda path: on_real_numbers(own_opener(path)(path), converted.report_path), 0.06)
    assert_vela_takes_all(converted.path, target)
    assert ("NhwcResizeNearest" in converted.report["operators"]) or name != "nearest_twice"


@pytest.mark.parametrize("shape", [(1, 128), (1, 1000), (6, 301), (2, 16_000)])
@pytest.mark.parametrize("offset", [0, -3])
def test_a_long_argmax_finds_the_first_of_equal_scores(convert, shape, offset):
    def network():
        return lambda x: x.argmax(1), torch.rand(shape).pow(shape[1] / 9).mul(2).round() + offset

    converted = convert(network, "ethos-u55", "--quantize", "int8", suffix=".tosa")
    converted.assert_computes(lambda path: on_real_numbers(own_opener(path)(path), converted.report_path), 0)
    assert_vela_takes_all(converted.path, "ethos-u55")


@pytest.mark.parametrize(
    ("function", "shape", "words"),
    [(lambda x: x.argmax(1), (1, 200), "more than 127"), (lambda x: x * 1e12, (1, 8), "scale of 2^31")],
)
def test_what_vela_would_leave_to_the_cpu_is_refused(convert, function, shape, words):
    convert(lambda: (function, shape), "ethos-u55", "--quantize", "int8", refused=words)


def test_a_float_op_is_refused_though_a_later_pass_would_take_it_apart(convert):
    network = lambda x: x.cumsum(1), (1, 8)
    convert(lambda: network, "ethos-u55", "--quantize", "int8", suffix=".tosa", refused="would stay in float")
