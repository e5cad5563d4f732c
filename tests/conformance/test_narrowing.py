"""A program that 32 bits are seen to change is refused, unless the user accepts that. Others convert in silence."""

from typing import NamedTuple

import numpy as np
import pytest
import torch
from torch import nn
from torch.export import Dim

from cases import Net
from harness.command import lowering, suffix_of
from harness.isolate import isolated
from harness.pte import open_executorch
from harness.runtimes import run_file

STAMPS = torch.tensor([1_800_000_000_000, 1_800_000_060_500])


@pytest.fixture
def convert(tmp_path):
    """Gives how the command ended, and the path of its file."""

    def run(net, inputs, target, *flags, **export):
        module = net if isinstance(net, nn.Module) else Net(lambda _, *x: net(*x))
        torch.export.save(torch.export.export(module, inputs, **export), tmp_path / "a.pt2")
        path = tmp_path / f"a{suffix_of(target)}"
        return lowering("convert", tmp_path / "a.pt2", "-o", path, "--target", target, *flags), path

    return run


def assert_refused(outcome, *words):
    done, path = outcome
    assert done.returncode == 1 and not path.exists()
    assert all(word in done.stderr for word in (*words, "--narrow")), done.stderr


@pytest.mark.parametrize("target", ["tosa", "tflite-gpu", "exynos"])
def test_an_example_beyond_int32_is_refused(convert, target):
    assert_refused(convert(lambda stamps: stamps // 1000 % 60, (STAMPS,), target), "1800000000000", "example")


def test_narrow_accepts_it(convert):
    done, path = convert(lambda stamps: stamps // 1000 % 60, (STAMPS,), "tosa", "--narrow")
    assert done.returncode == 0
    assert run_file(path, np.array([61_000, 5_000]))[0].tolist() == [1, 5]


def test_the_range_of_a_short_dtype_counts_though_the_example_is_quiet(convert):
    silence = torch.zeros(8, dtype=torch.int16)
    assert_refused(convert(lambda x: x.long().square().sum(), (silence,), "tosa"), "top of their range")


def test_the_rows_of_a_table_bound_its_indices(convert):
    net = Net(lambda m, ids: m.table(ids) * (ids * 1_000_003 % 7)[:, None], table=nn.Embedding(5000, 1))
    assert_refused(convert(net, (torch.tensor([1, 2]),), "tosa"), str(4999 * 1_000_003))


def test_only_a_target_that_wraps_round_may_drop_high_bits(convert):
    x = torch.tensor([70_000, 3])
    done, path = convert(lambda x: (x * x).int(), (x,), "exynos")
    assert done.returncode == 0
    np.testing.assert_array_equal(run_file(path, x.numpy())[0], (x * x).int())
    assert_refused(convert(lambda x: (x * x).int(), (x,), "tosa"))


class Reading(NamedTuple):
    level: torch.Tensor
    stamps: torch.Tensor


def test_examples_are_found_in_containers_and_fitted_to_a_fixed_size(convert):
    torch.utils._pytree._register_namedtuple(Reading, serialized_type_name="Reading")
    inputs = ({"last": Reading(torch.ones(3), STAMPS)},)
    shapes = (({"last": Reading(None, {0: Dim.AUTO})},),)
    outcome = convert(lambda x: x["last"].stamps > 5, inputs, "tosa", "--dim", "1:0=5", dynamic_shapes=shapes)
    assert_refused(outcome, "1800000000000")


def test_a_value_inside_a_branch_is_seen(convert):
    def branching(x):
        return torch.cond(x.sum() > 0, lambda x: x * x * x // 7, lambda x: x + 1, (x,))

    assert_refused(convert(branching, (torch.tensor([2000]),), "tosa"), "8000000000")


def test_a_size_from_a_large_item_is_refused(convert):
    def zeros(stamp):
        return torch.ones(stamp.item() % 7 + 1)

    assert_refused(convert(zeros, (STAMPS[0].clone(),), "tflite"), "a size is int32")


@pytest.mark.parametrize("target", ["tosa", "tflite-gpu", "qualcomm"])
def test_indices_convert_without_a_note(convert, target):
    net = Net(lambda m, ids: m.table((ids != 0).cumsum(0) * (ids > 1) + ids), table=nn.Embedding(50, 2))
    done, _ = convert(net, (torch.tensor([4, 9, 0]),), target)
    assert done.returncode == 0 and "int64" not in done.stderr.replace("int64[", "")


def lost_in_float32(x):
    return ((x.double() + 1e8) - 1e8).float()


@pytest.mark.parametrize("target", ["tflite", "tosa"])
def test_float64_that_matters_is_refused(convert, target):
    assert_refused(convert(lost_in_float32, (torch.tensor([0.25, 1.5]),), target), "float64", "0.25")


def test_an_error_that_float32_magnifies_afterwards_is_seen(convert):
    x = torch.linspace(1, 2, 50)
    assert_refused(convert(lambda x: (x.double() * 1e5 / 3).float().sin(), (x,), "tflite"), "float64")


def test_executorch_keeps_float64_unless_told_to_narrow(convert):
    x = torch.tensor([0.25, 1.5])

    def result(*flags):
        _, path = convert(lambda x: x.double() + 1e8, (x,), "executorch", *flags)
        return isolated(lambda: open_executorch(path)([x.numpy()]))[0].tolist()

    assert result() == [1e8 + 0.25, 1e8 + 1.5]
    assert result("--narrow") == [1e8, 1e8]
