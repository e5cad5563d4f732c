"""Runs a .pte on ExecuTorch's own runtime. That needs PyTorch, so only those who open one import this."""

from pathlib import Path

import numpy as np
import torch
from executorch.extension.pybindings import _C as runtime

from .runtimes import Run, fit

DTYPES = dict(enumerate(["uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"])) | {11: "bool"}


def open_methods(path: Path, *names: str) -> list[Run]:
    """They share their arena, and so their state."""
    runtime._unsafe_reset_threadpool(1)
    program = runtime._load_program(str(path), program_verification=runtime.Verification.InternalConsistency)

    def opened(name: str) -> Run:
        method, meta = program.load_method(name), program.method_meta(name)
        slots = [meta.input_tensor_meta(i) for i in range(meta.num_inputs())]

        def run(arrays: list[np.ndarray]) -> list[np.ndarray]:
            assert program  # the method does not keep it alive
            fitted = [fit(x, DTYPES[slot.dtype()], len(slot.sizes())) for x, slot in zip(arrays, slots, strict=True)]
            return [y.numpy() for y in method.call([torch.from_numpy(x) for x in fitted])]

        return run

    return [opened(name) for name in names]


def open_executorch(path: Path) -> Run:
    return open_methods(path, "forward")[0]
