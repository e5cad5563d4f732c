"""Reads our files back through each format's official bindings."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as tflite
from circle_schema import circle
from tosa import TosaGraph

from harness.archives import WEIGHTS, Archive, one_operator
from harness.samples import FORMATS, sample

MODELS = {"tflite": tflite.Model, "circle": circle.Model.Model}


def each(table, field):
    return [getattr(table, field)(i) for i in range(getattr(table, f"{field}Length")())]


def names(tables):
    return [table.Name().decode() for table in tables]


def offset_in(content, view):
    return view.ctypes.data - np.frombuffer(content, np.uint8).ctypes.data


def weight(name, parameter):
    archive = Archive(sample(name))
    return archive.entries["data/weights/" + archive.json(WEIGHTS)["config"][parameter]["path_name"]]


@pytest.mark.parametrize(("target", "identifier", "version"), [("tflite", b"TFL3", 3), ("circle", b"CIR0", 0)])
def test_identifier_and_version(convert, target, identifier, version):
    content = convert("cnn", target=target).read_bytes()
    assert (content[4:8], MODELS[target].GetRootAs(content).Version()) == (identifier, version)


def test_tosa_is_version_one_and_no_draft(convert):
    content = convert("cnn", target="tosa").read_bytes()
    version = TosaGraph.TosaGraph.GetRootAs(content).Version()
    assert (content[4:8], version._Major(), version._Minor(), version._Draft()) == (b"TOSA", 1, 0, False)


@pytest.mark.parametrize("target", MODELS)
@pytest.mark.parametrize(
    ("name", "inputs", "outputs"),
    [
        ("feature_map", ["image", "unused"], ["conv2d_1", "tanh"]),
        ("decode", ["x", "positions", "keys", "values"], ["flatten", "keys_out", "values_out"]),
    ],
)
def test_ends_keep_pytorchs_names_and_order(convert, target, name, inputs, outputs):
    model = MODELS[target].GetRootAs(convert(name, target=target).read_bytes())
    graph, (signature,) = model.Subgraphs(0), each(model, "SignatureDefs")
    assert signature.SignatureKey() == b"serving_default"
    for field, wanted in (("Inputs", inputs), ("Outputs", outputs)):
        assert names(map(graph.Tensors, each(graph, field))) == wanted
        mapped = {entry.Name().decode(): entry.TensorIndex() for entry in each(signature, field)}
        assert mapped == dict(zip(wanted, each(graph, field), strict=True))


def test_tosa_ends_keep_pytorchs_names_and_order(convert):
    block = TosaGraph.TosaGraph.GetRootAs(convert("feature_map", target="tosa").read_bytes()).Regions(0).Blocks(0)
    assert (each(block, "Inputs"), each(block, "Outputs")) == ([b"image", b"unused"], [b"conv2d_1", b"tanh"])


@pytest.mark.parametrize("target", MODELS)
def test_each_program_is_a_signature_named_after_its_file(convert, target):
    model = MODELS[target].GetRootAs(convert(["prefill", "decode"], target=target).read_bytes())
    shapes = {}
    for signature in each(model, "SignatureDefs"):
        graph = model.Subgraphs(signature.SubgraphIndex())
        shapes[signature.SignatureKey()] = each(graph.Tensors(graph.Inputs(0)), "Shape")
    assert shapes == {b"prefill": [1, 4, 16], b"decode": [1, 1, 16]}


@pytest.mark.parametrize("target", MODELS)
@pytest.mark.parametrize("programs", [["prefill", "decode"], ["cond"], ["while_loop"]], ids="+".join)
def test_no_two_tensors_of_a_file_share_a_name(convert, target, programs):
    model = MODELS[target].GetRootAs(convert(programs, target=target).read_bytes())
    found = [name for graph in each(model, "Subgraphs") for name in names(each(graph, "Tensors"))]
    assert model.SubgraphsLength() > 1 and len(set(found)) == len(found)


def test_no_two_tensors_of_a_tosa_file_share_a_name(convert):
    regions = each(TosaGraph.TosaGraph.GetRootAs(convert("while_loop", target="tosa").read_bytes()), "Regions")
    found = [name for region in regions for name in names(each(region.Blocks(0), "Tensors"))]
    assert len(set(found)) == len(found) > 0


@pytest.mark.parametrize(("dtype", "version"), [(4, 1), (2, 3)], ids=["int32", "int8"])
def test_a_cast_has_the_version_that_brought_its_dtype(tmp_path, convert, dtype, version):
    path = one_operator(
        tmp_path / "a.pt2", "_to_copy.default", [[4]], dtype, self=(4,), dtype={"as_scalar_type": dtype}
    )
    model = tflite.Model.GetRootAs(convert(path).read_bytes())
    casts = [code for code in each(model, "OperatorCodes") if code.BuiltinCode() == tflite.BuiltinOperator.CAST]
    assert max(code.Version() for code in casts) == version


@pytest.mark.parametrize(
    ("flags", "shape", "signature"),
    [
        ([], [1, 1, 4], [-1, -1, 4]),
        (["--dim", "x:0=2"], [2, 1, 4], [2, -1, 4]),
        (["--dim", "x:0=2", "--dim", "x:1=7"], [2, 7, 4], []),
    ],
)
def test_only_a_dynamic_tensor_has_a_shape_signature(convert, flags, shape, signature):
    graph = tflite.Model.GetRootAs(convert("dynamic", *flags).read_bytes()).Subgraphs(0)
    x = graph.Tensors(graph.Inputs(0))
    assert (each(x, "Shape"), each(x, "ShapeSignature")) == (shape, signature)


@pytest.mark.parametrize("target", MODELS)
def test_buffer_zero_is_empty_and_the_rest_are_aligned(convert, target):
    content = convert("transformer", target=target).read_bytes()
    first, *rest = each(MODELS[target].GetRootAs(content), "Buffers")
    assert first.DataLength() == 0
    assert {offset_in(content, buffer.DataAsNumpy()) % 16 for buffer in rest} == {0}


def test_tosa_constants_are_aligned(convert):
    content = convert("transformer", target="tosa").read_bytes()
    tensors = each(TosaGraph.TosaGraph.GetRootAs(content).Regions(0).Blocks(0), "Tensors")
    assert {offset_in(content, tensor.DataAsNumpy()) % 8 for tensor in tensors if tensor.DataLength()} == {0}


@pytest.mark.parametrize("target", FORMATS)
def test_tied_weights_are_stored_once(convert, target):
    embedding = np.frombuffer(weight("transformer", "embed.weight"), np.float32)
    content = convert("transformer", target=target).read_bytes()
    assert {content.count(value.tobytes()) for value in embedding[:32]} == {1}  # by element, in whatever layout


@pytest.mark.parametrize("target", MODELS)
def test_programs_in_one_file_share_equal_weights(convert, target):
    assert convert(["prefill", "decode"], target=target).read_bytes().count(weight("decode", "qkv.weight")) == 1
