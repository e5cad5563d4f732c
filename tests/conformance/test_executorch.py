"""What is particular to a .pte, on ExecuTorch's own runtime. The suites check its operators."""

import json

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.export import Dim

from cases import Net, case
from harness.command import lowering
from harness.compare import difference
from harness.isolate import Failed, isolated
from harness.pte import open_executorch, open_methods

DELEGATES = ["xnnpack", "none"]


def save(path, module, *inputs, dynamic=None):
    torch.export.save(torch.export.export(module, inputs, dynamic_shapes=dynamic), path)
    return path


def convert(folder, *arguments):
    """Returns the report."""
    done = lowering("convert", *arguments, "-o", folder / "model.pte", "--report", folder / "report.json")
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "report.json").read_text())


def assert_computes(folder, module, calls, tolerance=1e-4):
    def run_all():
        run = open_executorch(folder / "model.pte")
        return [run([x.numpy() for x in inputs]) for inputs in calls]

    for inputs, outputs in zip(calls, isolated(run_all), strict=True):
        with torch.no_grad():
            wanted = torch.utils._pytree.tree_leaves(module(*inputs))
        for got, want in zip(outputs, wanted, strict=True):
            assert difference(got, want.numpy(), tolerance) is None


def small_cnn():
    stem = nn.Conv2d(3, 8, 3, 2, 1), nn.ReLU(), nn.Conv2d(8, 16, 3, padding="same", groups=8), nn.MaxPool2d(3, 2, 1)
    return nn.Sequential(*stem, nn.Conv2d(16, 32, 1), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, 5))


def encoder():
    return nn.TransformerEncoderLayer(64, 4, 512, 0, nn.GELU("tanh"), batch_first=True)


NETWORKS = {"cnn": (small_cnn, (2, 3, 16, 16)), "encoder": (encoder, (1, 6, 64))}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("delegate", DELEGATES)
def test_a_network_is_one_delegate_or_portable_kernels_alone(tmp_path, name, delegate):
    module, x = NETWORKS[name][0]().eval(), torch.randn(NETWORKS[name][1])
    report = convert(tmp_path, save(tmp_path / "a.pt2", module, x), "--delegate", delegate, "--verify")
    if delegate == "none":
        assert report["delegates"] == [] and "aten::mm.out" in report["kernels"]
    else:
        assert (report["delegates"], report["kernels"], report["operators"]["Region"]) == (["XnnpackBackend"], [], 1)
    assert_computes(tmp_path, module, [(x,)])


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("delegate", DELEGATES)
@pytest.mark.parametrize(("scheme", "tolerance"), [("int8", 0.1), ("dynamic-int8", 0.03), ("dynamic-int4", 0.2)])
def test_each_scheme_is_near_and_small(tmp_path, name, delegate, scheme, tolerance):
    module, x = NETWORKS[name][0]().eval(), torch.randn(NETWORKS[name][1])
    np.savez(tmp_path / "samples.npz", x[None].numpy())
    flags = "--delegate", delegate, "--quantize", scheme, "--calibrate", tmp_path / "samples.npz"
    report = convert(tmp_path, save(tmp_path / "a.pt2", module, x), *flags)
    assert delegate == "none" or report["kernels"] == []
    assert name == "cnn" or report["bytes"] < 0.6 * sum(weight.nbytes for weight in module.parameters())
    assert_computes(tmp_path, module, [(x,)], tolerance)


def test_a_wide_depthwise_convolution_is_split_only_for_the_delegate(tmp_path):
    module, x = nn.Conv2d(3, 3, 7, groups=3).eval(), torch.randn(1, 3, 9, 8)
    report = convert(tmp_path, save(tmp_path / "a.pt2", module, x), "--delegate", "none")
    assert report["operators"]["NhwcDepthwiseConv2d"] == 1
    assert_computes(tmp_path, module, [(x,)])


def test_integers_are_required_of_the_delegate(tmp_path):
    x = torch.randn(1, 3, 16, 16)
    np.savez(tmp_path / "samples.npz", x[None].numpy())
    archive = save(tmp_path / "a.pt2", small_cnn().eval(), x)
    flags = "--quantize", "int8", "--calibrate", tmp_path / "samples.npz", "--require-integer"
    assert convert(tmp_path, archive, *flags)["kernels"] == []
    done = lowering("convert", archive, "-o", tmp_path / "none.pte", *flags, "--delegate", "none")
    assert done.returncode == 1 and "there is no delegate" in done.stderr


def test_a_note_says_what_stayed_outside_and_why(tmp_path):
    made = case(lambda x: (x + 1).cumsum(1).tanh(), (2, 5))
    report = convert(tmp_path, save(tmp_path / "a.pt2", made.module, *made.inputs))
    assert report["operators"]["Region"] == 2
    [note] = report["notes"]
    assert note.startswith("outside XNNPACK: 1 of aten.cumsum.default, since it has no CumSum (") and ".py:" in note


