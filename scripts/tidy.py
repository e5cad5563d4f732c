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
FOLDERS = ["include", "src", "tools", "examples", "examples/starter", *(f"tests/{name}" for name in TESTS)]
REPEATED_NAMES = ["main", "LLVMFuzzerTestOneInput", "Namesake"]
SCHEMAS = [
    "examples/npu_backend.fbs",
    "examples/starter/tiny.fbs",
    *(f"tests/unit/serialize/{name}.fbs" for name in ("wire", "odd")),
]
# The other folders are quicker as hosts of lowering::compiled.
HEADER_ONLY = ["include", "src", "tests/hosts", "tests/consume/host"]
FLAGS = ["-std=c++20", "-DLOWERING_WITH_ZLIB", '-DLOWERING_SAMPLES="samples"', f"-I{ROOT}/include", f"-I{ROOT}/tools"]
FLAGS += ["-isystem/usr/include/eigen3", "-DLOWERING_KERNELS=baseline_kernels"]


def inclusion(source: Path, number: int) -> list[str]:
    """The lines that include a file in a joined unit. Renaming `main` would rename lowering::main too."""
    text = source.read_text()
    keeps_names = source.suffix != ".cpp" or re.search(r"lowering::main\(|lowering/command/", text)
    renamed = [] if keeps_names else REPEATED_NAMES
    redefined = re.findall(r"^#define (LOWERING_EXTERN_\w+)$", text, re.MULTILINE)
    return [
        *(f"#define {word} {word}_{number}" for word in renamed),
        *(f"#undef {macro}" for macro in redefined),
        f'#include "{source}"  // NOLINT',
        *(f"#undef {word}" for word in renamed),
    ]


def unity_source(name: str) -> str:
    folder, lines = ROOT / name, []
    others = [ROOT / other for other in FOLDERS if other.startswith(f"{name}/")]
    for number, source in enumerate(sorted(folder.rglob("*.hpp")) + sorted(folder.rglob("*.cpp"))):
        if not any(source.is_relative_to(other) for other in others):
            lines += inclusion(source, number)
    return "\n".join(lines) + "\n"


def generate_headers(scratch: Path) -> None:
    generator = scratch / "wire_generator"
    subprocess.run(["c++", *FLAGS, ROOT / "src/wire_generator.cpp", "-lflatbuffers", "-o", generator], check=True)
    for schema in SCHEMAS:
        subprocess.run([generator, ROOT / schema, scratch / f"{Path(schema).stem}_wire.hpp"], check=True)
    subprocess.run(["flatc", "--cpp", "-o", scratch, ROOT / "tests/unit/serialize/wire.fbs"], check=True)


def tidy(scratch: Path, name: str) -> bool:
    folder, unit = ROOT / name, scratch / f"{name.replace('/', '_')}.cpp"
    unit.write_text(unity_source(name))
    options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}", f"--header-filter=^{re.escape(str(folder))}/"]
    command = ["clang-tidy-16", *options, str(unit), "--", f"-I{folder}", f"-isystem{scratch}", *FLAGS]
    command += [] if name in HEADER_ONLY else ["-DLOWERING_COMPILED"]
    done = subprocess.run(command, capture_output=True, text=True)
    print(f"clang-tidy {name}: ok" if done.returncode == 0 else done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", default=FOLDERS)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        generate_headers(Path(scratch))
        passed = list(pool.map(partial(tidy, Path(scratch)), options.folders))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
