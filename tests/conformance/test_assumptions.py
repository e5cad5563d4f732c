"""What an export assumed or left out is checked, or told to the user."""

import json

import numpy as np
import pytest
import torch
from torch.export import Dim

from cases import Net
from harness.command import lowering
from harness.recording import Call, Recording
from harness.runtimes import run_file
from judge import check_values

X = torch.arange(8.0).view(4, 2)


@pytest.fixture
def convert(tmp_path):
    """Gives how the command ended, and its report. The file is a.tflite."""

    def run(net, *flags, dynamic=False, strict=False, core=False, example=X):
        shapes = (({0: Dim.AUTO},),) if dynamic else None
        program = torch.export.export(net, (example,), dynamic_shapes=shapes, strict=strict)
        torch.export.save(program.run_decompositions() if core else program, tmp_path / "a.pt2")
        report = tmp_path / "a.json"
        done = lowering("convert", tmp_path / "a.pt2", "-o", tmp_path / "a.tflite", "--report", report, *flags)
        return done, json.loads(report.read_text()) if done.returncode == 0 else None

    return run


def by_parity():
    return Net(lambda _, x: x * 3 if x.shape[0] % 2 == 0 else -x)


@pytest.mark.parametrize("form", [{}, {"strict": True}, {"core": True}], ids=["plain", "strict", "core"])
def test_a_size_that_breaks_a_guard_is_refused(convert, tmp_path, form):
    done, _ = convert(by_parity(), "--dim", "0:0=7", dynamic=True, **form)
    assert done.returncode == 1 and "% 2" in done.stderr
    assert not (tmp_path / "a.tflite").exists()


def test_a_size_that_keeps_the_guards_converts(convert, tmp_path):
    _, report = convert(by_parity(), "--dim", "0:0=10", dynamic=True)
    assert report["entries"][0]["guards"] == []
    x = np.arange(20, dtype=np.float32).reshape(10, 2)
    np.testing.assert_array_equal(run_file(tmp_path / "a.tflite", x)[0], x * 3)


def test_guards_on_dynamic_sizes_are_stated(convert):
    done, report = convert(by_parity(), dynamic=True)
    (guard,) = [guard for guard in report["entries"][0]["guards"] if "% 2" in guard]
    assert guard in done.stdout + done.stderr


def test_a_size_of_one_gets_a_note(convert):
    _, report = convert(Net(lambda _, x: x + 1), "--dim", "0:0=1", dynamic=True)
    assert any("exported as at least 2" in note for note in report["notes"])


@pytest.mark.parametrize("number", [lambda _: 3, lambda _: 0.5, lambda x: x.shape[0]], ids=["int", "float", "size"])
def test_an_output_that_is_a_number_gets_a_note(convert, number):
    _, report = convert(Net(lambda _, x: (x + 1, number(x))), dynamic=True)
    assert any("output 1 of the program is a Python number" in note for note in report["notes"])


def sharing_memory(result):
    def forward(m, x):
        m.row.add_(x[0])
        return result(m.whole)

    whole = torch.ones(3, 2)
    return Net(forward, whole=whole, row=whole[1])


@pytest.mark.parametrize("result", [lambda whole: whole, lambda whole: whole * 1], ids=["returned", "read"])
def test_buffers_on_one_storage_stay_aliases(convert, tmp_path, result):
    convert(sharing_memory(result), example=X + 1)
    x = (X + 1).numpy()
    calls = [Call([x], [np.float32([[1, 1], [1 + n, 1 + 2 * n], [1, 1]])]) for n in (1, 2)]
    verdict = check_values(tmp_path / "a.tflite", Recording(calls, [np.ones((3, 2), np.float32)]), 0)
    assert verdict.kind == "ok", verdict.why


def test_buffers_that_overlap_in_part_are_refused(convert):
    memory = torch.zeros(3, 2)
    done, _ = convert(Net(lambda m, x: m.front.add_(x[0]) + m.back, front=memory[:2], back=memory[1:]))
    assert done.returncode == 1 and "front" in done.stderr and "back" in done.stderr


def test_a_sum_into_overlapping_windows_is_refused(convert):
    def forward(_, x):
        y = x.flatten().clone()
        y.unfold(0, 2, 1).add_(1)
        return y

    done, _ = convert(Net(forward))
    assert done.returncode == 1 and "overlap" in done.stderr
