"""Converts a tiny instance of each architecture in transformers, timm and torchvision, and compares it with PyTorch."""

import argparse
import fnmatch
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import textwrap
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from exported import CACHE, is_settled
from harness.command import COMMAND, ROOT
from harness.isolate import Failed, isolated
from harness.recording import Recording
from harness.tflite import open_tflite
from judge import Verdict, convert, judge

HERE = Path(__file__).resolve().parent
PAGE = ROOT / "docs" / "architectures.md"
COLUMNS = {"tflite": "LiteRT", "executorch": "ExecuTorch", "int8": "LiteRT in int8"}
LEAST_DECIBELS = 10  # a conversion promises 15 by its own interpreter, on more samples than are checked here

INTRODUCTION = """# Architectures

`make zoo` writes this page. It builds a tiny instance of each architecture that `transformers`, `timm` and
`torchvision` offer, with random weights, and converts each one that PyTorch exports. A float file is right if two
calls are within a thousandth of PyTorch's largest value. An int8 file is calibrated on four samples, and is right if
two of those come out at {decibels} dB or more on LiteRT. It may keep layers in wider types to get there.

Of {offered} architectures, {exported} could be shrunk, called and exported by rules that name no model.
The rest are not listed.
"""


def decibels(got, wanted):
    finite = np.isfinite(wanted)
    noise = np.square(got[finite] - wanted[finite].astype(np.float64)).sum()
    return 10 * np.log10(np.square(wanted[finite].astype(np.float64)).sum() / noise) if noise != 0 else np.inf


def joined(arrays):
    return np.concatenate([each.ravel() for each in arrays])


def lowest_decibels(path, recording):
    run = open_tflite(path)
    got = zip(*(run(call.inputs) for call in recording.calls), strict=True)
    wanted = zip(*(call.outputs for call in recording.calls), strict=True)
    pairs = [(joined(ours), joined(theirs)) for ours, theirs in zip(got, wanted, strict=True)]
    return np.min([decibels(got, wanted) for got, wanted in pairs if wanted.dtype.kind == "f"])


def judge_in_int8(folder):
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.tflite")
        flags = ["--quantize", "int8", "--calibrate", folder / "samples.npz", "--threads", "1"]
        if (verdict := convert(folder, flags, "tflite", path)).kind != "ok":
            return verdict
        try:
            lowest = isolated(partial(lowest_decibels, path, Recording.load(folder / "data.npz")))
        except Failed as failure:
            return Verdict("invalid", str(failure))
    return Verdict("ok" if lowest >= LEAST_DECIBELS else "wrong", f"{lowest:.1f} dB")


def verdicts_of(folder, command):
    """They are kept for the command that gave them, so that a run which was stopped goes on."""
    kept = folder / f"verdicts-{command}.json"
    if not kept.exists():
        found = {name: judge_in_int8(folder) if name == "int8" else judge(folder, name) for name in COLUMNS}
        kept.write_text(json.dumps({name: vars(verdict) for name, verdict in found.items()}))
    return {name: Verdict(**verdict) for name, verdict in json.loads(kept.read_text()).items()}


def page(results, offered):
    def word(verdict):
        return "right" if verdict.kind == "ok" else verdict.kind

    def table(first, rows):
        return [
            f"| {first} | {' | '.join(COLUMNS.values())} |",
            "|---" * 4 + "|",
            *(f"| {' | '.join(row)} |" for row in rows),
            "",
        ]

    counts = [Counter(word(each[column]) for each in results.values()) for column in COLUMNS]
    lines = [INTRODUCTION.format(decibels=LEAST_DECIBELS, offered=offered, exported=len(results))]
    lines += table("Result", [[kind, *(str(each[kind]) for each in counts)] for kind in sum(counts, Counter())])
    flawed = {name: each for name, each in results.items() if any(v.kind != "ok" for v in each.values())}
    lines += ["## Not right everywhere", ""]
    lines += table("Architecture", [[f"`{name}`", *map(word, each.values())] for name, each in flawed.items()])
    for library in ("transformers", "timm", "torchvision"):
        names = [
            name.removeprefix(f"{library}.")
            for name in results
            if name.startswith(f"{library}.") and name not in flawed
        ]
        lines += [
            f"## Right everywhere, of {library}",
            "",
            textwrap.fill(", ".join(f"`{name}`" for name in names), 120, break_on_hyphens=False),
            "",
        ]
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(prog="make zoo ARGS=", description=__doc__)
    parser.add_argument("only", nargs="*", metavar="GLOB", help="such as 'timm.*'; without any, it writes the page too")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many to judge at once")
    parser.add_argument("--no-export", action="store_true", help="judge what has been exported so far")
    options = parser.parse_args()
    patterns, root = options.only or ["*"], CACHE / "zoo"
    if not options.no_export:
        subprocess.run([sys.executable, HERE / "export_zoo.py", root, *patterns], check=True)
    offered = [each for each in sorted(root.iterdir()) if any(fnmatch.fnmatch(each.name, glob) for glob in patterns)]
    folders = [each for each in offered if is_settled(each) and (each / "samples.npz").exists()]
    if unmatched := [glob for glob in patterns if not fnmatch.filter((each.name for each in folders), glob)]:
        sys.exit(f"No exported architecture matches {', '.join(unmatched)}.")

    results, command = {}, hashlib.sha256(COMMAND.read_bytes()).hexdigest()[:8]
    with ProcessPoolExecutor(options.jobs) as pool:
        for folder, verdicts in zip(folders, pool.map(partial(verdicts_of, command=command), folders), strict=True):
            results[folder.name] = verdicts
            for column, verdict in verdicts.items():
                if verdict.kind != "ok":
                    print(f"{verdict.kind:8} {folder.name} on {column}: {verdict.why}", flush=True)
    for column in COLUMNS:
        print(f"{column}:", dict(Counter(each[column].kind for each in results.values())))
    if not options.only:
        PAGE.write_text(page(results, len(offered)))
    kinds = {verdict.kind for each in results.values() for verdict in each.values()}
    return 0 if kinds <= {"ok", "refused"} else 1


if __name__ == "__main__":
    sys.exit(main())
