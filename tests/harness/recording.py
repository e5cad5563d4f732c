"""What PyTorch computed for a program, kept in an .npz as state_I, callN_in_I and callN_out_I."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .compare import difference


def numbered(data: Mapping[str, np.ndarray], prefix: str) -> list[np.ndarray]:
    return [data[f"{prefix}_{i}"] for i in range(sum(key.startswith(f"{prefix}_") for key in data))]


@dataclass
class Call:
    inputs: list[np.ndarray]
    outputs: list[np.ndarray]


@dataclass
class Recording:
    calls: list[Call]
    state: list[np.ndarray]  # before the first call

    @staticmethod
    def load(path: Path) -> "Recording":
        with np.load(path) as data:
            count = sum(key.endswith("_out_0") for key in data)
            calls = [Call(numbered(data, f"call{n}_in"), numbered(data, f"call{n}_out")) for n in range(count)]
            return Recording(calls, numbered(data, "state"))

    def replay(self, run, tolerance: float) -> str | None:
        """The first difference from PyTorch, if any. State follows the inputs and outputs, and feeds the next call."""
        assert self.calls, "an empty recording would agree with anything"
        state = self.state
        for number, call in enumerate(self.calls):
            outputs = run(call.inputs + state)
            if len(outputs) != len(call.outputs) + len(state):
                return f"{len(outputs)} outputs, expected {len(call.outputs) + len(state)}"
            state = outputs[len(call.outputs) :]
            for index, want in enumerate(call.outputs):
                if problem := difference(outputs[index], want, tolerance):
                    return f"call {number}, output {index}: {problem}"
        return None
