"""Runs a .tflite on LiteRT and a .pte on ExecuTorch."""

import importlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from ._command import UsageError

FilePath = str | os.PathLike[str]


class MissingRuntime(ImportError):
    """The package that runs a file is not installed. The message says how to get it."""


@dataclass(frozen=True)
class End:
    name: str
    dtype: Any
    shape: tuple[int, ...]  # a dynamic size is -1 in a .tflite, and its bound in a .pte
    scale: float = 0  # 0 unless the file is known to quantize it
    zero_point: int = 0


class Runtime(Protocol):
    entry_points: list[str]

    def inputs(self, entry: str) -> list[End]: ...

    def output_names(self, entry: str) -> list[str]: ...

    def call(self, entry: str, inputs: Sequence[Any]) -> list[Any]:
        """Takes anything that NumPy makes an array of, in the file's order, and returns arrays of real values."""


def imported(module: str, package: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingRuntime(f"this file runs on {package}, which is missing: pip install {package}") from error


def litert(module: str) -> Any:
    return imported(f"ai_edge_litert.{module}", "ai-edge-litert")


class LiteRt:
    """With `keeps_tensors`, the interpreter still has every tensor after a call."""

    def __init__(self, path: FilePath, keeps_tensors: bool = False) -> None:
        module = litert("interpreter")
        kernels = (
            module.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES if keeps_tensors else module.OpResolverType.AUTO
        )
        self.interpreter = module.Interpreter(
            os.fspath(path), experimental_op_resolver_type=kernels, experimental_preserve_all_tensors=keeps_tensors
        )
        self.model = litert("schema_py_generated").Model.GetRootAs(imported("numpy", "numpy").memmap(path, mode="r"))
        signatures = map(self.model.SignatureDefs, range(self.model.SignatureDefsLength()))
        self.signatures = {each.SignatureKey().decode(): each for each in signatures}
        self.entry_points = list(self.signatures)
        self.runners = {key: self.interpreter.get_signature_runner(key) for key in self.signatures}

    def is_for_the_interpreter(self) -> bool:
        """A file whose outputs no CompiledModel could size has a variable tensor, so that none loads it."""
        graph = self.model.Subgraphs(0)
        return graph.TensorsLength() > 0 and bool(graph.Tensors(graph.TensorsLength() - 1).IsVariable())

    def ends(self, entry: str, side: str) -> list[End]:
        """The interpreter sorts them by name, so their order comes from the file."""
        signature, details = self.signatures[entry], getattr(self.runners[entry], f"get_{side.lower()}_details")()
        count = getattr(signature, f"{side}sLength")()
        names = [getattr(signature, f"{side}s")(i).Name().decode() for i in range(count)]
        return [
            End(name, details[name]["dtype"], tuple(details[name]["shape_signature"]), *details[name]["quantization"])
            for name in names
        ]

    def inputs(self, entry: str) -> list[End]:
        return self.ends(entry, "Input")

    def output_names(self, entry: str) -> list[str]:
        return [end.name for end in self.ends(entry, "Output")]

    def call(self, entry: str, inputs: Sequence[Any]) -> list[Any]:
        got = self.runners[entry](
            **{end.name: stored(x, end) for x, end in zip(inputs, self.inputs(entry), strict=True)}
        )
        return [real(got[end.name], end.scale, end.zero_point) for end in self.ends(entry, "Output")]


class ExecuTorch:
    DTYPES = dict(enumerate("uint8 int8 int16 int32 int64 float16 float32 float64".split())) | {11: "bool"}

    def __init__(self, path: FilePath, **options: Any) -> None:
        self.program = (
            imported("executorch.runtime", "executorch").Runtime.get().load_program(os.fspath(path), **options)
        )
        importlib.import_module("executorch.kernels.quantized")  # which registers them
        takes_inputs = (name for name in self.program.method_names if self.program.metadata(name).num_inputs() > 0)
        self.entry_points = sorted(takes_inputs) or sorted(self.program.method_names)[:1]
        self.methods: dict[str, Any] = {}

    def inputs(self, entry: str) -> list[End]:
        described = self.program.metadata(entry)
        tensors = map(described.input_tensor_meta, range(described.num_inputs()))
        return [End(f"input {i}", self.DTYPES[each.dtype()], tuple(each.sizes())) for i, each in enumerate(tensors)]

    def output_names(self, entry: str) -> list[str]:
        return [f"output {i}" for i in range(self.program.metadata(entry).num_outputs())]

    def call(self, entry: str, inputs: Sequence[Any]) -> list[Any]:
        import torch

        if entry not in self.methods:
            self.methods[entry] = self.program.load_method(entry)
        tensors = [torch.from_numpy(stored(x, end)) for x, end in zip(inputs, self.inputs(entry), strict=True)]
        return [each.numpy().copy() for each in self.methods[entry].execute(tensors)]


def stored(x: Any, end: End) -> Any:
    import numpy as np

    x = np.asarray(x)
    if end.scale and x.dtype.kind == "f":
        limits = np.iinfo(end.dtype)
        x = np.clip(np.round(x / end.scale) + end.zero_point, limits.min, limits.max)
    return np.array(x, end.dtype, order="C")


def real(x: Any, scale: float, zero_point: int) -> Any:
    return (x.astype("float32") - zero_point) * scale if scale else x


def require_runtime(path: FilePath) -> None:
    """Raises MissingRuntime, or an error for a file that no runtime here takes."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".tflite", ".pte"):
        raise UsageError(f"only a .tflite and a .pte can be run, and {os.fspath(path)} is neither")
    Path(path).stat()
    imported("executorch", "executorch") if suffix == ".pte" else imported("ai_edge_litert", "ai-edge-litert")


def open_file(path: FilePath) -> Runtime:
    require_runtime(path)
    return ExecuTorch(path) if Path(path).suffix.lower() == ".pte" else LiteRt(path)


def chosen_entry(runtime: Runtime, entry: str | None) -> str:
    if entry is None and len(runtime.entry_points) == 1:
        return runtime.entry_points[0]
    if entry is None or entry not in runtime.entry_points:
        raise UsageError(f"say with `entry` which entry point to run; the file has {', '.join(runtime.entry_points)}")
    return entry
