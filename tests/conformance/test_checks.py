"""Where PyTorch raises an error, a file for a CPU runtime fails the call, and where it gives a value, gives that."""

import json
from dataclasses import dataclass

import pytest
import torch
import torch.nn.functional as F
from torch import ones, randn, tensor
from torch._higher_order_ops import while_loop
from torch._higher_order_ops.scan import scan
from torch.export import Dim

from cases import Net, arrays, results
from harness.calls import fails
from harness.command import lowering, suffix_of
from harness.compare import difference
from harness.isolate import isolated
from harness.pte import open_executorch
from harness.runtimes import open_circle_on_litert, open_onert
from harness.tflite import open_tflite

OPENERS = {"tflite": open_tflite, "circle": open_onert, "executorch": open_executorch}
TABLE = torch.arange(15.0).view(3, 5)


@dataclass
class Calls:
    """The first call is the example. Each `bad` one makes PyTorch raise an error, or breaks what its export assumed."""

    function: object
    good: list[tuple]
    bad: list[tuple]
    dynamic: tuple | None = None
    flags: tuple = ()
    needs_litert: bool = False  # onert lacks one of its operators or types


def at(function, good, *bad, **options):
    return Calls(function, [(TABLE, tensor(good))], [(TABLE, tensor(each)) for each in bad], **options)


def sized(function, good, bad, *dynamic, **options):
    def calls(shapes):
        return [tuple(map(randn, each)) for each in shapes]

    return Calls(function, calls(good), calls(bad), dynamic, **options)


def asserting(x):
    torch._assert_async(x.sum() > 0, "the sum is not positive")
    return x * 2


def asserting_in_a_branch(x):
    return torch.cond(x[0] > 0, asserting, lambda x: x - 1, (x,))


def asserting_of_a_float(x):
    torch._check(x[0].item() > 0.1)
    return x * 2


def two_or_three(x):
    kept = x[x > 0]
    torch._check(kept.shape[0] >= 2)
    torch._check(kept.shape[0] <= 3)
    return kept.sum()


def row_in_range(x, row):
    number = row.item()
    torch._check(number >= 1)
    torch._check(number <= 2)
    return x[number]


def put_under_a_mask(x):
    y = x.clone()
    y[x > 0] = tensor([7.0, 8])
    return y


def signs(*rows):
    return [(tensor(row, dtype=torch.float32),) for row in rows]


def counted(*flags):
    good, bad = signs([1, 1, 0, 0], [1, 0, 2, 3]), signs([1, 1, 1, 1], [0, 0, 1, 0])
    return Calls(two_or_three, good, bad, flags=flags, needs_litert=True)


def needs_two(function, axis=0):
    """PyTorch records no guard for a size that is too small only at 1."""
    shapes = [[(size, 3) if axis == 0 else (3, size)] for size in (4, 2, 1)]
    return sized(function, shapes[:2], shapes[2:], {axis: Dim("n", max=5)}, needs_litert=True)


def two_rows(x):
    return x[:2] * 2


def row_twice(x):
    return torch.stack([x[0], -x[0]])


def mean_of_second_branch(first, second):
    """PyTorch exports both branches with one size, and records no guard where they differ only at 1."""
    return lambda x: torch.cond(x.abs().sum() < 0, first, second, (x,)).mean(0)


def loop_that_takes_two_rows(x):
    start = torch.zeros((), dtype=torch.int32), ones(2, 3)
    return while_loop(lambda i, _: i < 2, lambda i, kept: (i + 1, x[:2] + kept.sum()), start)[1].mean(0)


def scan_that_takes_two_rows(x):
    return scan(lambda kept, step: (x[:2] + kept.sum(), step + 1), ones(2, 3), ones(2))[0].mean(0)


