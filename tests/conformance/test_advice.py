"""Doing what a refusal advises gives a file with the right values."""

import pytest
import torch
import torch.nn.functional as F
from torch.ao import quantization

from cases import Net, arrays, case, results
from harness.command import lowering
from harness.compare import difference
from harness.isolate import isolated
from harness.tflite import open_tflite

aten = torch.ops.aten
labels = torch.tensor([0, 2, 1])

FUNCTIONS = {
    "chain_matmul": lambda x: aten.chain_matmul([x, x, x]),
    "multi_dot": lambda x: torch.linalg.multi_dot([x, x, x]),
    "matrix_power": lambda x: (torch.linalg.matrix_power(x, 3), aten.matrix_power(x, 2)),
    "vander": lambda x: (torch.vander(x[0]), torch.linalg.vander(x[0])),
    "norm_except_dim": lambda x: torch.norm_except_dim(x, 2, 0),
    "pad_sequence": lambda x: torch.nn.utils.rnn.pad_sequence([x, x[:2]]),
    "flatten_dense_tensors": lambda x: aten.unflatten_dense_tensors(aten.flatten_dense_tensors([x, x]), [x, x]),
    "log_sigmoid_forward": lambda x: aten.log_sigmoid_forward(x)[0],
    "nll_loss_forward": lambda x: aten.nll_loss_forward(x, labels, None, 1, -100)[0],
    "log_ndtr": torch.special.log_ndtr,
    "vmap_of_a_pad": torch.vmap(lambda row: F.pad(row, (1, 1))),
    "write_through_pairs": lambda x: (z := torch.complex(x, x), torch.view_as_real(z).mul_(2))[0].abs(),
    "lgamma": torch.lgamma,
    "digamma": torch.special.digamma,
    "matrix_exp": torch.linalg.matrix_exp,
    "lu_factor": lambda x: torch.linalg.lu_factor(x)[0],
    "linalg_tensorinv": lambda x: torch.linalg.tensorinv(x, 1),
    "linalg_tensorsolve": lambda x: torch.linalg.tensorsolve(x, x[0]),
    "linalg_cond": torch.linalg.cond,
    "matrix_rank": torch.linalg.matrix_rank,
    "pinverse": torch.pinverse,
    "eigvals": lambda x: torch.linalg.eigvals(x).abs(),
    "nuclear_norm": lambda x: aten.nuclear_norm(x),
    "resize_as": lambda x: aten.resize_as(x, x.flatten()),
    "draws_by_row": torch.vmap(lambda row: row + torch.rand(()), randomness="different"),
}


def convert(program, folder):
    torch.export.save(program, folder / "model.pt2")
    return lowering("convert", folder / "model.pt2", "-o", folder / "model.tflite")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_decomposing_helps_where_it_is_advised_and_is_advised_where_it_helps(tmp_path, name):
    made = case(FUNCTIONS[name], (3, 3))
    program = torch.export.export(made.module, made.inputs)
    first, second = convert(program, tmp_path), convert(program.run_decompositions(), tmp_path)
    assert first.returncode == 1
    assert ("run_decompositions()" in first.stderr) == (second.returncode == 0), first.stderr + second.stderr


def as_complex(x):
    return torch.complex(x, x.T)


def sparse(x):
    return torch.sparse_coo_tensor(labels[None], x, (4, 3))


def set_where_positive(x):
    y = x.clone()
    y[x[:, 0] > 0, labels[:1]] = 5
    return y


def observed(*changes):
    torch.manual_seed(0)
    net = quantization.QuantWrapper(torch.nn.Linear(3, 2))
    net.qconfig = quantization.get_default_qat_qconfig("qnnpack")
    quantization.prepare_qat(net.train(), inplace=True)
    for change in changes:
        change(net)
    return net.eval()


def run_once(net):
    net(torch.randn(50, 3) * 2)


def stop_observing(net):
    net.apply(quantization.disable_observer)


# The words of the advice, a program that gets it, and that program as the advice has it.
REWRITES = {
    "on .real and .imag": (
        lambda x: torch.sinh(as_complex(x)).real,
        lambda x: as_complex(x).real.sinh() * as_complex(x).imag.cos(),
    ),
    "call to_dense() on it": (lambda x: (sparse(x) * 2).to_dense(), lambda x: sparse(x).to_dense() * 2),
    "use torch.where": (
        set_where_positive,
        lambda x: torch.where((x[:, :1] > 0) & (torch.arange(3) == labels[0]), 5, x),
    ),
    "use torch.histc": (
        lambda x: (x > 0).sum(1).bincount(minlength=4),
        lambda x: (x > 0).sum(1).float().histc(4, 0, 4),
    ),
    "write it with solve": (
        lambda x: torch.linalg.pinv(x + 4 * torch.eye(3)),
        lambda x: torch.linalg.solve(x + 4 * torch.eye(3), torch.eye(3)),
    ),
    "make it a tensor": (lambda x: F.leaky_relu(x, x[0, 0].item()), lambda x: F.prelu(x, x[0, :1])),
    "apply disable_observer": (observed(run_once), observed(run_once, stop_observing)),
    "call the model once": (observed(stop_observing), observed(run_once, stop_observing)),
}


@pytest.mark.parametrize("advice", REWRITES)
def test_a_program_that_follows_the_advice_converts_to_the_same_values(tmp_path, advice):
    torch.manual_seed(0)
    inputs = (torch.randn(3, 3),)
    before, after = (
        each if isinstance(each, torch.nn.Module) else Net(lambda _, x, each=each: each(x)) for each in REWRITES[advice]
    )
    assert advice in convert(torch.export.export(before, inputs), tmp_path).stderr
    done = convert(torch.export.export(after, inputs), tmp_path)
    assert done.returncode == 0, done.stderr
    [got] = isolated(lambda: open_tflite(tmp_path / "model.tflite")(arrays(inputs)))
    [wanted] = results(before if isinstance(before, Net) else after, inputs)
    if isinstance(before, Net):
        assert difference(got, wanted.astype(got.dtype), 1e-5) is None
    else:  # an integer kernel rounds its bias too, so it may land on the neighbouring step
        assert abs(got - wanted).max() < 1.5 * after.module.activation_post_process.scale.item()
