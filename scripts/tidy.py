"""Runs clang-tidy on all the C++, or on the given folders.

Most of its time goes into the library's headers, once per translation unit. So each folder is joined into one unit.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TESTS = ["unit", "fuzz", "edits", "examples", "hosts", "runtime", "mistakes", "consume/host"]
FOLDERS = ["include", "src", "tools", "examples", *(f"tests/{name}" for name in TESTS)]
REPEATED_NAMES = ["main", "LLVMFuzzerTestOneInput", "Namesake"]
SCHEMAS = [ROOT / "examples/npu_backend.fbs", ROOT / "tests/unit/serialize/wire.fbs"]
FLAGS = ["-std=c++20", "-DLOWERING_WITH_ZLIB", '-DLOWERING_SAMPLES="samples"', f"-I{ROOT}/include", f"-I{ROOT}/tools"]
FLAGS += ["-isystem/usr/include/eigen3", "-DLOWERING_KERNELS=baseline_kernels"]


def unity_source(folder: Path) -> str:
    lines = []
    for number, source in enumerate(sorted(folder.rglob("*.hpp")) + sorted(folder.rglob("*.cpp"))):
        lines += [f"#define {name} {name}_{number}" for name in REPEATED_NAMES]
        lines += [f'#include "{source}"  // NOLINT']
        lines += [f"#undef {name}" for name in REPEATED_NAMES]
    return "\n".join(lines) + "\n"


def tidy(scratch: Path, name: str) -> bool:
    folder, unit = ROOT / name, scratch / f"{name.replace('/', '_')}.cpp"
    unit.write_text(unity_source(folder))
    options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}", f"--header-filter=^{re.escape(str(folder))}/"]
    command = ["clang-tidy-16", *options, str(unit), "--", f"-I{folder}", f"-isystem{scratch}", *FLAGS]
    done = subprocess.run(command, capture_output=True, text=True)
    print(f"clang-tidy {name}: ok" if done.returncode == 0 else done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", default=FOLDERS)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        subprocess.run(["flatc", "--cpp", "-o", scratch, *SCHEMAS], check=True)
        passed = list(pool.map(partial(tidy, Path(scratch)), options.folders))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
