"""Runs a .pte as an app on a phone does: through the C++ Module with its defaults, and with XNNPACK's weight cache on.

Opening a file makes the process overwrite all memory that it frees, so call the openers in a child process.
"""

import ctypes
import hashlib
import importlib.metadata
import math
import os
import subprocess
from pathlib import Path

import numpy as np

from .calls import CallFailed, Run, fit
from .command import ROOT

DTYPES = dict(enumerate(["uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"])) | {11: "bool"}
CHANNELS_LAST = [0, 2, 3, 1]
LIBRARIES = ("executorch", "executorch_backend_xnnpack", "executorch_kernels_optimized", "executorch_threadpool")


class Array(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.c_void_p),
        ("dtype", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("sizes", ctypes.c_int32 * 16),
        ("dim_order", ctypes.c_uint8 * 16),
    ]

    def to_numpy(self) -> np.ndarray:
        order, dtype = self.dim_order[: self.rank], np.dtype(DTYPES[self.dtype])
        stored_shape = [self.sizes[axis] for axis in order]
        content = ctypes.string_at(self.data, math.prod(stored_shape) * dtype.itemsize)
        return np.frombuffer(content, dtype).reshape(stored_shape).transpose(np.argsort(order)).copy()


Receiver = ctypes.CFUNCTYPE(None, ctypes.POINTER(Array))


def built_library() -> Path:
    """Compiles pte_module.cpp against the wheel's headers, once for each version of either."""
    wheel, source = importlib.metadata.distribution("executorch"), Path(__file__).with_name("pte_module.cpp")
    package = Path(wheel.locate_file("executorch")).resolve()
    digest = hashlib.sha256(f"{package} {wheel.version} {source.read_text()}".encode()).hexdigest()
    library = ROOT / "build-harness" / f"pte_module-{digest[:12]}.so"
    if not library.exists():
        library.parent.mkdir(exist_ok=True)
        unfinished = library.with_suffix(f".{os.getpid()}")
        compiling = ["-std=c++17", "-fPIC", "-DC10_USING_CUSTOM_GENERATED_MACROS", "-isystem", package / "include"]
        compiling += ["-isystem", package / "include/executorch/runtime/core/portable_type/c10"]
        # Kernels and backends register themselves as they load, so nothing names a symbol of theirs.
        linking = ["-shared", f"-L{package}/lib", f"-Wl,--no-as-needed,-rpath,{package}/lib"]
        linking += [f"-l{name}" for name in LIBRARIES]
        subprocess.run([os.environ.get("CXX", "c++"), *compiling, source, *linking, "-o", unfinished], check=True)
        unfinished.replace(library)
    return library


runtime = ctypes.CDLL(str(built_library()))


def require_ok(status: int, doing: str, error: type[Exception] = RuntimeError) -> None:
    if status != 0:
        raise error(f"ExecuTorch gives error {status:#x} when {doing}")


def laid_out(x: np.ndarray, slot: Array) -> tuple[np.ndarray, Array]:
    """The memory of an input, and its description. An array with its channels last is handed over as it lies."""
    lies_channels_last = x.ndim == 4 and not x.flags.c_contiguous and x.transpose(CHANNELS_LAST).flags.c_contiguous
    x = fit(x, DTYPES[slot.dtype], slot.rank)
    declared = slot.dim_order[: slot.rank] if x.ndim == slot.rank else list(range(x.ndim))
    order = CHANNELS_LAST if lies_channels_last else declared
    memory = x.transpose(order).copy()
    return memory, Array(memory.ctypes.data, slot.dtype, x.ndim, x.shape, tuple(order))


def method_of(module: ctypes.c_void_p, name: str) -> Run:
    slots: list[Array] = []
    keep_slot = Receiver(lambda slot: slots.append(Array.from_buffer_copy(slot.contents)))
    require_ok(runtime.describe_inputs(module, name.encode(), keep_slot), f"looking for {name}")

    def run(arrays: list[np.ndarray]) -> list[np.ndarray]:
        require_ok(runtime.load_method(module, name.encode()), f"loading {name}")
        laid = [laid_out(x, slot) for x, slot in zip(arrays, slots, strict=True)]
        inputs = (Array * len(laid))(*(described for _, described in laid))
        outputs: list[np.ndarray] = []
        keep_output = Receiver(lambda output: outputs.append(output.contents.to_numpy()))
        status = runtime.call_method(module, name.encode(), inputs, len(inputs), keep_output)
        require_ok(status, f"calling {name} with these inputs", CallFailed)
        return outputs

    return run


def open_methods(path: Path, *names: str) -> list[Run]:
    """Of one Module. Each has an arena of its own, and is loaded when it is first called."""
    require_ok(runtime.behave_as_on_a_phone(), "switching the weight cache on")
    module = ctypes.c_void_p()
    require_ok(runtime.open_module(os.fsencode(path), ctypes.byref(module)), f"opening {path.name}")
    return [method_of(module, name) for name in names]


def open_executorch(path: Path) -> Run:
    return open_methods(path, "forward")[0]
