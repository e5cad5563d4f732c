"""Times whole processes, and prints Markdown tables."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
TARGETS = ["tflite", "circle", "tosa"]
PEER_FILES = ROOT / "build-peers"

# A file system that shares blocks between files would copy nothing.
COPY = ["cp", "--reflink=never"] if sys.platform == "linux" else ["cp"]


@dataclass
class Usage:
    seconds: float
    megabytes: float
    stdout: str
    cpu_seconds: float


class Speeds(NamedTuple):
    """Of a language model, in tokens a second, with its peak memory."""

    prefill: float
    decode: float
    megabytes: float


def run_once(command: list[str]) -> Usage:
    """Through GNU time, since Linux would count this interpreter's memory into the peak of its own child."""
    start = time.perf_counter()
    done = subprocess.run(
        ["/usr/bin/time", "--format=\\n%U %S %M", *command], check=True, capture_output=True, text=True
    )
    seconds = time.perf_counter() - start
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    return Usage(seconds, kilobytes * 1024 / 1e6, done.stdout, user + system)


@dataclass
class Job:
    """A command, less the path of its output, and the best of its runs so far."""

    command: list[str]
    seconds: float = float("inf")

    def time_once(self, output: Path) -> None:
        output.unlink(missing_ok=True)  # else freeing the last run's blocks would be timed
        start = time.perf_counter()
        subprocess.run([*self.command, output], check=True, capture_output=True, text=True)
        self.seconds = min(self.seconds, time.perf_counter() - start)

    def peak_megabytes(self, output: Path) -> float:
        output.unlink(missing_ok=True)
        return run_once([*self.command, str(output)]).megabytes


def take_turns(jobs: list[Job], output: Path, runs: int) -> None:
    """So that a slow moment of the machine falls on them all alike."""
    for _ in range(runs):
        for job in jobs:
            job.time_once(output)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """In the checkout, since the system's temporary folder is often memory and not a disk."""
    with tempfile.TemporaryDirectory(dir=ROOT, prefix="build-bench-") as folder:
        yield Path(folder)


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_heading(cells: list[str], text_columns: int = 1) -> None:
    print_row(cells)
    print_row(["---"] * text_columns + ["---:"] * (len(cells) - text_columns))
