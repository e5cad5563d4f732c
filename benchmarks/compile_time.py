"""Times the compiler on hosts of the library, and prints a Markdown table."""

import argparse
import os

from timing import ROOT, print_heading, print_row, run_once, scratch_folder

EVERYTHING = ["-include", "lowering/all.hpp"]
HOSTS = {
    "includes all, and uses nothing": [*EVERYTHING, os.devnull],
    "includes all, and has four ops and a short pipeline": [*EVERYTHING, f"{ROOT}/examples/own_backend.cpp"],
    "is the same, but includes only what it uses": [f"{ROOT}/examples/own_backend.cpp"],
    "includes all, and has the importer and a whole target": [*EVERYTHING, f"{ROOT}/examples/custom_op.cpp"],
    "has those from lowering::compiled, and a pass of its own": [f"{ROOT}/examples/compiled_host.cpp"],
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-compile ARGS=", description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="how many to take the best of (default: 3)")
    options = parser.parse_args()
    compiler = [os.environ.get("CXX", "c++"), "-std=c++20", "-O2", f"-I{ROOT}/include"]
    print_heading(["a host that", "time", "memory"])
    with scratch_folder() as scratch:
        for host, arguments in HOSTS.items():
            command = [*compiler, "-c", "-x", "c++", *arguments, "-o", str(scratch / "host.o")]
            best = min((run_once(command) for _ in range(options.runs)), key=lambda usage: usage.seconds)
            print_row([host, f"{best.seconds:.1f} s", f"{best.megabytes / 1000:.1f} GB"])


if __name__ == "__main__":
    main()
