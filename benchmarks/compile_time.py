"""Times the compiler on three hosts, each of which includes all of the library, and prints a Markdown table."""

import argparse
import os

from timing import ROOT, print_heading, print_row, run_once, scratch_folder

HOSTS = {
    "includes it, and uses nothing": os.devnull,
    "has four ops and a short pipeline": f"{ROOT}/examples/own_backend.cpp",
    "has the importer and a whole target": f"{ROOT}/examples/custom_op.cpp",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-compile ARGS=", description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="how many to take the best of (default: 3)")
    options = parser.parse_args()
    compiler = [os.environ.get("CXX", "c++"), "-std=c++20", "-O2", f"-I{ROOT}/include", "-include", "lowering/all.hpp"]
    print_heading(["a host that", "time", "memory"])
    with scratch_folder() as scratch:
        for host, source in HOSTS.items():
            command = [*compiler, "-c", "-x", "c++", source, "-o", str(scratch / "host.o")]
            best = min((run_once(command) for _ in range(options.runs)), key=lambda usage: usage.seconds)
            print_row([host, f"{best.seconds:.1f} s", f"{best.megabytes / 1000:.1f} GB"])


if __name__ == "__main__":
    main()
