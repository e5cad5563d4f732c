"""The Python module, handed PyTorch's objects."""

import collections

import numpy as np
import pytest
import torch
import transformers
from executorch.runtime import Runtime

import lowering
from cases import Net
from harness.command import COMMAND
from harness.isolate import isolated
from harness.manual import PAGES, blocks
from harness.runtimes import run_file

LAYER, X = torch.nn.Linear(4, 3).requires_grad_(False), torch.arange(8.0).view(2, 4)


@pytest.mark.parametrize("exported", [False, True], ids=["module", "program"])
def test_an_object_converts(tmp_path, monkeypatch, exported):
    monkeypatch.setenv("LOWERING", str(COMMAND))
    if exported:
        lowering.convert(torch.export.export(LAYER, (X,)), tmp_path / "a.tflite")
    else:
        lowering.convert(LAYER, tmp_path / "a.tflite", (X,))
    np.testing.assert_allclose(run_file(tmp_path / "a.tflite", X.numpy())[0], LAYER(X), atol=1e-5)


def test_a_program_that_saves_only_after_decomposing_converts(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWERING", str(COMMAND))
    net = Net(lambda _, x: torch.gradient(x * x, spacing=[1, 0.5])[1])  # an archive holds no list of mixed numbers
    program = torch.export.export(net, (X,))
    with pytest.raises(RuntimeError, match="Failed serializing"):
        torch.export.save(program, tmp_path / "a.pt2")
    lowering.convert(program, tmp_path / "a.tflite")
    np.testing.assert_allclose(run_file(tmp_path / "a.tflite", X.numpy())[0], net(X), atol=1e-5)


@torch.library.custom_op("tests::halved", mutates_args=())
def halved(x: torch.Tensor) -> torch.Tensor:
    return x / 2


@torch.library.custom_op("tests::shifted", mutates_args=())
def shifted(x: torch.Tensor, by: float = 3.0) -> torch.Tensor:
    return halved(x).sin() + by


@torch.library.custom_op("tests::through_numpy", mutates_args=())
def through_numpy(x: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(np.sin(x.numpy()))


for each in (halved, shifted, through_numpy):
    each.register_fake(lambda x, *_: torch.empty_like(x))


def test_a_custom_op_converts_through_its_body_if_that_is_in_pytorch(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWERING", str(COMMAND))
    lowering.convert(Net(lambda _, x: shifted(x)), tmp_path / "a.tflite", (X,))
    np.testing.assert_allclose(run_file(tmp_path / "a.tflite", X.numpy())[0], shifted(X), atol=1e-6)
    with pytest.raises(lowering.ConversionError, match="through_numpy"):
        lowering.convert(Net(lambda _, x: through_numpy(x)), tmp_path / "b.tflite", (X,))


def test_the_python_of_the_manual_runs(tmp_path, monkeypatch):
    """In the order of the pages, since the README saves the archive that the others convert.

    tests/walks and tests/language run the two pages that need pretrained models.
    """

    class Network(torch.nn.Conv2d):
        def forward(self, x):
            return super().forward(x)

    monkeypatch.setenv("LOWERING", str(COMMAND))
    monkeypatch.chdir(tmp_path)
    model, image = Network(3, 2, 3).requires_grad_(False), torch.randn(1, 3, 8, 8)
    names = {"torch": torch, "model": model, "module": model, "example_inputs": (image,), "image": image.numpy()}
    saving, *others = blocks(
        "python", [page for page in PAGES if page.stem not in ("getting-started", "language-models")]
    )
    exec(saving, names)
    lowering.convert("model.pt2", "model.tflite")
    lowering.convert("model.pt2", "model.pte")
    for block in others:
        exec(block, names)
    np.testing.assert_allclose(*names["outputs"].values(), model(image), atol=1e-5)
    np.testing.assert_allclose(names["scores"], model(image), atol=1e-5)
    assert names["report"].bytes == (tmp_path / "model.tosa").stat().st_size


def test_a_module_needs_example_inputs(tmp_path):
    with pytest.raises(lowering.UsageError, match="example_inputs"):
        lowering.convert(LAYER, tmp_path / "a.tflite")


Pair = collections.namedtuple("Pair", ["low", "high"])


def question_answering():
    config = transformers.BertConfig(
        vocab_size=9, hidden_size=4, num_hidden_layers=1, num_attention_heads=1, intermediate_size=4
    )
    return transformers.BertForQuestionAnswering(config).eval(), {"input_ids": torch.tensor([[1, 2, 3]])}


def returning(function):
    return lambda: (Net(lambda _, x: function(x)), X)


NAMED = {
    "scores boxes labels": returning(lambda x: {"scores": x.sigmoid(), "boxes": x * 2, "labels": x.argmax(1)}),
    "start_logits end_logits": question_answering,
    "values indices": returning(lambda x: x.topk(2)),
    "tanh low high_0 high_1_deep": returning(lambda x: (x.tanh(), Pair(x - 1, [x + 1, {"deep": -x}]))),
    "after": returning(lambda x: {"nothing": None, "number": 3, "after": x + 1}),
}


@pytest.mark.parametrize("names", NAMED)
def test_outputs_have_the_names_that_the_model_gives_them(tmp_path, monkeypatch, names):
    monkeypatch.setenv("LOWERING", str(COMMAND))
    module, inputs = NAMED[names]()
    report = lowering.convert(module, tmp_path / "a.tflite", inputs)
    result = lowering.check(module, tmp_path / "a.tflite", inputs)
    assert result, str(result)
    assert [end.name for end in report.entries[0].outputs] == [each.name for each in result.outputs] == names.split()


class Scaled(torch.nn.Linear):
    def forward(self, x, *, gain):
        return super().forward(x) * gain


def test_keywords_and_dynamic_shapes_reach_the_export(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWERING", str(COMMAND))
    module, gain, rows = Scaled(4, 3), {"gain": torch.tensor([2.0])}, {"x": {0: torch.export.Dim("rows")}, "gain": None}
    lowering.convert(module, tmp_path / "a.tflite", X, example_kwargs=gain, dynamic_shapes=rows)
    assert lowering.check(module, tmp_path / "a.tflite", torch.randn(5, 4), kwargs=gain)


ROWS = torch.randn(16, 4, generator=torch.Generator().manual_seed(0))
SAMPLES = {
    "tuples": lambda: ((pair,) for pair in ROWS.split(2)),
    "arrays": lambda: [pair.numpy() for pair in ROWS.split(2)],
    "keywords": lambda: [{"input": pair} for pair in ROWS.split(2)],
    "uneven_batches": lambda: torch.utils.data.DataLoader(torch.utils.data.TensorDataset(ROWS), batch_size=5),
}


@pytest.mark.parametrize("kind", SAMPLES)
def test_any_iterable_of_inputs_calibrates_as_a_file_does(tmp_path, monkeypatch, kind):
    monkeypatch.setenv("LOWERING", str(COMMAND))
    np.savez(tmp_path / "samples.npz", ROWS.view(8, 2, 4))
    for name, samples in {"a.tflite": tmp_path / "samples.npz", "b.tflite": SAMPLES[kind]()}.items():
        lowering.convert(LAYER, tmp_path / name, X, quantize="int8", calibrate=samples)
    assert (tmp_path / "a.tflite").read_bytes() == (tmp_path / "b.tflite").read_bytes()


def test_a_pte_has_its_metadata_as_constant_methods(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWERING", str(COMMAND))
    options = {"labels": ["a", "", "c"], "model_name": "net", "model_version": "2", "record_normalization": (0.5, 0.25)}
    lowering.convert(LAYER, tmp_path / "a.pte", X, **options)

    def read():
        program = Runtime.get().load_program(tmp_path / "a.pte")
        return {name: program.load_method(name).execute([]) for name in program.method_names - {"forward"}}

    wanted = {
        "get_labels": ["a", "", "c"],
        "get_name": ["net"],
        "get_version": ["2"],
        "get_mean": [127.5],
        "get_std": [63.75],
    }
    assert isolated(read) == wanted


def test_an_export_with_fake_weights_takes_a_checkpoint_whose_table_is_tied(tmp_path, monkeypatch):
    """The wrapper puts `model.` before each name, and the checkpoint has the table under only one of its two."""
    monkeypatch.setenv("LOWERING", str(COMMAND))

    class Wrapper(torch.nn.Module):
        def __init__(self, model):
            super().__init__()
            self.model = model

        def forward(self, tokens):
            return self.model(tokens, use_cache=False).logits

    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = transformers.LlamaForCausalLM(
        transformers.LlamaConfig(vocab_size=9, tie_word_embeddings=True, **sizes)
    ).eval()
    model.save_pretrained(tmp_path)
    tokens = torch.tensor([[1, 5, 3]])
    program = torch.export.export(Wrapper(model), (tokens,))
    fakes = torch._subclasses.FakeTensorMode()
    program.state_dict.update({name: fakes.from_tensor(weight) for name, weight in program.state_dict.items()})
    lowering.convert(program, tmp_path / "a.tflite", weights=tmp_path)
    assert lowering.check(Wrapper(model), tmp_path / "a.tflite", tokens)
