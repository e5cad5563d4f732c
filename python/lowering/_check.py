"""Runs a file on its real runtime, and compares it with PyTorch."""

import copy
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._child import RuntimeFailure, in_child
from ._command import UsageError
from ._faults import first_module_that_differs, is_quantized, signal_to_noise
from ._objects import Inputs, arrays_in, is_instance, split_inputs, without_a_trace
from ._runtimes import End, FilePath, LiteRt, chosen_entry, litert, open_file, require_runtime

FLOAT_FLOOR, QUANTIZED_FLOOR = 60, 15  # dB


@dataclass(frozen=True)
class OutputCheck:
    name: str
    sqnr_db: float  # minus infinity for another shape; integers and bools are equal, or they are not
    largest_error: float


@dataclass(frozen=True)
class Check:
    """True if the file gives PyTorch's outputs. As text, it says how near each is."""

    outputs: list[OutputCheck]
    min_sqnr: float
    first_module: str | None = None  # where the file begins to differ, if that could be found; "" is the root
    failure: str | None = None  # why the runtime gave no outputs

    def __bool__(self) -> bool:
        return self.failure is None and all(output.sqnr_db >= self.min_sqnr for output in self.outputs)

    def __str__(self) -> str:
        lines = [
            self.failure
            or f"the file {'agrees with' if self else 'differs from'} PyTorch; the floor is {self.min_sqnr} dB"
        ]
        lines += [
            f"  {each.name}: {each.sqnr_db:.1f} dB, off by at most {each.largest_error:.3g}" for each in self.outputs
        ]
        if self.first_module is not None:
            lines.append(f"  the first to differ is {self.first_module or 'the code of the root module'}")
        return "\n".join(lines)


def check(
    source: Any,
    file: FilePath,
    inputs: Inputs = None,
    *,
    kwargs: Mapping[str, Any] | None = None,
    file_inputs: Inputs = None,
    entry: str | None = None,
    min_sqnr: float | None = None,
) -> Check:
    """Calls a module, an ExportedProgram or a .pt2 and the file on the same inputs. A program has its own example.

    `file_inputs` are for a file that takes something else, as after `normalize`. `min_sqnr` is 60 dB for a file in
    float, and 15 for a quantized one. A runtime that fails or crashes makes the result false, and raises nothing.
    """
    import torch

    require_runtime(file)
    if isinstance(source, str | os.PathLike):
        source = torch.export.load(source)
    is_program = is_instance(source, "torch.export.ExportedProgram")
    if inputs is None and kwargs is None and not (is_program and source.example_inputs):
        raise UsageError("a module needs inputs, such as (torch.randn(1, 3, 224, 224),)")
    call = source.example_inputs if inputs is None and kwargs is None else split_inputs(inputs, kwargs)
    module = source.module() if is_program else source
    given = arrays_in(call if file_inputs is None else split_inputs(file_inputs))
    state = {name: arrays_in(buffer)[0] for name, buffer in module.named_buffers()}
    with without_a_trace(module, call) as (arguments, keywords):
        wanted = arrays_in(module(*arguments, **keywords))
    try:
        given, got = in_child(run, file, entry, given, state)
    except RuntimeFailure as failure:
        return Check([], min_sqnr or FLOAT_FLOOR, failure=str(failure))
    if len(got) < len(wanted):
        return Check(
            [], min_sqnr or FLOAT_FLOOR, failure=f"the file has {len(got)} outputs, and PyTorch gives {len(wanted)}"
        )
    if min_sqnr is None:
        min_sqnr = QUANTIZED_FLOOR if is_quantized(Path(file), module) else FLOAT_FLOOR
    result = Check([compared(name, ours, theirs) for (name, ours), theirs in zip(got, wanted, strict=False)], min_sqnr)
    if result:
        return result
    program = source if is_program else torch.export.export(module, *copy.deepcopy(call))
    return Check(result.outputs, min_sqnr, first_module_that_differs(program, call, Path(file), entry, given, min_sqnr))


def fitted(x: Any, end: End) -> Any:
    """With its channels last, if only that fits."""
    import numpy as np

    def fits(shape: tuple[int, ...]) -> bool:
        return len(shape) == len(end.shape) and all(
            room in (size, -1) for size, room in zip(shape, end.shape, strict=True)
        )

    if x.dtype.kind == "f" and np.dtype(end.dtype).kind != "f" and not end.scale:
        raise UsageError(f"the file takes {end.name} as {np.dtype(end.dtype)}; give what it takes as file_inputs")
    last = np.moveaxis(x, 1, -1) if x.ndim > 2 else x
    return last if fits(last.shape) and not fits(x.shape) else x


def run(
    file: FilePath, entry: str | None, given: list[Any], state: dict[str, Any]
) -> tuple[list[Any], list[tuple[str, Any]]]:
    """Returns the inputs as the file has taken them, and its outputs."""
    runtime = open_file(file)
    if isinstance(runtime, LiteRt) and not runtime.is_for_the_interpreter():
        # New apps use this interface, which refuses some files that the other loads.
        litert("compiled_model").CompiledModel.from_file(os.fspath(file))
    entry = chosen_entry(runtime, entry)
    ends = runtime.inputs(entry)
    given = given + [state[end.name] for end in ends[len(given) :] if end.name in state]
    if len(given) != len(ends):
        raise UsageError(f"the file takes {len(ends)} inputs, not {len(given)}; give what it takes as file_inputs")
    given = [fitted(x, end) for x, end in zip(given, ends, strict=True)]
    return given, list(zip(runtime.output_names(entry), runtime.call(entry, given), strict=True))


def compared(name: str, got: Any, wanted: Any) -> OutputCheck:
    import numpy as np

    layouts = [wanted, np.moveaxis(wanted, 1, -1)] if wanted.ndim > 2 else [wanted]
    results = [OutputCheck(name, *signal_to_noise(got, each)) for each in layouts if each.shape == got.shape]
    return max(results, key=lambda each: each.sqnr_db, default=OutputCheck(name, -float("inf"), float("inf")))
