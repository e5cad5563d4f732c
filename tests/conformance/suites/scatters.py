"""Writes at indices, in sizes at which no target compares each write with each place."""

from functools import partial

import torch
import torch.nn.functional as F
from torch.export import Dim

from cases import Suite, case

WRITES, PLACES = 2500, 1800
torch.set_num_threads(1)  # on several, the writes to one place race, and the last does not always win


def places(*shape, below=PLACES):
    """Some are written to often, and some never."""
    return (torch.rand(shape) ** 3 * below).long()


def near_one(*shape):
    return 1 + torch.randn(shape) / 50


def by_slices(reduce, include_self=True):
    def function(x, index, source):
        return x.index_reduce(1, index, source, reduce, include_self=include_self)

    return case(function, (2, PLACES, 2), places(WRITES), near_one(2, WRITES, 2))


def by_elements(reduce):
    def function(x, index, source):
        return x.scatter_reduce(0, index, source, reduce)

    return case(function, (700, 4), places(800, 3, below=700), near_one(900, 4))


def assigned(x, index, source):
    x = x.clone()
    x[:, index] = source
    return x


def in_dtype(dtype):
    x, source = (torch.randn(2, length).mul(40).to(dtype) for length in (PLACES, WRITES))
    return case(assigned, x, places(WRITES) - 900, source)


def by_repeated_index(x, index, source):
    return x.scatter_add(1, index[..., None].expand_as(source), source)


def graph_of_any_size(function):
    def graph(nodes, edges):
        return torch.randn(nodes, 3), places(edges, below=nodes), torch.randn(edges, 3)

    edges = Dim("edges", max=4000)
    sizes = {0: {0: Dim("nodes", max=4000)}, 1: {0: edges}, 2: {0: edges}}
    return case(function, *graph(9, 20), dynamic=sizes, later_inputs=[graph(900, 3000), graph(1, 1)], skip=("tosa",))


def by_experts(x, gates):
    [chosen] = (gates > 0).nonzero(as_tuple=True)
    return torch.zeros_like(x).index_add(0, chosen // 2, x[chosen]), x[:, 0].scatter_add(0, chosen // 3, gates[chosen])


def with_selection():
    later = [(torch.randn(300, 4), -torch.ones(300))]
    return case(by_experts, (300, 4), (300,), later_inputs=later, reads_data=True, skip=("tosa",))


def unpooled(x, stride):
    return F.max_unpool2d(*F.max_pool2d(x, 3, stride, return_indices=True), 3, stride)


def with_ties(*shape):
    return torch.randn(shape).mul(3).round()


SUITE: Suite = {
    "index_add": lambda: case(lambda x, i, y: x.index_add(1, i, y), (2, PLACES, 2), places(WRITES), (2, WRITES, 2)),
    "index_add_to_zeros": lambda: case(lambda i, y: torch.zeros(PLACES).index_add(0, i, y), places(WRITES), (WRITES,)),
    **{f"slices_{reduce}": partial(by_slices, reduce) for reduce in ("prod", "amax", "amin", "mean")},
    "slices_without_self": partial(by_slices, "amax", False),
    **{f"elements_{reduce}": partial(by_elements, reduce) for reduce in ("sum", "prod", "amin")},
    **{f"last_write_{name}": partial(in_dtype, getattr(torch, name)) for name in ("float32", "int32", "bool")},
    "infinities_stay_in_place": lambda: case(
        assigned, torch.randn(1, PLACES).relu().log(), places(WRITES), torch.randn(1, WRITES).relu().log()
    ),
    "onto_zeros": lambda: case(lambda i, y: assigned(torch.zeros(2, PLACES), i, y), places(WRITES), (2, WRITES)),
    "repeated_index": lambda: case(by_repeated_index, (2, 300, 8), places(2, 200, below=300), (2, 200, 8)),
    "top_mask": lambda: case(lambda x: x.scatter(-1, x.topk(30).indices, 9.0), (40, 100)),
    "unpool": lambda: case(partial(unpooled, stride=3), (1, 2, 60, 63)),
    "unpool_of_overlaps": lambda: case(partial(unpooled, stride=2), (1, 2, 45, 45)),
    "index_fill": lambda: case(lambda x, i: x.index_fill(0, i, 7), (PLACES, 2), places(WRITES)),
    "histograms": lambda: case(lambda x: (x.histc(300, -2, 2), torch.histogram(x, 300, range=(-2, 2)).hist), (20000,)),
    "sum_at_any_size": lambda: graph_of_any_size(lambda x, i, y: x.index_add(0, i, y)),
    "maximum_at_any_size": lambda: graph_of_any_size(lambda x, i, y: x.index_reduce(0, i, y, "amax")),
    "last_write_at_any_size": lambda: graph_of_any_size(lambda x, i, y: x.index_put([i], y)),
    "sum_of_a_selection": with_selection,
    "few_of_many": lambda: case(lambda x: tuple(x.topk(5)), (3, 400)),
    "few_of_many_with_ties": lambda: case(
        lambda x: x.argsort(stable=True)[:, :3] + x.kthvalue(9).values[:, None], with_ties(3, 400)
    ),
}
