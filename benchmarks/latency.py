"""Times the .tflite files of two folders on LiteRT, taking turns, and prints a Markdown table.

.venv/bin/python benchmarks/latency.py OURS THEIRS
"""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter


def prepared(path: Path) -> Interpreter:
    """On one thread, with the default delegate. Integer inputs are ones, which is valid as a token and as a mask."""
    interpreter = Interpreter(str(path), num_threads=1)
    interpreter.allocate_tensors()
    random = np.random.default_rng(0)
    for slot in interpreter.get_input_details():
        values = random.standard_normal(slot["shape"]) if slot["dtype"] == np.float32 else np.ones(slot["shape"])
        interpreter.set_tensor(slot["index"], values.astype(slot["dtype"]))
    return interpreter


def fastest(interpreters: list[Interpreter], runs: int) -> list[float]:
    best = [float("inf")] * len(interpreters)
    for _ in range(runs):
        for index, interpreter in enumerate(interpreters):
            start = time.perf_counter()
            interpreter.invoke()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", type=Path)
    parser.add_argument("theirs", type=Path, help="holds files of the same names")
    parser.add_argument("--runs", type=int, default=15, help="how many to take the best of (default: 15)")
    options = parser.parse_args()

    print("| network | ours | theirs | ratio |\n|---|---:|---:|---:|")
    ratios = []
    for path in sorted(options.ours.glob("*.tflite")):
        ours, theirs = fastest([prepared(path), prepared(options.theirs / path.name)], options.runs)
        ratios.append(ours / theirs)
        print(f"| {path.stem} | {ours * 1000:.1f} ms | {theirs * 1000:.1f} ms | {ratios[-1]:.2f} |", flush=True)
    print(f"\nThe geometric mean of the ratios is {statistics.geometric_mean(ratios):.2f}.")


if __name__ == "__main__":
    main()
