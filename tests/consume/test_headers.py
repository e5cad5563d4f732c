"""Each header compiles alone. One that includes a common base anyway starts from that, precompiled."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.command import ROOT

INCLUDE = ROOT / "include"
CXX = [os.environ.get("CXX", "c++"), "-std=c++20", f"-I{INCLUDE}", "-isystem/usr/include/eigen3"]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]
BASES = ["passes/common.hpp", "ops/all.hpp", "lowering/weights/lazy_tensor.hpp"]  # the largest first


def compiler(*arguments):
    return subprocess.run([*CXX, *arguments], capture_output=True, text=True)


def included_by(header):
    """Our headers that it reaches, and itself."""
    rule = compiler("-MM", "-MG", "-nostdinc", header).stdout
    return {Path(word).resolve() for word in rule.split() if word.endswith(".hpp")}


def precompiled(base, stub):
    stub.write_text(f'#include "{base}"\n')
    done = compiler(*STRICT, "-x", "c++-header", stub, "-o", f"{stub}.gch")
    assert done.returncode == 0, done.stderr
    return stub


def test_each_header_compiles_alone(tmp_path):
    bases = {INCLUDE / name: precompiled(INCLUDE / name, tmp_path / f"{i}.hpp") for i, name in enumerate(BASES)}
    contents = {base: included_by(base) for base in bases}

    def complaint(header):
        reached = included_by(header)
        stubs = [stub for base, stub in bases.items() if base in reached and header not in contents[base]]
        start = ["-include", stubs[0]] if stubs else []
        done = compiler(*STRICT, "-fsyntax-only", *start, "-include", header, "-x", "c++", os.devnull)
        return done.returncode and done.stderr

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        complaints = list(filter(None, pool.map(complaint, sorted(INCLUDE.rglob("*.hpp")))))
    assert not complaints, "\n".join(complaints)
