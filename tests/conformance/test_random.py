"""Random operators: each draws from its distribution, anew at each call, or takes its noise as inputs.

The runtimes seed themselves, so each bound lies beyond six standard deviations.
"""

import json

import numpy as np
import pytest
import torch
from torch.export import Dim

from cases import Net, arrays
from harness.calls import fails
from harness.command import lowering, suffix_of
from harness.isolate import isolated
from harness.pte import open_executorch
from harness.runtimes import OPENERS, open_litert

DRAWING = {"tflite": open_litert, "executorch": open_executorch}
COUNT = 40_000
CHANCES = torch.tensor([0.0, 3, 1, 0, 4, 0])

DRAWS = {
    "rand": torch.rand_like,
    "rand_in_16_bits": lambda x: torch.rand_like(x, dtype=torch.bfloat16).float(),
    "randn": lambda x: torch.randn(x.shape),
    "two_alike": lambda x: torch.randn_like(x) - torch.randn_like(x),
    "uniform": lambda x: x.clone().uniform_(-2, 5),
    "normal": lambda x: torch.normal(x + 3, 0.5) + x.clone().normal_(1, 2),
    "exponential": lambda x: x.clone().exponential_(4),
    "randint": lambda x: torch.randint(-2, 3, x.shape),
    "randint_of_many": lambda x: torch.randint_like(x, 10_000_000),
    "bernoulli": lambda x: torch.bernoulli(x + 0.3) + 2 * x.clone().bernoulli_(0.8) + 4 * x.clone().bernoulli_(),
    "one_class_each": lambda x: torch.multinomial(x[:, None] + CHANCES, 1)[:, 0],
    "second_of_two_classes": lambda x: torch.multinomial(x[:, None] + CHANCES, 2)[:, 1],
    "many_classes": lambda x: torch.multinomial(x[:6] + CHANCES, COUNT, replacement=True),
    "randperm": lambda x: torch.randperm(COUNT) + x,
}


def convert(folder, function, inputs, target, *flags, dynamic=None, core=False):
    net = function if isinstance(function, torch.nn.Module) else Net(lambda _, *x: function(*x))
    program = torch.export.export(net, inputs, dynamic_shapes=dynamic and (dynamic,))
    torch.export.save(program.run_decompositions() if core else program, folder / "model.pt2")
    path = folder / f"model{suffix_of(target)}"
    options = ["--target", target, "--report", folder / "report.json", *flags]
    return path, lowering("convert", folder / "model.pt2", "-o", path, *options)


def calls(opener, path, *inputs):
    def work():
        run = opener(path)
        return [run(arrays(each)) for each in inputs]

    return isolated(work)


def distance(ours, theirs):
    """The largest gap between the two distribution functions."""
    marks = np.concatenate([ours, theirs])
    ours, theirs = (np.searchsorted(np.sort(each), marks, "right") for each in (ours, theirs))
    return np.abs(ours - theirs).max() / COUNT


@pytest.mark.parametrize(("target", "core"), [("tflite", False), ("executorch", True)])
@pytest.mark.parametrize("name", DRAWS)
def test_a_draw_has_the_distribution_of_pytorch_and_differs_from_call_to_call(tmp_path, name, target, core):
    torch.manual_seed(0)
    zeros = (torch.zeros(COUNT),)
    path, done = convert(tmp_path, DRAWS[name], zeros, target, core=core)
    assert done.returncode == 0, done.stderr
    [first], [second] = calls(DRAWING[target], path, zeros, zeros)
    wanted = DRAWS[name](*zeros).numpy()
    assert distance(first, wanted) < 0.025
    assert (first != second).mean() > 0.4
    if len(np.unique(wanted)) < 10:
        assert set(first) == set(wanted)


@pytest.mark.parametrize("target", DRAWING)
def test_a_draw_follows_a_dynamic_size(tmp_path, target):
    sizes = ({0: Dim("rows", max=50)},)
    path, _ = convert(
        tmp_path, lambda x: torch.rand_like(x) + torch.rand(()), (torch.ones(3, 2),), target, dynamic=sizes
    )
    [[noise]] = calls(DRAWING[target], path, (torch.ones(40, 2),))
    assert noise.shape == (40, 2) and len(np.unique(noise)) > 70


@pytest.mark.parametrize("target", DRAWING)
@pytest.mark.parametrize("weights", [[0.0, 0], [-1.0, 2], [torch.nan, 1]])
def test_probabilities_that_pytorch_rejects_fail_the_call(tmp_path, target, weights):
    path, _ = convert(tmp_path, lambda x: torch.multinomial(x, 1), (torch.ones(2),), target)
    assert isolated(lambda: fails(DRAWING[target](path), arrays(torch.tensor(weights))))


def noisy_total(m, x):
    torch.rand(5)
    m.total.add_(x + torch.randn_like(x))
    return m.total * torch.rand(1)


@pytest.mark.parametrize("target", ["tosa", "circle"])
def test_a_target_that_cannot_draw_names_the_option_and_that_works(tmp_path, target):
    net, x = Net(noisy_total, total=torch.zeros(3)), torch.tensor([1.0, 2, 3])
    assert "--noise inputs" in convert(tmp_path, net, (x,), target)[1].stderr
    path, done = convert(tmp_path, net, (x,), target, "--noise", "inputs", "--verify")
    assert done.returncode == 0, done.stderr
    names = [each["name"] for each in json.loads((tmp_path / "report.json").read_text())["entries"][0]["inputs"]]
    assert names[1:] == ["noise_0_normal", "noise_1_uniform", "total"]
    opener = next(iter(OPENERS[path.suffix].values()))
    [[scaled, total]] = calls(opener, path, (x, x * 10, torch.tensor([0.5]), x * 100))
    np.testing.assert_allclose([scaled, total], [x * 55.5, x * 111])
