"""A case is a PyTorch module with inputs. On disk it is model.pt2, data.npz and case.json."""

import copy
import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from harness.compare import difference
from harness.recording import numbered

Inputs = tuple[Any, ...]


@dataclass
class Case:
    module: torch.nn.Module
    inputs: Inputs
    later_inputs: list[Inputs] = field(default_factory=list)  # further calls of the same file
    dynamic: dict[int, dict[int, Any]] = field(default_factory=dict)  # input -> axis -> Dim
    state: list[str] = field(default_factory=list)  # buffers that forward updates, in signature order
    tolerance: float = 2e-5  # a fraction of the largest expected magnitude in each output
    integer: bool = False  # float arithmetic is allowed only to quantize inputs and dequantize outputs
    skip: tuple[str, ...] = ()  # formats that cannot express the case
    flags: tuple[str, ...] = ()  # further options for the converter
    calibration: list[Inputs] = field(default_factory=list)  # samples for --calibrate
    reads_data: bool = False  # a size or an index comes from the data, so a result may be empty


Suite = dict[str, Callable[[], Case]]


class Net(torch.nn.Module):
    """A module made of one function and its named parts: Net(lambda m, x: m.conv(x), conv=...)."""

    def __init__(self, function: Callable[..., Any], **parts: Any) -> None:
        super().__init__()
        self.function = function
        for name, part in parts.items():
            if isinstance(part, torch.Tensor):
                self.register_buffer(name, part)
            else:
                setattr(self, name, part)

    def forward(self, *x: Any) -> Any:
        return self.function(self, *x)


def case(model: Any, *inputs: Any, **options: Any) -> Case:
    """`model` is a module or a plain function; an input given as a tuple is a random tensor of that shape."""
    module = model if isinstance(model, torch.nn.Module) else Net(lambda _, *x: model(*x))
    return Case(unsettle(module), tuple(torch.randn(x) if isinstance(x, tuple) else x for x in inputs), **options)


def unsettle(module: torch.nn.Module) -> torch.nn.Module:
    """Moves norms off their neutral defaults, which would hide a dropped scale or offset."""
    with torch.no_grad():
        for layer in module.modules():
            if "Norm" in type(layer).__name__:
                for name in ("weight", "bias", "running_mean", "running_var"):
                    if isinstance(tensor := getattr(layer, name, None), torch.Tensor):
                        tensor.uniform_(0.5, 1.5)
    return module.eval()


def arrays(tree: Any) -> list[np.ndarray]:
    tensors = [leaf.detach() for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]
    tensors = [torch.view_as_real(t.resolve_conj()) if t.is_complex() else t.resolve_neg() for t in tensors]
    return [np.array((t.float() if t.dtype == torch.bfloat16 else t).numpy(), order="C") for t in tensors]


def results(module: Callable[..., Any], inputs: Inputs) -> list[np.ndarray]:
    """What a call returns, followed by the inputs that it wrote to."""
    copies = tree_map_only(torch.Tensor, torch.clone, inputs)
    tensors = [(leaf, leaf._version) for leaf in tree_leaves(copies) if isinstance(leaf, torch.Tensor)]
    with torch.no_grad():
        returned = module(*copies)
    return arrays([returned, [tensor for tensor, version in tensors if tensor._version != version]])


def record(made: Case) -> dict[str, np.ndarray]:
    """The initial state, and PyTorch's inputs and outputs for every call, named as harness.recording reads them."""
    data = {f"state_{i}": arrays(made.module.get_buffer(buffer))[0] for i, buffer in enumerate(made.state)}
    reference = copy.deepcopy(made.module) if made.state else made.module
    buffers = [buffer.clone() for buffer in made.module.buffers()]
    for call, inputs in enumerate([made.inputs, *made.later_inputs]):
        data |= {f"call{call}_in_{i}": x for i, x in enumerate(arrays(inputs))}
        data |= {f"call{call}_out_{i}": y for i, y in enumerate(results(reference, inputs))}
    if not all(map(torch.equal, buffers, made.module.buffers())):
        raise ValueError("it updates a buffer that is not listed as state")
    if "call0_out_0" not in data or (not made.reads_data and any(y.size == 0 for y in data.values())):
        raise ValueError("no output, or an empty tensor")
    return data


def export(made: Case, core: bool) -> torch.export.ExportedProgram:
    shapes = torch.export.ShapesCollection()
    for index, axes in made.dynamic.items():
        shapes[made.inputs[index]] = axes
    program = torch.export.export(made.module, made.inputs, dynamic_shapes=shapes if made.dynamic else None)
    return program.run_decompositions() if core else program


def require_faithful(program: torch.export.ExportedProgram, made: Case, data: dict[str, np.ndarray]) -> None:
    """A case that PyTorch itself exports wrongly, or without sizes, says nothing about a converter."""
    if not made.reads_data and any(str(symbol).startswith("u") for symbol in program.range_constraints):  # unbacked
        raise ValueError("a shape depends on the data")
    if not made.state:
        replayed = results(program.module(), [made.inputs, *made.later_inputs][-1])
        wanted = numbered(data, f"call{len(made.later_inputs)}_out")
        if any(difference(got, want, made.tolerance) for got, want in zip(replayed, wanted, strict=True)):
            raise ValueError("PyTorch's own export changes the result")


def seeded(name: str, make: Callable[[], Case]) -> Case:
    torch.compiler.reset()  # else the shapes of earlier cases make this one's control flow dynamic
    torch.manual_seed(zlib.crc32(name.encode()))
    return make()


def write(made: Case, folder: Path, core: bool) -> None:
    data = record(made)
    program = export(made, core)
    require_faithful(program, made, data)

    folder.mkdir(parents=True, exist_ok=True)
    torch.export.save(program, folder / "model.pt2")
    np.savez(folder / "data.npz", **data)
    if made.calibration:
        np.savez(folder / "calibration.npz", *map(np.stack, zip(*map(arrays, made.calibration), strict=True)))
    facts = {key: getattr(made, key) for key in ("tolerance", "integer", "skip", "flags")}
    (folder / "case.json").write_text(json.dumps(facts))
