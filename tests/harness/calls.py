"""What all runtimes have in common here: an opened file is a function from inputs to outputs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

Run = Callable[[list[np.ndarray]], list[np.ndarray]]
Opener = Callable[[Path], Run]


class CallFailed(RuntimeError):
    """The runtime took the file, and answered this call with an error."""


@contextmanager
def as_a_failed_call() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise CallFailed(str(error)) from error


def fit(x: np.ndarray, dtype: Any, rank: int) -> np.ndarray:
    """As the file takes it, which may be in fewer bits, or with an axis where PyTorch has a scalar."""
    return np.array(x, dtype, order="C", ndmin=rank if x.ndim == 0 else 0)


def fails(run: Run, inputs: list[np.ndarray]) -> bool:
    """Whether the call ends in an error that an app can catch. A file that does not load raises instead."""
    try:
        run(inputs)
    except CallFailed:
        return True
    return False
