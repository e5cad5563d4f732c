"""Turns PyTorch's objects into the files that the command reads."""

import collections
import copy
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ._command import UsageError, explained
from ._custom_ops import with_custom_ops_inlined

if TYPE_CHECKING:
    from torch.export import ExportedProgram

Inputs: TypeAlias = Any  # a tuple of arguments, a mapping of keywords, or one tensor


def is_instance(value: object, path: str) -> bool:
    """Whoever holds a PyTorch object has imported PyTorch."""
    module, _, name = path.rpartition(".")
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def split_inputs(inputs: Inputs, keywords: Mapping[str, Any] | None = None) -> tuple[tuple[Any, ...], dict[str, Any]]:
    if isinstance(inputs, Mapping):
        return (), {**inputs, **(keywords or {})}
    if inputs is None:
        inputs = ()
    return tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,), dict(keywords or {})


def as_array(x: Any) -> Any:
    import numpy as np

    if not is_instance(x, "torch.Tensor"):
        return np.asarray(x)
    import torch

    x = x.detach().cpu().resolve_conj()
    x = torch.view_as_real(x) if x.is_complex() else x
    return (x.float() if x.dtype == torch.bfloat16 else x).numpy().copy()


def arrays_in(value: Any) -> list[Any]:
    """In the order in which an export flattens them."""
    if "torch" in sys.modules:
        leaves = sys.modules["torch"].utils._pytree.tree_leaves(value)
    else:
        leaves = value if isinstance(value, tuple | list) else [value]
    return [as_array(leaf) for leaf in leaves if hasattr(leaf, "shape")]


@contextmanager
def without_a_trace(module: Any, call: Any) -> Iterator[Any]:
    """Gives a copy of a call's inputs, and afterwards restores the module's buffers."""
    import torch

    buffers = [(buffer, buffer.clone()) for buffer in module.buffers()]
    with torch.no_grad():
        try:
            yield copy.deepcopy(call)
        finally:
            for buffer, before in buffers:
                buffer.copy_(before)


def without_named_tuples(tree: Any) -> Any:
    """With a dictionary for each. PyTorch cannot save most of those, and their fields are to name the outputs."""
    if tree.is_leaf():
        return tree
    children = [without_named_tuples(child) for child in tree.children()]
    kind = tree.context if tree.type is collections.namedtuple else tree.type
    if issubclass(kind, tuple) and hasattr(kind, "__match_args__"):
        return type(tree)(dict, list(kind.__match_args__), children)
    return type(tree)(tree.type, tree.context, children)


def save_program(program: "ExportedProgram", path: Path) -> None:
    import torch

    program = copy.copy(with_custom_ops_inlined(program))
    program._module_call_graph = [copy.copy(entry) for entry in program.module_call_graph]
    whole = program.module_call_graph[0]
    whole.signature = signature = copy.copy(whole.signature)
    if signature is not None:
        signature.out_spec = without_named_tuples(signature.out_spec)
    try:
        torch.export.save(program, path)
    except Exception:
        with explained("PyTorch cannot save this program"):
            torch.export.save(program.run_decompositions(), path)


def save_samples(samples: Iterable[Inputs], program: "ExportedProgram | None", path: Path) -> None:
    import numpy as np

    rows = [named_arrays(sample, program) for sample in samples]
    if not rows or any(row.keys() != rows[0].keys() for row in rows):
        raise UsageError("calibrate needs at least one sample, and each must have the same inputs")
    examples = arrays_in(program.example_inputs) if program is not None and program.example_inputs else []
    columns = {}
    for number, name in enumerate(rows[0]):
        column = [row[name] for row in rows]
        are_batches = number < len(examples) and all(x.ndim == examples[number].ndim > 0 for x in column)
        is_rebatched = (
            are_batches and any(len(x) != len(examples[number]) for x in column) and has_fixed_batch(program, number)
        )
        with explained(f"the samples of input {number} differ in shape", UsageError):
            columns[name] = np.concatenate(column) if is_rebatched else np.stack(column)
    np.savez(path, **columns)


def has_fixed_batch(program: Any, number: int) -> bool:
    names = program.graph_signature.user_inputs
    values = [node.meta["val"] for node in program.graph.nodes if node.op == "placeholder" and node.name in names]
    return isinstance([each for each in values if hasattr(each, "shape")][number].shape[0], int)


def named_arrays(sample: Inputs, program: "ExportedProgram | None") -> dict[str, Any]:
    """Keywords keep their names, and the command matches those. NumPy's own names stand for an order."""
    arguments, keywords = split_inputs(sample)
    if not keywords:
        return {f"arr_{number}": array for number, array in enumerate(arrays_in(arguments))}
    arrays = {name: as_array(value) for name, value in keywords.items() if hasattr(value, "shape")}
    order = list(program.graph_signature.user_inputs) if program is not None else []
    return dict(sorted(arrays.items(), key=lambda item: order.index(item[0]) if item[0] in order else len(order)))
