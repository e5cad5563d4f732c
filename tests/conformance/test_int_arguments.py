"""A Python int that was exported as dynamic is an input of the file."""

import numpy as np
import pytest
import torch
from torch.export import Dim

from cases import Net
from harness.calls import fails
from harness.command import lowering, suffix_of
from harness.isolate import isolated
from harness.pte import open_executorch
from harness.tflite import open_tflite

OPENERS = {"tflite": open_tflite, "executorch": open_executorch}
X = torch.arange(24.0).view(8, 3)

# A function, options, the numbers that it takes, and those that the export rules out.
CASES = {
    "factor": (lambda x, n: x * n + n, (), [3, 0, 70], [-2]),
    "end_of_a_slice": (lambda x, n: x[:n].sum(0), (), [3, 8], [9]),
    "branch": (lambda x, n: x * n if n % 2 else x, (), [3, 7], [4]),
    "bounded": (lambda x, n: x.repeat(n, 1), ("--max-dim", "1:0=9"), [3, 9], [10]),
    "fixed": (lambda x, n: x.repeat(n, 1), ("--dim", "1:0=5"), [5], [3]),
}


@pytest.mark.parametrize("target", OPENERS)
@pytest.mark.parametrize("name", CASES)
def test_the_file_takes_the_number_and_checks_it(tmp_path, name, target):
    function, flags, good, bad = CASES[name]
    program = torch.export.export(Net(lambda _, *x: function(*x)), (X, 3), dynamic_shapes=((None, Dim.DYNAMIC),))
    torch.export.save(program, tmp_path / "model.pt2")
    path = tmp_path / f"model{suffix_of(target)}"
    done = lowering("convert", tmp_path / "model.pt2", "-o", path, *flags)
    assert done.returncode == 0, done.stderr
    for n in good:
        [got] = isolated(lambda n=n: OPENERS[target](path)([X.numpy(), np.array(n)]))
        np.testing.assert_array_equal(got, function(X, n))
    for n in bad:
        assert isolated(lambda n=n: fails(OPENERS[target](path), [X.numpy(), np.array(n)]))
