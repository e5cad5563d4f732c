"""Times the compiler on hosts of the library, and prints Markdown tables. All times are CPU times."""

import argparse
import filecmp
import os
import shutil
import subprocess
import sys
from pathlib import Path

from timing import ROOT, Usage, print_heading, print_row, run_once, scratch_folder

EVERYTHING = ["-include", "lowering/all.hpp"]
HOSTS = {  # the flags, and the file in examples/
    "includes all, and uses nothing": (EVERYTHING, None),
    "includes all, and has four ops and a short pipeline": (EVERYTHING, "own_backend.cpp"),
    "is the same, but includes only what it uses": ([], "own_backend.cpp"),
    "includes all, and has the importer and a whole target": (EVERYTHING, "custom_op.cpp"),
}
EDITS = {  # the file that is edited, and the program that is then built
    "a host, header-only": ("examples/custom_op.cpp", "custom_op"),
    "the same, with `lowering::compiled`": ("examples/custom_op.cpp", "custom_op_compiled"),
    "the same, with `lowering::precompiled`": ("examples/custom_op.cpp", "custom_op_precompiled"),
    "a Catch2 test of a host's pass": ("examples/starter/test.cpp", "tiny_tests"),
    "a stock pass, for its test": ("include/passes/fuse/fold_into_weights.hpp", "test_fold_into_weights"),
}
SOURCES = ["CMakeLists.txt", "cmake", "examples", "include", "samples", "src", "tests", "tools"]


def best_of(runs: int, command: list[str], touched: Path | None = None) -> Usage:
    usages = []
    for _ in range(runs):
        if touched:
            touched.touch()
        usages.append(run_once(command))
    return min(usages, key=lambda usage: usage.cpu_seconds)


def cell(usage: Usage) -> str:
    return f"{usage.cpu_seconds:.1f} s, {usage.megabytes / 1000:.1f} GB"


def configure(source: Path, build: Path, *options: str) -> None:
    subprocess.run(["cmake", "-S", source, "-B", build, "-G", "Ninja", *options], check=True, capture_output=True)


def time_edits(runs: int) -> None:
    """In a copy of the sources, so that no build of the checkout is outdated."""
    with scratch_folder() as scratch:
        for name in SOURCES:
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, scratch / name)
        build = scratch / "build"
        configure(scratch, build, "-DLOWERING_BUILD_TESTS=ON", "-DCMAKE_BUILD_TYPE=Test", "-DCMAKE_CXX_FLAGS=-O0")
        ninja = ["ninja", "-C", str(build)]
        subprocess.run([*ninja, "lowering_targets"], check=True, capture_output=True)
        subprocess.run([*ninja, *(program for _, program in list(EDITS.values())[1:])], check=True, capture_output=True)
        usages = [best_of(runs, [*ninja, program], scratch / edited) for edited, program in EDITS.values()]
        print_heading(["after an edit to", "compiling and linking", "of the header-only time"])
        for edit, usage in zip(EDITS, usages, strict=True):
            print_row([edit, cell(usage), f"{usage.cpu_seconds / usages[0].cpu_seconds:.2f}"])
        require_same_files(build / "examples", [program for _, program in EDITS.values() if "custom_op" in program])


def require_same_files(folder: Path, programs: list[str]) -> None:
    files = [folder / f"{program}.tflite" for program in programs]
    for program, file in zip(programs, files, strict=True):
        subprocess.run([folder / program, ROOT / "samples/custom_op.pt2", file], check=True, capture_output=True)
    if not all(filecmp.cmp(files[0], file, shallow=False) for file in files):
        sys.exit("the hosts write different files")


def time_host(checkout: Path, flags: list[str], example: str | None, runs: int) -> Usage:
    source = checkout / "examples" / example if example else Path(os.devnull)
    compiler = [os.environ.get("CXX", "c++"), "-std=c++20", f"-I{checkout}/include"]
    with scratch_folder() as scratch:
        return best_of(runs, [*compiler, *flags, "-c", "-x", "c++", str(source), "-o", str(scratch / "host.o")])


def time_header_only(checkouts: list[Path], level: str, runs: int) -> None:
    print_heading([f"a header-only host, at `{level}`, that", "takes", "with the other checkout"][: 1 + len(checkouts)])
    for host, (flags, example) in HOSTS.items():
        print_row([host, *(cell(time_host(checkout, [*flags, level], example, runs)) for checkout in checkouts)])


def time_command(checkouts: list[Path]) -> None:
    print_heading(["checkout", "building the command"])
    for checkout in checkouts:
        with scratch_folder() as build:
            configure(checkout, build, "-DCMAKE_BUILD_TYPE=Release")
            print_row([checkout.name, cell(run_once(["ninja", "-C", str(build), "-j1", "lowering_command"]))])


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-compile ARGS=", description=__doc__)
    parser.add_argument("--only", choices=["edits", "hosts", "command"], help="print only this table")
    parser.add_argument("--runs", type=int, default=3, help="how many to take the best of (default: 3)")
    parser.add_argument("--optimize", action="store_true", help="compile the header-only hosts at -O2")
    parser.add_argument("--beside", type=Path, metavar="DIR", help="another checkout, to compare with")
    options = parser.parse_args()
    checkouts = [ROOT, options.beside] if options.beside else [ROOT]
    if options.only in (None, "edits"):
        time_edits(options.runs)
    if options.only in (None, "hosts"):
        time_header_only(checkouts, "-O2" if options.optimize else "-O0", options.runs)
    if options.only in (None, "command"):
        time_command(checkouts)


if __name__ == "__main__":
    main()