def test_float64_is_summed_in_float64(tmp_path):
    net, x = Net(lambda _, x: (x.sum(0), x.sum())), torch.randn(5, 3, dtype=torch.float64)
    convert(tmp_path, save(tmp_path / "model.pt2", net, x))
    assert_computes(tmp_path, net, [(x,)], 1e-14)


def test_equals_in_a_top_k_keep_their_order(tmp_path):
    """Some rows tie within their best, and some at their last."""
    x = torch.randn(6, 300)
    x[1], x[3, 10:13], x[4, [7, 2]] = x[1].round(), 9, torch.nan
    convert(tmp_path, save(tmp_path / "model.pt2", Net(lambda _, x: x.topk(5).indices), x))
    assert_computes(tmp_path, lambda x: x.argsort(stable=True, descending=True)[:, :5], [(x,), (x * 0,)])


def test_a_size_needs_a_bound_and_keeps_it(tmp_path):
    module = encoder().eval()
    archive = save(tmp_path / "a.pt2", module, torch.randn(1, 6, 64), dynamic=[{1: Dim.DYNAMIC}])
    refused = lowering("convert", archive, "-o", tmp_path / "model.pte")
    assert refused.returncode == 1 and "--max-dim src:1=N" in refused.stderr
    convert(tmp_path, archive, "--max-dim", "src:1=9")
    assert_computes(tmp_path, module, [(torch.randn(1, length, 64),) for length in (9, 1, 4)])
    with pytest.raises(Failed, match="input"):
        assert_computes(tmp_path, module, [(torch.randn(1, 10, 64),)])


@pytest.mark.parametrize("axes", [1, 2, 3, (1, 2), (2, 3)])
def test_a_mean_of_a_column_with_two_dynamic_sizes(tmp_path, axes):
    net = Net(lambda _, x: x.mean(axes))
    dynamic = ({1: Dim("rows", max=9), 3: Dim("channels", max=9)},)
    convert(tmp_path, save(tmp_path / "a.pt2", net, torch.randn(1, 6, 1, 5), dynamic=(dynamic,)))
    assert_computes(tmp_path, net, [(torch.randn(1, 6, 1, 5),), (torch.randn(1, 8, 1, 9),)])


def test_a_bound_can_be_lowered_below_the_example_but_not_raised(tmp_path):
    module = nn.Linear(64, 64)
    archive = save(tmp_path / "a.pt2", module, torch.randn(6, 64), dynamic=[{0: Dim("rows", max=100)}])
    assert convert(tmp_path, archive)["arena_bytes"] > 10 * convert(tmp_path, archive, "--max-dim=0:0=4")["arena_bytes"]
    assert_computes(tmp_path, module, [(torch.randn(4, 64),)])
    for bound, why in [("0:0=101", "excludes 101"), ("0:1=63", "cannot be at most 63")]:
        done = lowering("convert", archive, "-o", tmp_path / "other.pte", "--max-dim", bound)
        assert done.returncode == 1 and why in done.stderr


