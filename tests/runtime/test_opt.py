"""lowering opt: stock passes by name, on a graph as text or an archive."""

import pytest

from harness.command import lowering
from harness.samples import sample

ROOT_OF_X = "graph(%x: float32[2]) {\n  %y = Sqrt(self=%x)\n  return y=%y\n}\n"


@pytest.fixture
def graph(tmp_path):
    path = tmp_path / "root.graph"
    path.write_text(ROOT_OF_X)
    return path


def opt(*arguments):
    done = lowering("opt", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_passes_run_in_the_order_given(graph):
    assert "Reciprocal(" in opt(graph, "--passes", "DecomposeReciprocal,DecomposeSqrt")
    for passes in ("DecomposeSqrt,DecomposeReciprocal", "DecomposeReciprocal+DecomposeSqrt"):
        printed = opt(graph, "--passes", passes)
        assert "Div(" in printed and "Reciprocal(" not in printed


@pytest.mark.parametrize("name", ["cnn", "transformer", "decode"])
def test_an_archive_and_its_text_give_the_same_graph(tmp_path, name):
    text, passes = tmp_path / "model.graph", "DecomposeAddTensor,FoldConstants+SimplifyMovement,DecomposeSoftmax"
    opt(sample(name), "-o", text)
    assert opt(text) == text.read_text()
    assert opt(text, "-p", passes) == opt(sample(name), "-p", passes) != text.read_text()


@pytest.mark.parametrize("saved", [b"\xef\xbb\xbf" + ROOT_OF_X.encode(), ROOT_OF_X.replace("\n", "\r\n").encode()])
def test_a_text_from_another_editor_reads_the_same(graph, saved):
    plain = opt(graph)
    graph.write_bytes(saved)
    assert opt(graph) == plain


def test_a_mistake_names_the_file_and_the_line_and_writes_nothing(graph, out):
    graph.write_text(ROOT_OF_X.replace("Sqrt", "Root"))
    done = lowering("opt", graph, "-o", out / "new.graph")
    assert (done.returncode, list(out.iterdir())) == (1, [])
    assert "root.graph: line 2: there is no op called Root" in done.stderr


def test_an_unknown_pass_is_wrong_usage(graph):
    done = lowering("opt", graph, "--passes", "DecomposeSqrt,Polish")
    assert (done.returncode, done.stdout) == (2, "")
    assert "no pass called 'Polish'" in done.stderr


def test_the_input_is_not_overwritten(graph):
    assert lowering("opt", graph, "-p", "DecomposeSqrt", "-o", graph).returncode != 0
    assert graph.read_text() == ROOT_OF_X