ROWS = Dim("rows", min=3, max=6)
CALLS = {
    "guard": sized(
        lambda x: x * 3 if x.shape[0] % 3 == 0 else -x, [[(6,)], [(3,)]], [[(4,)], [(1,)]], {0: Dim.AUTO(max=9)}
    ),
    "guard_of_a_ratio": sized(
        lambda x: x + 1 if x.shape[0] / x.shape[1] > 1.5 else x,
        [[(7, 3)], [(5, 3)]],
        [[(6, 4)]],
        {0: Dim.AUTO(max=8), 1: Dim.AUTO(max=8)},
    ),
    "range": sized(torch.tanh, [[(4, 2)], [(3, 2)], [(6, 2)]], [[(2, 2)], [(7, 2)]], {0: ROWS}),
    "shared_size": sized(torch.add, [[(4,), (4,)], [(5,), (5,)]], [[(4,), (5,)]], {0: ROWS}, {0: ROWS}),
    "derived_size": sized(torch.tanh, [[(8,)], [(6,)]], [[(7,)]], {0: 2 * ROWS}),
    "slice_of_one_row": sized(lambda x: x[:2] * 2, [[(4, 2)], [(1, 2)]], [], {0: Dim("n", max=5)}, needs_litert=True),
    "one_row_broadcast": sized(
        lambda x: x[:2] + ones(2, 3), [[(4, 3)], [(1, 3)]], [], {0: Dim("n", max=5)}, needs_litert=True
    ),
    "last_rows": sized(lambda x: x[-2:], [[(4, 3)], [(1, 3)]], [], {0: Dim("n", max=5)}, needs_litert=True),
    "middle_row": sized(
        lambda x: x.narrow(0, x.shape[0] // 2, 1), [[(4, 3)], [(6, 3)]], [], {0: Dim.AUTO(max=6)}, needs_litert=True
    ),
    "second_row": needs_two(lambda x: x[1] * 2),
    "narrowed_rows": needs_two(lambda x: x.narrow(0, 0, 2) * 2),
    "two_rows_in_one": needs_two(lambda x: x[:2].reshape(6)),
    "branch_with_fewer_rows": needs_two(mean_of_second_branch(row_twice, two_rows)),
    "branch_with_more_rows": needs_two(mean_of_second_branch(two_rows, row_twice)),
    "loop_that_loses_a_row": needs_two(loop_that_takes_two_rows),
    "scan_that_loses_a_row": needs_two(scan_that_takes_two_rows),
    "written_row": needs_two(lambda x: x.select_scatter(ones(3), 0, 1)),
    "picked_row": needs_two(lambda x: x.index_select(0, tensor([1]))),
    "mirrored_edge": needs_two(lambda x: F.pad(x, (1, 1), mode="reflect"), axis=1),
    "selection_by_a_wider_mask": sized(
        lambda x, y: x.masked_select(y > -9),
        [[(2, 4), (2, 4)], [(2, 1), (2, 3)], [(2, 3), (2, 1)]],
        [[(2, 2), (2, 3)]],
        {1: Dim.AUTO(max=5)},
        {1: Dim.AUTO(max=5)},
        needs_litert=True,
    ),
    "squeezed_axis": sized(lambda x: x.squeeze() * 2, [[(4, 1, 2)], [(2, 1, 2)]], [[(1, 1, 2)]], {0: Dim("n", max=5)}),
    "assertion": Calls(asserting, signs([1, 2]), signs([1, -2])),
    "assertion_in_a_branch": Calls(asserting_in_a_branch, signs([1, 2], [-1, -2]), signs([1, -2])),
    "assertion_of_a_float": Calls(asserting_of_a_float, signs([1], [0.1]), signs([0.0999])),
    "count": counted(),
    "padded_count": counted("--pad-to-bounds"),
    "item": at(row_in_range, 2, 0, 3, needs_litert=True),
    "largest_of_nothing": Calls(lambda x: x[x > 0].max(), signs([1, -2]), signs([-1, -2]), needs_litert=True),
    "values_under_a_mask": Calls(put_under_a_mask, signs([1, 0, 2]), signs([1, 0, 0], [1, 1, 1]), needs_litert=True),
    "embedding": at(lambda x, i: F.embedding(i, x), [[0, 2]], [[3, 0]], [[0, -1]], [[1 << 30, 0]], [[1 << 32, 0]]),
    "shifted_embedding": at(lambda x, i: F.embedding(i + 1, x), [-1, 1], [2, 0], [1 << 32, 0]),
    "index_select": at(lambda x, i: x.index_select(1, i), [4, 0], [5, 0], [0, -1]),
    "index": at(lambda x, i: x[i], [-3, 2], [-4, 0], [3, 0], [(1 << 32) + 1, 0]),
    "two_indices": at(lambda x, i: x[i[0], i[1]], [[0, 2], [-5, 4]], [[0, 1], [5, 0]], [[1, 1], [-6, 0]]),
    "gather": at(lambda x, i: x.gather(1, i), [[4, 0]], [[5, 0]], [[0, -1]]),
    "repeated_indices": at(lambda x, i: x.gather(1, i.expand(3, 2)), [[4, 0]], [[5, 0]], needs_litert=True),
    "wrapped_round": at(lambda x, i: x.take_along_dim(i, 1), [[-7, 12, 4]], needs_litert=True),
    "take": at(torch.take, [14, -15], [15, 0]),
    "one_hot": at(lambda x, i: F.one_hot(i, 3).float() @ x, [2, 0], [3, 0], [0, -1]),
    "labels": at(F.cross_entropy, [4, -100, 0], [5, 0, 0], [-1, 0, 0], needs_litert=True),
    "index_copy": at(
        lambda x, i: x.index_copy(1, i + torch.arange(2), ones(3, 2)), [3], [4], [-1], [-(1 << 32)], needs_litert=True
    ),
    "index_add": at(lambda x, i: x.index_add(0, i, ones(2, 5)), [2, 2], [3, 0]),
    "scatter": at(lambda x, i: x.scatter(1, i, 9.0), [[4], [0]], [[5], [0]], needs_litert=True),
}


def convert(folder, calls, target, *flags):
    """Returns the file, and how the command ended."""
    module = Net(lambda _, *x: calls.function(*x))
    program = torch.export.export(module, calls.good[0], dynamic_shapes=calls.dynamic and (calls.dynamic,))
    torch.export.save(program, folder / "a.pt2")
    path = folder / f"a{suffix_of(target)}"
    flags = "-t", target, "--report", folder / "a.json", *calls.flags, *flags
    return path, lowering("convert", folder / "a.pt2", "-o", path, *flags)


def operators(folder):
    return json.loads((folder / "a.json").read_text())["operators"]


@pytest.mark.parametrize("target", OPENERS)
@pytest.mark.parametrize("name", CALLS)
def test_a_call_fails_just_where_pytorch_raises(tmp_path, name, target):
    calls = CALLS[name]
    path, done = convert(tmp_path, calls, target)
    assert done.returncode == 0, done.stderr
    opener = open_circle_on_litert if target == "circle" and calls.needs_litert else OPENERS[target]

    def run_all():
        run = opener(path)
        return [fails(run, arrays(x)) for x in calls.bad], [run(arrays(x))[0] for x in calls.good]

    failures, values = isolated(run_all)
    assert failures == [True] * len(calls.bad)
    for got, inputs in zip(values, calls.good, strict=True):
        assert difference(got, results(calls.function, inputs)[0], 1e-5) is None


@pytest.mark.parametrize("flags", [("tflite", "--unchecked"), ("executorch", "--unchecked"), ("tosa",), ("qualcomm",)])
@pytest.mark.parametrize("name", ["assertion", "two_indices"])
def test_an_unchecked_file_and_one_for_an_accelerator_have_no_checks(tmp_path, name, flags):
    _, done = convert(tmp_path, CALLS[name], *flags)
    assert done.returncode == 0, done.stderr
    assert not {"FailIf", "GreaterEqual", "LogicalOr"} & set(operators(tmp_path))


SETTLED = {
    "by_the_kernel": lambda x, i: F.embedding(i, x),
    "by_a_clamp": lambda x, i: x.gather(1, i.clamp(0, 4)),
    "by_a_search": lambda x, _: x.gather(1, x.topk(2).indices) + x.gather(1, x.argmax(1, keepdim=True)),
    "by_constants": lambda x, _: x[torch.arange(3), torch.arange(3) * 2 - 5],
}


@pytest.mark.parametrize("name", SETTLED)
def test_a_check_that_is_settled_is_left_out(tmp_path, name):
    _, done = convert(tmp_path, at(SETTLED[name], [[1]]), "tflite")
    assert done.returncode == 0 and "FailIf" not in operators(tmp_path)


def test_a_constant_index_out_of_range_is_refused(tmp_path):
    module = Net(lambda m, x: x.gather(1, m.index), index=tensor([[5]]))
    torch.export.save(torch.export.export(module, (TABLE,)), tmp_path / "a.pt2")
    done = lowering("convert", tmp_path / "a.pt2", "-o", tmp_path / "a.tflite")
    assert done.returncode == 1 and "out of range" in done.stderr


def test_a_guard_that_no_file_can_compute_is_refused_unless_unchecked(tmp_path):
    calls = sized(lambda x: x + 1 if torch.sym_sqrt(x.shape[0]) > 2.5 else x, [[(9,)]], [], {0: Dim.AUTO})
    _, done = convert(tmp_path, calls, "tflite")
    assert done.returncode == 1 and "sqrt" in done.stderr and "--unchecked" in done.stderr
    assert convert(tmp_path, calls, "tflite", "--unchecked")[1].returncode == 0
    assert convert(tmp_path, calls, "tflite", "--dim", "0:0=7")[1].returncode == 0


def test_the_fixed_sizes_of_a_dynamic_input_are_checked_in_a_pte(tmp_path):
    path, _ = convert(tmp_path, CALLS["range"], "executorch")
    assert isolated(lambda: fails(open_executorch(path), arrays(randn(3, 4))))


@pytest.mark.parametrize("target", ["tflite", "executorch"])
def test_a_write_past_a_cache_leaves_it_as_it_was(tmp_path, target):
    module = Net(lambda m, x, start: m.cache.index_copy_(0, start + torch.arange(2), x) + 0, cache=torch.zeros(4))
    torch.export.save(torch.export.export(module, (ones(2), tensor([0]))), tmp_path / "a.pt2")
    path = tmp_path / f"a{suffix_of(target)}"
    assert lowering("convert", tmp_path / "a.pt2", "-o", path, "--state", "variables").returncode == 0

    def run_all():
        run = OPENERS[target](path)
        return fails(run, arrays((ones(2) * 9, tensor([3])))), run(arrays((ones(2), tensor([0]))))[0].tolist()

    assert isolated(run_all) == (True, [1, 1, 0, 0])


def test_a_write_past_state_that_nothing_reads_fails_too(tmp_path):
    def forward(m, x, position):
        m.log.index_copy_(0, position, x)
        return x * 2

    torch.export.save(torch.export.export(Net(forward, log=torch.zeros(4)), (ones(1), tensor([0]))), tmp_path / "a.pt2")
    path = tmp_path / "a.tflite"
    assert lowering("convert", tmp_path / "a.pt2", "-o", path, "--state", "variables").returncode == 0
    assert isolated(lambda: [fails(open_tflite(path), arrays((ones(1), tensor([i])))) for i in (3, 4)]) == [False, True]


def test_verifying_does_not_trip_an_assertion_with_its_random_inputs(tmp_path):
    def never_on_random_inputs(x):
        torch._assert_async((x > 100).all())
        return F.relu(x)

    _, done = convert(tmp_path, Calls(never_on_random_inputs, signs([101, 102]), []), "tflite", "--verify")
    assert done.returncode == 0 and "verified" in done.stderr
