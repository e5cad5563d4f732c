"""Times each operator's .tflite on LiteRT beside PyTorch, on one thread, and lists those that are furthest behind."""

import argparse
import fnmatch
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from ai_edge_litert.interpreter import Interpreter

from operator_calls import Call, all_calls


class Function(torch.nn.Module):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.function(*inputs)


@dataclass
class Timing:
    name: str
    pytorch: float
    ours: float
    kilobytes: int

    @property
    def share_of_bound(self) -> float:
        return self.ours / (10 * self.pytorch + 1)

    def row(self) -> str:
        return f"| {self.name} | {self.pytorch:.2f} | {self.ours:.2f} | {self.share_of_bound:.2f} | {self.kilobytes} |"


def milliseconds(run: Callable[[], object]) -> float:
    """The least CPU time of five calls."""
    times = []
    for _ in range(5):
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    return min(times) * 1000


def timed(name: str, call: Call, command: str, folder: Path) -> Timing | None:
    """None if PyTorch cannot make that call or export it, or if the operator is not imported."""
    module = Function(call[0]).eval()
    inputs = tuple(each() if callable(each) else torch.randn(each) for each in call[1:])
    try:
        eager = milliseconds(lambda: module(*inputs))
        torch.export.save(torch.export.export(module, inputs), folder / "model.pt2")
    except Exception:
        return None
    path = folder / "model.tflite"
    if subprocess.run([command, "convert", folder / "model.pt2", "-o", path], capture_output=True).returncode != 0:
        return None
    interpreter = Interpreter(str(path), num_threads=1)
    interpreter.allocate_tensors()
    for x, slot in zip(inputs, interpreter.get_input_details(), strict=True):
        interpreter.set_tensor(slot["index"], x.numpy().astype(slot["dtype"]))
    return Timing(name, eager, milliseconds(interpreter.invoke), path.stat().st_size // 1000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", default=["*"], metavar="GLOB")
    parser.add_argument("--command", default="build/lowering")
    parser.add_argument("--worst", type=int, default=10, help="how many to list")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    calls = {name: call for name, call in all_calls().items() if any(fnmatch.fnmatch(name, g) for g in options.only)}
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        found = {name: timed(name, call, options.command, Path(folder)) for name, call in calls.items()}
    timings = sorted(filter(None, found.values()), key=lambda each: -each.share_of_bound)
    print("| Operator | PyTorch, ms | LiteRT, ms | Share of the bound | File, kB |\n|---|---|---|---|---|")
    print(*(each.row() for each in timings[: options.worst]), sep="\n")
    within = sum(each.share_of_bound <= 1 for each in timings)
    print(f"\n{within} of {len(timings)} are within ten times PyTorch's time plus 1 ms.")
    print("Not timed:", ", ".join(name for name, timing in found.items() if timing is None))


if __name__ == "__main__":
    main()
