"""Times our .tflite files and litert-torch's on LiteRT, taking turns, and prints a Markdown table."""

import argparse
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

import subjects
from timing import PEER_FILES, print_heading, print_row, scratch_folder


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


def loaded(path: Path) -> Callable[[], float]:
    """A function that times one call."""
    interpreter = prepared(path)

    def seconds() -> float:
        start = time.perf_counter()
        interpreter.invoke()
        return time.perf_counter() - start

    return seconds


def their_file(name: str, archive: Path) -> Path:
    """Kept between runs, since it takes up to a minute."""
    path = PEER_FILES / f"{name}.tflite"
    if not path.exists() or path.stat().st_mtime < archive.stat().st_mtime:
        PEER_FILES.mkdir(exist_ok=True)
        subprocess.run(subjects.peer_command("litert-torch", archive, path), check=True, capture_output=True)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-latency ARGS=", description=__doc__)
    subjects.add_options(parser)
    subjects.add_latency_options(parser)
    options = parser.parse_args()
    archives = subjects.archives(options)

    print_heading(["network", "lowering", "litert-torch", "ratio"])
    ratios = []
    with scratch_folder() as scratch:
        for name, archive in archives.items():
            ours = scratch / "ours.tflite"
            subprocess.run([options.command, "convert", archive, "-o", ours], check=True, capture_output=True)
            pairs = subjects.paired_times(loaded, ours, their_file(name, archive), options)
            ratios.append(statistics.median(first / second for first, second in pairs))
            medians = [f"{statistics.median(times) * 1000:.1f} ms" for times in zip(*pairs, strict=True)]
            print_row([name, *medians, f"{ratios[-1]:.3f}"])
    print(f"\nThe geometric mean of the ratios is {statistics.geometric_mean(ratios):.3f}.")


if __name__ == "__main__":
    main()
