"""A refusal advises run_decompositions() if, and only if, that makes the program convert."""

import pytest
import torch
import torch.nn.functional as F

from cases import case
from harness.command import lowering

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
    "slogdet": lambda x: torch.linalg.slogdet(x)[0],
}


def convert(program, folder):
    torch.export.save(program, folder / "model.pt2")
    return lowering("convert", folder / "model.pt2", "-o", folder / "model.tflite")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_advice_helps_where_it_is_given_and_is_given_where_it_helps(tmp_path, name):
    made = case(FUNCTIONS[name], (3, 3))
    program = torch.export.export(made.module, made.inputs)
    first, second = convert(program, tmp_path), convert(program.run_decompositions(), tmp_path)
    assert first.returncode == 1
    assert ("run_decompositions()" in first.stderr) == (second.returncode == 0), first.stderr + second.stderr
