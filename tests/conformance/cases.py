"""How the suites describe a program and its calls, and how those are exported and recorded."""

import copy
import dataclasses
import json
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

from harness.compare import difference
from harness.recording import numbered

Inputs = tuple[Any, ...]
NORM_TENSORS = ("weight", "bias", "running_mean", "running_var")


def empty(kind: type) -> Any:
    return dataclasses.field(default_factory=kind)


@dataclasses.dataclass
class Case:
    """One file is made from `module` and `inputs`, and is then called with those and with each of `later_inputs`."""

    module: nn.Module
    inputs: Inputs
    later_inputs: list[Inputs] = empty(list)
    dynamic: dict[int, dict[int, Any]] = empty(dict)  # a Dim, by the input's place and the axis
    state: list[str] = empty(list)  # the names of the buffers that a call changes, as the file orders them
    tolerance: float = 2e-5  # see harness.compare
    integer: bool = False  # whether the file must compute in integers between its ends
    skip: tuple[str, ...] = ()  # the targets or formats that it is not tried on
    flags: tuple[str, ...] = ()  # for `lowering convert`
    calibration: list[Inputs] = empty(list)
    reads_data: bool = False  # whether the values decide a size, which may then be 0

    def all_calls(self) -> list[Inputs]:
        return [self.inputs, *self.later_inputs]


Suite = dict[str, Callable[[], Case]]


class Net(nn.Module):
    """Spares a test a class: `function` gets the module, which holds the keywords, and then the inputs."""

    def __init__(self, function: Callable[..., Any], **members: Any) -> None:
        super().__init__()
        self.compute = function
        for key, member in members.items():
            keep = self.register_buffer if torch.is_tensor(member) else self.__setattr__
            keep(key, member)

    def forward(self, *x: Any) -> Any:
        return self.compute(self, *x)


def unsettle(module: nn.Module) -> nn.Module:
    """A fresh norm multiplies by 1 and adds 0, so a file that left it out would pass. This draws other values."""
    norms = [each for each in module.modules() if "Norm" in each.__class__.__name__]
    for values in (getattr(norm, key, None) for norm in norms for key in NORM_TENSORS):
        if torch.is_tensor(values):
            nn.init.uniform_(values, 0.5, 1.5)
    return module.eval()


def case(program: Any, *inputs: Any, **options: Any) -> Case:
    """Takes a function in place of a module too, and a shape in place of a tensor of normal floats."""
    module = unsettle(program if isinstance(program, nn.Module) else Net(lambda _, *x: program(*x)))
    drawn = [torch.randn(each) if isinstance(each, tuple) else each for each in inputs]
    return Case(module, tuple(drawn), **options)


def tensors_in(tree: Any) -> list[Tensor]:
    return list(filter(torch.is_tensor, pytree.tree_leaves(tree)))


def as_array(tensor: Tensor) -> np.ndarray:
    """A copy, in the form that a file has: complex numbers are pairs, and bfloat16 is float32."""
    plain = tensor.detach().resolve_conj().resolve_neg()
    if plain.is_complex():
        plain = torch.view_as_real(plain)
    if plain.dtype == torch.bfloat16:
        plain = plain.float()
    return plain.numpy().copy(order="C")


def arrays(tree: Any) -> list[np.ndarray]:
    return list(map(as_array, tensors_in(tree)))


@torch.no_grad()
def call(module: Callable[..., Any], inputs: Inputs) -> Any:
    return module(*inputs)


def results(module: Callable[..., Any], inputs: Inputs) -> list[np.ndarray]:
    """The outputs that a file has: those of the call, and then each input that the call changes in place."""
    own_inputs = pytree.tree_map_only(Tensor, Tensor.clone, inputs)
    watched = tensors_in(own_inputs)
    versions = [each._version for each in watched]
    outputs = arrays(call(module, own_inputs))
    return outputs + [as_array(each) for each, old in zip(watched, versions, strict=True) if each._version != old]


def record(made: Case) -> dict[str, np.ndarray]:
    """Makes the calls in PyTorch. The keys are those of harness.recording."""
    before = copy.deepcopy(list(made.module.buffers()))
    running = copy.deepcopy(made.module) if made.state else made.module
    lists = {"state": arrays([made.module.get_buffer(name) for name in made.state])}
    for number, inputs in enumerate(made.all_calls()):
        lists[f"call{number}_in"], lists[f"call{number}_out"] = arrays(inputs), results(running, inputs)
    recorded = {f"{prefix}_{i}": array for prefix, each in lists.items() for i, array in enumerate(each)}

    if any(not torch.equal(old, new) for old, new in zip(before, made.module.buffers(), strict=True)):
        raise ValueError("a call changes a buffer that `state` does not name")
    if not lists["call0_out"]:
        raise ValueError("it returns no tensor")
    if not made.reads_data and not all(array.size for array in recorded.values()):
        raise ValueError("one of its tensors is empty")
    return recorded


def export(made: Case, core: bool) -> ExportedProgram:
    """With `core`, in PyTorch's smaller set of operators."""
    dims = None
    if made.dynamic:
        dims = torch.export.ShapesCollection()
        for place in made.dynamic:
            dims[made.inputs[place]] = made.dynamic[place]
    exported = torch.export.export(made.module, made.inputs, dynamic_shapes=dims)
    return exported.run_decompositions() if core else exported


def check_export(exported: ExportedProgram, made: Case, recorded: dict[str, np.ndarray]) -> None:
    """Raises unless the archive is the program that was recorded, since no file could be blamed then."""
    counts = [symbol for symbol in exported.range_constraints if str(symbol)[0] == "u"]
    if counts and not made.reads_data:
        raise ValueError("it has a size that its values decide")
    if made.state:
        return
    last = numbered(recorded, f"call{len(made.all_calls()) - 1}_out")
    for again, first in zip(results(exported.module(), made.all_calls()[-1]), last, strict=True):
        if problem := difference(again, first, made.tolerance):
            raise ValueError(f"the exported program differs from the module: {problem}")


def seeded(name: str, make: Callable[[], Case]) -> Case:
    """The same case each time, whichever were made before it."""
    torch.compiler.reset()  # it remembers shapes, and makes those that have varied dynamic
    torch.manual_seed(zlib.crc32(bytes(name, "utf-8")))
    return make()


def write(made: Case, folder: Path, core: bool) -> None:
    """Fills the folder for judge.py. case.json comes last, since it says that the rest is there."""
    recorded, exported = record(made), export(made, core)
    check_export(exported, made, recorded)
    folder.mkdir(parents=True, exist_ok=True)
    torch.export.save(exported, folder / "model.pt2")
    np.savez(folder / "data.npz", **recorded)
    if made.calibration:
        by_input = zip(*[arrays(sample) for sample in made.calibration], strict=True)
        np.savez(folder / "calibration.npz", *[np.stack(samples) for samples in by_input])
    demands = {"tolerance": made.tolerance, "integer": made.integer, "skip": made.skip, "flags": made.flags}
    (folder / "case.json").write_text(json.dumps(demands))
