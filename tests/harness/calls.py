"""What all runtimes have in common here: an opened file is a function from inputs to outputs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Run = Callable[[list[np.ndarray]], list[np.ndarray]]
Opener = Callable[[Path], Run]


class CallFailed(RuntimeError):
    """The runtime took the file, and answered this call with an error."""


def fit(array: np.ndarray, dtype: Any, rank: int) -> np.ndarray:
    """A file may declare int32 for int64, float32 for float64, and shape [1] for a scalar."""
    return array.astype(dtype, order="C").reshape(array.shape or (1,) * rank)


def fails(run: Run, inputs: list[np.ndarray]) -> bool:
    """Whether the call ends in an error that an app can catch. A file that does not load raises instead."""
    try:
        run(inputs)
    except CallFailed:
        return True
    return False
