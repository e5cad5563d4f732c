"""Seeds the libFuzzer targets and runs them. Their corpora, logs and findings stay in build-fuzz/."""

import argparse
import io
import json
import os
import random
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from harness.archives import CONSTANTS, PROGRAM, WEIGHTS, Archive, pickled_weights, zipped
from harness.command import ROOT
from harness.samples import sample

BUILD = ROOT / "build-fuzz"
LONGEST_PROGRAM = 16_000
# Recording where each block was allocated would halve the speed. Run a finding again to see that.
QUICK_SANITIZERS = {
    "ASAN_OPTIONS": "malloc_context_size=0:quarantine_size_mb=32",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


def zip_seeds() -> Iterator[bytes]:
    meta = {"dtype": 7, "sizes": [{"as_int": 2}], "strides": [{"as_int": 1}], "storage_offset": {"as_int": 0}}
    config = {"config": {"w": {"path_name": "0", "use_pickle": False, "tensor_meta": meta}}}
    program = b'{"schema_version": {"major": 8, "minor": 0}}'
    new = {"archive_format": b"pt2", PROGRAM: program, WEIGHTS: json.dumps(config).encode(), "data/weights/0": bytes(8)}
    saved = zipped({"a/data.pkl": pickled_weights(config), "a/data/0": bytes(8)})
    old = {"serialized_exported_program.json": program, "serialized_state_dict.pt": saved}
    for entries in (new, old):
        yield from (zipped(entries, compression) for compression in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED))
    yield sample("custom_op").read_bytes()  # PyTorch writes zip64


def pickle_seeds() -> Iterator[bytes]:
    for name in ("feature_map", "streaming"):
        yield pickled_weights(Archive(sample(name)).json(WEIGHTS))


def npz_seeds() -> Iterator[bytes]:
    for save in (np.savez, np.savez_compressed):
        for array in (np.ones((2, 3), np.float32), np.asfortranarray(np.ones((2, 3, 2), np.int64)), np.bool_(True)):
            save(content := io.BytesIO(), x=array)
            yield content.getvalue()


def sizes_seeds() -> Iterator[bytes]:
    n, m = "Symbol('s0', positive=True, integer=True)", "Symbol('s11', integer=True)"
    for function in "Add Mul Min Max FloorDiv CleanDiv CeilDiv Mod PythonMod Pow".split():
        yield f"{function}(Add({n}, Mul(Integer(-2), {m})), Integer(3))".encode()
        yield f"{function}(Identity({n}), {m})".encode()


def convert_seeds() -> Iterator[bytes]:
    """The samples, and whatever the conformance run has exported."""
    chance = random.Random(0)
    for path in sorted([*ROOT.glob("samples/*.pt2"), *ROOT.glob("build-cases/*/*/model.pt2")]):
        if path.stat().st_size > 10 * LONGEST_PROGRAM:
            continue
        archive = Archive(path)
        program = json.loads(archive.entries[PROGRAM], object_hook=without_unread_fields, parse_constant=str)
        options = [chance.choice([0, 0, 1, 1, 2, 2, 2, 5, 6]), chance.choice([0] * 9 + [1, 2, 3]), 0]
        parts = {"program": program, "weights": archive.json(WEIGHTS), "constants": archive.json(CONSTANTS)}
        seed = json.dumps(parts | {"options": options}, separators=(",", ":")).encode()
        if len(seed) < LONGEST_PROGRAM:
            yield seed


def without_unread_fields(table: dict) -> dict:
    unread = {"metadata", "module_call_graph", "device", "requires_grad", "kind", "guards_code", "verifiers"}
    return {key: value for key, value in table.items() if key not in unread and value is not None}


SEEDS = {"convert": convert_seeds, "zip": zip_seeds, "pickle": pickle_seeds, "npz": npz_seeds, "sizes": sizes_seeds}


def fuzz(name: str, seconds: int) -> bool:
    corpus, log = BUILD / "corpus" / name, BUILD / f"{name}.log"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[name]()):
        (corpus / f"seed{number}").write_bytes(seed)
    options = [f"-max_total_time={seconds}", "-timeout=30", f"-artifact_prefix={BUILD}/{name}-"]
    if name == "convert":
        options.append("-entropic=0")  # with this much code, keeping that schedule takes most of the time
    with log.open("w") as file:
        command = [BUILD / "tests" / "fuzz" / f"fuzz_{name}", *options, corpus]
        done = subprocess.run(command, stderr=file, env=os.environ | QUICK_SANITIZERS)
    print(f"{name}: {log.read_text(errors='replace').splitlines()[-1] if done.returncode == 0 else f'see {log}'}")
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="make fuzz ARGS=", description=__doc__)
    parser.add_argument("targets", nargs="*", default=list(SEEDS), help=f"of {', '.join(SEEDS)} (default: all)")
    parser.add_argument("--seconds", type=int, default=600, help="for each target (default: 600)")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    with ThreadPoolExecutor(options.jobs) as pool:
        return 0 if all(list(pool.map(lambda name: fuzz(name, options.seconds), options.targets))) else 1


if __name__ == "__main__":
    sys.exit(main())