class Cache(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(256, 256)
        self.register_buffer("rows", torch.randn(64, 256))
        self.register_buffer("last", torch.randn(256))
        self.register_buffer("before_last", torch.randn(256))

    def forward(self, x, places):
        self.rows.index_copy_(0, places, self.layer(x))
        answer = self.rows.mean(0) + self.before_last
        self.before_last.copy_(self.last)
        self.last.copy_(x[-1])
        return answer


@pytest.mark.parametrize("delegate", DELEGATES)
def test_a_cache_starts_as_exported_and_is_updated_where_it_lies(tmp_path, delegate):
    module, calls = Cache(), [(torch.randn(20, 256), torch.randperm(64)[:20]) for _ in range(3)]
    report = convert(tmp_path, save(tmp_path / "a.pt2", module, *calls[0]), "--delegate", delegate)
    assert report["arena_bytes"] < 2 * module.rows.nbytes
    assert_computes(tmp_path, module, calls)


@pytest.mark.parametrize("delegate", DELEGATES)
def test_methods_share_their_weights_and_hand_their_state_on(tmp_path, delegate):
    module = Cache()
    many, one = (torch.randn(20, 256), torch.randperm(64)[:20]), (torch.randn(1, 256), torch.tensor([7]))
    archives = save(tmp_path / "prefill.pt2", module, *many), save(tmp_path / "decode.pt2", module, *one)
    report = convert(tmp_path, *archives, "--delegate", delegate)
    assert report["bytes"] < 1.5 * module.layer.weight.nbytes
    calls = [(0, many), (1, one), (1, one), (0, many)]

    def run_all():
        methods = open_methods(tmp_path / "model.pte", "prefill", "decode")
        state, answers = [buffer.numpy() for buffer in module.buffers()], []
        for method, inputs in calls:
            answer, *state = methods[method]([x.numpy() for x in inputs] + state)
            answers.append(answer)
        return answers

    for got, (_, inputs) in zip(isolated(run_all), calls, strict=True):
        assert difference(got, module(*inputs).detach().numpy(), 1e-4) is None


def test_constants_that_are_not_packed_outlive_the_weight_cache(tmp_path):
    def forward(m, x):
        scaled = F.gelu(x * m.gain + 0.5, approximate="tanh")
        return m.mixing @ torch.cat([scaled, m.row]), m.layer(x) + x.sum(0), x[:1].expand(3, 6) - m.gain

    parts = {"gain": torch.randn(6), "row": torch.randn(1, 6), "mixing": torch.randn(2, 4, 5), "layer": nn.Linear(6, 6)}
    module, x = Net(forward, **parts), torch.randn(4, 6)
    assert convert(tmp_path, save(tmp_path / "a.pt2", module, x))["delegates"] == ["XnnpackBackend"]
    assert_computes(tmp_path, module, [(x,)])


@pytest.mark.parametrize("length", [8, 9, 10, 25])
def test_a_long_chain_of_quantized_functions_loads(tmp_path, length):
    functions = [[nn.Tanh(), nn.LeakyReLU(0.9), nn.Hardswish(), Net(lambda _, x: x + x)][i % 4] for i in range(length)]
    module, x = nn.Sequential(nn.Linear(8, 8), *functions), torch.randn(16, 8) * 3
    np.savez(tmp_path / "samples.npz", x[None].numpy())
    flags = "--quantize", "int8", "--calibrate", tmp_path / "samples.npz", "--require-integer"
    assert convert(tmp_path, save(tmp_path / "a.pt2", module, x), *flags)["operators"]["Region"] == 1
    assert_computes(tmp_path, module, [(x,)], 0.1)


@pytest.mark.parametrize("delegate", DELEGATES)
@pytest.mark.parametrize("dynamic", [None, [{2: Dim("height", min=4, max=9)}]], ids=["fixed", "dynamic"])
@pytest.mark.parametrize("first", [lambda: nn.Conv2d(3, 4, 3), nn.Flatten], ids=["convolution", "view"])
def test_an_input_that_was_exported_channels_last_is_read_so(tmp_path, first, dynamic, delegate):
    module = nn.Sequential(first(), nn.Tanh())
    photos = [torch.randn(2, height, 5, 3).permute(0, 3, 1, 2) for height in ((6, 4) if dynamic else (6,))]
    report = convert(tmp_path, save(tmp_path / "a.pt2", module, photos[0], dynamic=dynamic), "--delegate", delegate)
    assert report["entries"][0]["inputs"][0]["lies_channels_last"]
    assert_computes(tmp_path, module, [(photo,) for photo in photos])


def test_two_files_in_one_process_keep_their_own_weights(tmp_path):
    """The runtime may cache packed weights by their keys."""
    modules, x = [nn.Linear(8, 8), nn.Linear(8, 8)], torch.randn(2, 8)
    for index, module in enumerate(modules):
        (tmp_path / str(index)).mkdir()
        convert(tmp_path / str(index), save(tmp_path / "a.pt2", module, x))

    def run_both():
        runs = [open_executorch(tmp_path / name / "model.pte") for name in "01"]
        return [run([x.numpy()])[0] for run in runs]

    for got, module in zip(isolated(run_both), modules, strict=True):
        assert difference(got, module(x).detach().numpy(), 1e-5) is None


def with_ties():
    x = torch.randint(0, 3, (2, 300)).float()
    x[0, ::7] = torch.nan
    return x


SPELLED = {
    "stable_sort": lambda: case(lambda x: x.sort(dim=1, descending=True, stable=True)[1], with_ties()),
    "padded_average": lambda: case(lambda x: F.avg_pool2d(x, 3, 2, 1, True, False), (1, 2, 8, 7)),
    "broadcast_product": lambda: case(lambda x, y: x.mT @ y, (2, 1, 4, 3), (5, 4, 2)),
    "computed_weight": lambda: case(lambda x, w: F.linear(x, w, torch.ones(4)).relu(), (2, 3, 5), (4, 5)),
    "long_concatenation": lambda: case(lambda x: torch.cat([x * i for i in range(2, 29)], 1), (2, 3)),
    "broadcast_by_ones": lambda: case(lambda x: x.tanh().expand(3, 4, 5).contiguous().cumsum(0), (1, 4, 1)),
    "inner_means": lambda: case(lambda x: (x.mean(1), x.mean((0, 2)), x.mean((2, 3), True)), (2, 3, 4, 5)),
}


@pytest.mark.parametrize("name", SPELLED)
@pytest.mark.parametrize("delegate", DELEGATES)
def test_an_op_that_is_spelled_in_several_kernels(tmp_path, name, delegate):
    made = SPELLED[name]()
    convert(tmp_path, save(tmp_path / "a.pt2", made.module, *made.inputs), "--delegate", delegate)
    assert_computes(tmp_path, made.module, [made.inputs])
