"""Times the compiler on hosts of the library, and prints a Markdown table."""

import argparse
import os
from pathlib import Path

from timing import ROOT, Usage, print_heading, print_row, run_once, scratch_folder

EVERYTHING = ["-include", "lowering/all.hpp"]
HOSTS = {  # the flags, and the file in examples/
    "includes all, and uses nothing": (EVERYTHING, None),
    "includes all, and has four ops and a short pipeline": (EVERYTHING, "own_backend.cpp"),
    "is the same, but includes only what it uses": ([], "own_backend.cpp"),
    "includes all, and has the importer and a whole target": (EVERYTHING, "custom_op.cpp"),
    "is the same, at `-O0`": ([*EVERYTHING, "-O0"], "custom_op.cpp"),
    "has those from `lowering::compiled`, and a pass of its own": ([], "compiled_host.cpp"),
}


def measure(checkout: Path, flags: list[str], example: str | None, runs: int) -> Usage | None:
    """None if that checkout lacks the example."""
    source = checkout / "examples" / example if example else Path(os.devnull)
    if not source.exists():
        return None
    compiler = [os.environ.get("CXX", "c++"), "-std=c++20", "-O2", f"-I{checkout}/include"]
    with scratch_folder() as scratch:
        command = [*compiler, *flags, "-c", "-x", "c++", str(source), "-o", str(scratch / "host.o")]
        return min((run_once(command) for _ in range(runs)), key=lambda usage: usage.seconds)


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-compile ARGS=", description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="how many to take the best of (default: 3)")
    parser.add_argument("--beside", type=Path, metavar="DIR", help="another checkout, to compare with")
    options = parser.parse_args()
    checkouts = [ROOT, options.beside] if options.beside else [ROOT]
    print_heading(["a host that", "time, memory", "with the other checkout"][: 1 + len(checkouts)])
    for host, (flags, example) in HOSTS.items():
        usages = [measure(checkout, flags, example, options.runs) for checkout in checkouts]
        print_row([host, *(f"{each.seconds:.1f} s, {each.megabytes / 1000:.1f} GB" if each else "" for each in usages)])


if __name__ == "__main__":
    main()
