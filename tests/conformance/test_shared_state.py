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
