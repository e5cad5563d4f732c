"""Replaces each torch.library.custom_op by its body, of which an archive has only the name."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch.export import ExportedProgram


def with_custom_ops_inlined(program: "ExportedProgram") -> "ExportedProgram":
    """If PyTorch cannot trace a body, the program stays as it is, and the command names the operator."""
    import torch
    from torch._library.custom_ops import OPDEFS

    graphs = [each.graph for each in program.graph_module.modules() if isinstance(each, torch.fx.GraphModule)]
    called = {node.target for graph in graphs for node in graph.nodes if isinstance(node.target, torch._ops.OpOverload)}
    if not any(op.name() in OPDEFS for op in called):
        return program
    # One body may call another. Where an operator has several kernels, its first need not be the CPU's.
    bodies = {
        each._opoverload: each._init_fn for each in OPDEFS.values() if set(each._backend_fns) in ({None}, {"cpu"})
    }
    try:
        return program.run_decompositions(bodies)
    except (RuntimeError, TypeError):
        return program
