"""Several programs on one buffer, in one file."""

import json

import numpy as np
import pytest
import torch

from cases import Net
from harness.command import lowering
from harness.isolate import isolated
from harness.pte import open_methods
from harness.tflite import open_signatures, open_tflite

X = np.arange(3, dtype=np.float32)


def stores(m, x):
    return m.memory.copy_(x).sum()


def only_reads(m, x):
    return m.memory * 10 + x


def convert(folder, output, *flags, reader_first=False, **other_buffers):
    """Returns the report."""
    nets = {"store": Net(stores, memory=torch.ones(3)), "read": Net(only_reads, memory=torch.ones(3), **other_buffers)}
    for name, net in nets.items():
        torch.export.save(torch.export.export(net, (torch.zeros(3),)), folder / f"{name}.pt2")
    archives = [folder / f"{name}.pt2" for name in (reversed(nets) if reader_first else nets)]
    done = lowering("convert", *archives, "-o", folder / output, "--report", folder / "report.json", *flags)
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "report.json").read_text())


@pytest.mark.parametrize("reader_first", [False, True])
def test_a_signature_that_only_reads_a_variable_sees_what_another_wrote(tmp_path, reader_first):
    convert(tmp_path, "a.tflite", "--state", "variables", reader_first=reader_first)

    def run_all():
        store, read = open_signatures(tmp_path / "a.tflite", "store", "read")
        before = read([X])[0]
        store([X])
        return before.tolist(), read([X])[0].tolist(), read([X])[0].tolist()

    assert isolated(run_all) == ([10, 11, 12], [0, 11, 22], [0, 11, 22])


VIEWS = {"flat": lambda x: x.flatten(), "row": lambda x: x[1], "turned": lambda x: x.t(), "same": lambda x: x[:]}


def save_on_aliases(folder, view, written):
    """One program writes to one of two buffers in the same memory, and one reads the other. Returns both modules."""
    memory = torch.arange(6.0).reshape(2, 3)
    buffers = {"memory": memory, "alias": VIEWS[view](memory)}
    read = "alias" if written == "memory" else "memory"
    store = Net(lambda m, x: getattr(m, written).add_(x.sum()).sum(), **buffers)
    nets = {"store": store, "read": Net(lambda m, x: getattr(m, read) * 10, **buffers)}
    for name, net in nets.items():
        torch.export.save(torch.export.export(net, (torch.zeros(3),)), folder / f"{name}.pt2")
    return nets.values()


@pytest.mark.parametrize("order", [("store", "read"), ("read", "store")])
@pytest.mark.parametrize("written", ["memory", "alias"])
@pytest.mark.parametrize("view", VIEWS)
def test_a_write_shows_in_a_buffer_of_the_same_memory_that_another_program_reads(tmp_path, view, written, order):
    store, read = save_on_aliases(tmp_path, view, written)
    archives = [tmp_path / f"{name}.pt2" for name in order]
    done = lowering("convert", *archives, "-o", tmp_path / "a.tflite", "--state", "variables")
    assert done.returncode == 0, done.stderr

    def run_all():
        runs = open_signatures(tmp_path / "a.tflite", "read", "store", "read")
        return [run([X])[0].tolist() for run in runs]

    assert isolated(run_all) == [net(torch.from_numpy(X)).tolist() for net in (read, store, read)]


def test_a_reader_whose_archive_lacks_the_written_buffer_is_refused(tmp_path):
    save_on_aliases(tmp_path, "row", "memory")
    reader = Net(lambda m, x: m.alias + x, alias=torch.tensor([3.0, 4, 5]))
    torch.export.save(torch.export.export(reader, (torch.zeros(3),)), tmp_path / "read.pt2")
    done = lowering("convert", tmp_path / "store.pt2", tmp_path / "read.pt2", "-o", tmp_path / "a.tflite")
    assert done.returncode == 1
    assert "alias and memory share memory" in done.stderr


@pytest.mark.parametrize(("output", "opener"), [("a.tflite", open_signatures), ("a.pte", open_methods)])
def test_shared_state_is_explicit_by_default(tmp_path, output, opener):
    report = convert(tmp_path, output, unused=torch.ones(2))
    assert [[end["name"] for end in entry["inputs"]] for entry in report["entries"]] == [["x_0", "memory"]] * 2

    def run_all():
        store, read = opener(tmp_path / output, "store", "read")
        _, memory = store([X, np.ones(3)])
        return [y.tolist() for y in read([X, memory])]

    assert isolated(run_all) == [[0, 11, 22], [0, 1, 2]]


def test_variables_that_methods_share_come_with_what_the_app_must_do(tmp_path):
    report = convert(tmp_path, "a.pte", "--state", "variables")
    assert [len(entry["inputs"]) for entry in report["entries"]] == [1, 1]
    assert any("share_memory_arenas" in note for note in report["notes"])


@pytest.mark.parametrize(
    "twice", [torch.add, torch.mul, lambda a, b: torch.cat([a, b])[1:4]], ids=["add", "mul", "cat"]
)
def test_a_variable_may_be_two_operands_of_one_operator(tmp_path, twice):
    net = Net(lambda m, x: m.memory.copy_(twice(m.memory, m.memory)) + x, memory=torch.tensor([1.0, 2, 3]))
    torch.export.save(torch.export.export(net, (torch.zeros(3),)), tmp_path / "a.pt2")
    assert lowering("convert", tmp_path / "a.pt2", "-o", tmp_path / "a.tflite", "--state", "variables").returncode == 0

    def run_twice():
        run = open_tflite(tmp_path / "a.tflite")
        return [run([X])[0].tolist() for _ in range(2)]

    assert isolated(run_twice) == [net(torch.from_numpy(X)).tolist() for _ in range(2)]


def test_state_that_one_method_has_alone_stays_inside(tmp_path):
    nets = {"count": Net(lambda m, x: m.total.add_(x) + 0, total=torch.zeros(3)), "negate": Net(lambda _, x: -x)}
    for name, net in nets.items():
        torch.export.save(torch.export.export(net, (torch.zeros(3),)), tmp_path / f"{name}.pt2")
    assert (
        lowering("convert", tmp_path / "count.pt2", tmp_path / "negate.pt2", "-o", tmp_path / "a.pte").returncode == 0
    )

    def run_all():
        count, negate = open_methods(tmp_path / "a.pte", "count", "negate")
        return [run([X])[0].tolist() for run in (count, negate, count)]

    assert isolated(run_all) == [[0, 1, 2], [0, -1, -2], [0, 2, 4]]
