"""Programs that ask for too much, or for nonsense, are refused by cause, within 1 GB and 10 s."""

import resource

import pytest

from harness.archives import one_operator
from harness.command import limited


def whole(number):
    return {"as_int": number}


CASES = {
    "avg_pool2d.default": ([[1]], {"self": (1, 4, 4), "kernel_size": {"as_ints": [-(2**63), 1]}}, "'kernel_size' has"),
    "nll_loss.default": ([[]], {"self": (), "target": ()}, "ranks or arguments do not fit"),
    "histogram.bin_ct": ([[1], [2]], {"self": (4,), "bins": whole(2**63 - 1)}, "bins, not 9223372036854775807"),
    "diff.default": ([[1]], {"self": (2**24,), "n": whole(2**24 - 1)}, "past the limit of 4096"),
    "unbind.int": ([[]], {"self": (2**22,)}, "parts, and the limit is"),
    "split.Tensor": ([[1]], {"self": (2**22,), "split_size": whole(1)}, "parts, and the limit is"),
    "msort.default": ([[2**22]], {"self": (2**22,)}, "rounds on this target, and the limit is"),
}


@pytest.mark.parametrize("operator", CASES)
def test_a_refusal_names_its_cause(tmp_path, refusal, operator):
    results, arguments, words = CASES[operator]
    model = one_operator(tmp_path / "a.pt2", operator, results, **arguments)
    assert words in refusal(model, target="tosa", timeout=10, preexec_fn=limited(resource.RLIMIT_AS, 1 << 30))
