"""Times our .tflite files and litert-torch's on LiteRT, taking turns, and prints a Markdown table."""

import argparse
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

import subjects
from timing import ROOT, print_heading, print_row, scratch_folder

THEIRS = ROOT / "build-peers"


def prepared(path: Path) -> Interpreter:
    """On one thread, with the default delegate. Integer inputs are ones, which is valid as a token and as a mask."""
    interpreter = Interpreter(str(path), num_threads=1)
    interpreter.allocate_tensors()
    random = np.random.default_rng(0)
    for slot in interpreter.get_input_details():
        values = random.standard_normal(slot["shape"]) if slot["dtype"] == np.float32 else np.ones(slot["shape"])
        interpreter.set_tensor(slot["index"], values.astype(slot["dtype"]))
    interpreter.invoke()
    return interpreter


def seconds_of(interpreter: Interpreter) -> float:
    start = time.perf_counter()
    interpreter.invoke()
    return time.perf_counter() - start


def paired_times(ours: Path, theirs: Path, loads: int, seconds: float) -> list[tuple[float, float]]:
    """Where a load puts the weights moves its time by percents, so each is loaded afresh, and first in turn."""
    pairs: list[tuple[float, float]] = []
    for load in range(loads):
        interpreters = {path: prepared(path) for path in ([ours, theirs] if load % 2 == 0 else [theirs, ours])}
        deadline = time.perf_counter() + seconds
        while time.perf_counter() < deadline:
            times = {path: seconds_of(interpreter) for path, interpreter in interpreters.items()}
            pairs.append((times[ours], times[theirs]))
    return pairs


def their_file(name: str, archive: Path) -> Path:
    """Kept between runs, since it takes up to a minute."""
    path = THEIRS / f"{name}.tflite"
    if not path.exists() or path.stat().st_mtime < archive.stat().st_mtime:
        THEIRS.mkdir(exist_ok=True)
        subprocess.run(subjects.peer_command("litert-torch", archive, path), check=True, capture_output=True)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-latency ARGS=", description=__doc__)
    subjects.add_options(parser)
    parser.add_argument("--loads", type=int, default=6, help="how often to load each file (default: 6)")
    parser.add_argument("--seconds", type=float, default=2, help="how long to run them after each load (default: 2)")
    options = parser.parse_args()
    archives = subjects.archives(options)

    print_heading(["network", "lowering", "litert-torch", "ratio"])
    ratios = []
    with scratch_folder() as scratch:
        for name, archive in archives.items():
            ours = scratch / "ours.tflite"
            subprocess.run([options.command, "convert", archive, "-o", ours], check=True, capture_output=True)
            pairs = paired_times(ours, their_file(name, archive), options.loads, options.seconds)
            ratios.append(statistics.median(first / second for first, second in pairs))
            medians = [f"{statistics.median(times) * 1000:.1f} ms" for times in zip(*pairs, strict=True)]
            print_row([name, *medians, f"{ratios[-1]:.3f}"])
    print(f"\nThe geometric mean of the ratios is {statistics.geometric_mean(ratios):.3f}.")


if __name__ == "__main__":
    main()
