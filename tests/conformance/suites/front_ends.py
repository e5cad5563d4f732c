"""What the code around a network's layers does: checks, sizes kept in buffers, autocast, and other libraries' ops."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.ao import quantization
from torch.export import Dim

from cases import Case, Net, Suite, case


def with_tensor_checks(x):
    torch._check_tensor_all(x.abs() < 100)
    return x.sin(), torch._is_any_true(x > 1)


def with_numbers_in_buffers(m, x):
    margin = (m.kernel * 2 - 1).item()
    return F.leaky_relu(F.pad(x, (margin, 0), "replicate"), m.slope.item()) + torch.full((1,), m.slope[0])


def in_mixed_precision(m, x):
    with torch.autocast("cpu", torch.bfloat16):
        low = m.first(x).relu()
        with torch.autocast("cpu", enabled=False):
            exact = m.second(low.float())
        return (low @ exact.T).float(), F.mse_loss(low, exact), exact


def with_cache(m, query, keys, position):
    start = position.item()
    torch._check(start >= 0)
    torch._check(start <= 6)
    torch.ops.llama.update_cache(keys, m.cache, start)
    attend = torch.ops.llama.custom_sdpa
    return [
        attend(query, m.cache, m.cache * 2, start, None, 0.0, True),
        attend(query, m.cache, m.cache, start, None, 0.0, False, 0.3),
        attend(query, m.cache, m.cache, start, m.mask, 0.0, False),
    ]


def executorch_attention():
    import executorch.extension.llm.custom_ops.custom_ops  # noqa: F401

    def call(start):
        return torch.randn(1, 2, 4, 8), torch.randn(1, 2, 2, 8), torch.tensor(start)

    net = Net(with_cache, cache=torch.randn(1, 8, 2, 8), mask=torch.randn(2, 8))
    return case(net, *call(0), later_inputs=[call(2), call(6)], state=["cache"], reads_data=True)


def trained_with_rounding():
    net = quantization.QuantWrapper(nn.Sequential(nn.Conv2d(2, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(16, 3)))
    net.qconfig = quantization.get_default_qat_qconfig("qnnpack")
    x = torch.randn(5, 2, 4, 4)
    quantization.prepare_qat(net.train(), inplace=True)(x)
    return Case(net.apply(quantization.disable_observer).eval(), (x,), tolerance=0.02)


def at_any_length(function, *shapes):
    later = [(torch.randn(shape),) for shape in shapes[1:]]
    return case(function, shapes[0], dynamic={0: {len(shapes[0]) - 1: Dim.DYNAMIC}}, later_inputs=later, skip=("tosa",))


def overlapped(frames, **window):
    return F.fold(frames, (1, (frames.shape[-1] - 1) * 3 + 8), (1, 7), stride=(1, 3), **window)


def by_kind_of_token(x):
    is_special = x[:, 0] > 9
    return x.masked_scatter(is_special[:, None], x[is_special] * 2)


def elus(x):
    return F.elu(x), F.elu(x, 0.3), F.selu(x), F.celu(x, 2.0), F.celu(x, -2.0), F.elu(x.tanh() / 1e4) * 1e4


SUITE: Suite = {
    "tensor_checks": lambda: case(with_tensor_checks, (3, 4), reads_data=True),
    "numbers_in_buffers": lambda: case(
        Net(with_numbers_in_buffers, kernel=torch.tensor(2), slope=torch.tensor([0.25])), (1, 2, 5), reads_data=True
    ),
    "fill_from_an_input": lambda: case(lambda x: x.new_full((2,), x[0].item()), (2,), reads_data=True),
    "promoted_dtype": lambda: case(lambda x, y: y.to(torch.promote_types(x.dtype, y.dtype)) + x, (3,), torch.arange(3)),
    "autocast": lambda: case(
        Net(in_mixed_precision, first=nn.Linear(6, 5), second=nn.Linear(5, 5)), (4, 6), tolerance=2e-2
    ),
    "sparse_rows": lambda: case(
        lambda at, rows: torch.sparse_coo_tensor(at, rows, (2, 3, 4)).to_dense(),
        torch.tensor([[1, 0, 1], [2, 0, 2]]),
        (3, 4),
        reads_data=True,
    ),
    "executorch_attention": executorch_attention,
    "trained_with_rounding": trained_with_rounding,
    "fold_at_any_length": lambda: at_any_length(overlapped, (1, 14, 5), (1, 14, 9), (1, 14, 2)),
    "fold_with_gaps": lambda: case(lambda x: F.fold(x, (9, 11), (2, 3), (3, 1), (1, 2), (2, 4)), (2, 12, 16)),
    "strides_at_any_length": lambda: at_any_length(
        lambda x: x.as_strided((x.shape[1] - 2, 2, 2), (1, x.shape[1], 1), 1) * 2, (2, 7), (2, 12)
    ),
    "no_token_of_a_kind": lambda: case(
        by_kind_of_token, (5, 3), later_inputs=[(torch.randn(5, 3) + 9,)], reads_data=True, skip=("tosa",)
    ),
    "elus": lambda: case(elus, (4, 30)),
}
