"""Runs PyTorch's operator samples on LiteRT's GPU accelerator in float16, at large and at small magnitudes.

An output counts if float16 can hold all of it. So does each element of it that does not hang on the last bit of an
input. beyond_half.txt lists the operators that are known to fail, with the reasons.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import torch

from cases import results
from exported import case_folders
from harness.command import lowering
from harness.devices import open_gpu
from harness.isolate import Failed, isolated
from harness.recording import numbered

GAINS = (1, 2**7, 2**10, 2**-6, 2**-11)  # the samples lie within 9 of zero
TOLERANCE = 0.02  # a share of the largest magnitude in an output
HIGHEST, LEAST_NORMAL, LAST_BIT = 65504, 2**-14, 2**-10
KNOWN = Path(__file__).with_name("beyond_half.txt")


def scaled(x, gain):
    return np.array(x * gain, np.float16).astype(x.dtype) if x.dtype.kind == "f" else x


def nudged(x, random):
    return np.array(x * (1 + LAST_BIT * random.choice([-1, 1], x.shape)), x.dtype) if x.dtype.kind == "f" else x


def gaps(got, wanted):
    return np.nan_to_num(np.abs(got.astype(np.float64).reshape(wanted.shape) - wanted), nan=np.inf)


def expectations(module, inputs):
    """For each output: its values, which of them count, and how far off they may be."""
    random = np.random.default_rng(0)
    calls = [inputs] + [[nudged(x, random) for x in inputs] for _ in range(6)]
    for wanted, *nearby in zip(*(results(module, tuple(map(torch.tensor, call))) for call in calls), strict=True):
        is_float = wanted.dtype.kind == "f"
        counts = np.isfinite(wanted)
        counts = counts & (not is_float or np.abs(wanted[counts]).max(initial=0) < 0.98 * HIGHEST)
        allowed = max(TOLERANCE * np.abs(wanted[counts]).max(initial=0), LEAST_NORMAL) if is_float else 0
        for other in nearby:
            counts = counts & (gaps(other, wanted) <= allowed / 4)
        yield wanted, counts, allowed


def trials_of(folder):
    """By gain, the inputs and what is expected of them. PyTorch refuses some, such as a probability above 1."""
    module, trials = torch.export.load(folder / "model.pt2").module(), {}
    given = numbered(np.load(folder / "data.npz"), "call0_in")
    for gain in GAINS:
        inputs = [scaled(x, gain) for x in given]
        if any(np.isinf(x).sum() > np.isinf(original).sum() for x, original in zip(inputs, given, strict=True)):
            continue  # float16 cannot hold the input itself
        try:
            trials[gain] = inputs, list(expectations(module, inputs))
        except RuntimeError:
            continue
    return trials


def faults_of(path, trials):
    run, faults = open_gpu(path, whole=False, half=True), []
    for gain, (inputs, expected) in trials.items():
        for got, (wanted, counts, allowed) in zip(run(inputs), expected, strict=True):
            if (error := gaps(got, wanted)[counts].max(initial=0)) > allowed:
                faults.append(f"times {gain:.2g} it is off by {error:.2g}, allowed {allowed:.2g}")
    return faults


def judge(folder, path):
    done = lowering("convert", folder / "model.pt2", "-o", path, "--target", "tflite-gpu", "--min-sqnr", "none")
    if done.returncode != 0:
        return "refused", done.stderr.splitlines()[0]
    trials = trials_of(folder)
    try:
        faults = isolated(lambda: faults_of(path, trials))
    except Failed as failure:
        faults = [str(failure)]
    return "wrong" if faults else "right", "; ".join(faults)


def main():
    parser = argparse.ArgumentParser(prog="make test-half ARGS=", description=__doc__)
    parser.add_argument("only", nargs="*", default=["*"], metavar="GLOB", help="only the cases with a matching name")
    known = {line.split(":")[0] for line in KNOWN.read_text().splitlines()}
    verdicts = Counter()
    with tempfile.TemporaryDirectory() as scratch, np.errstate(all="ignore"):
        for folder in case_folders("opinfo", False, parser.parse_args().only):
            if not (folder / "case.json").exists():
                continue
            verdict, why = judge(folder, Path(scratch) / "model.tflite")
            if verdict == "wrong" and folder.name.rpartition("-")[0] in known:
                verdict = "known"
            elif verdict != "right":
                print(f"{verdict:8} {folder.name}: {why}", flush=True)
            verdicts[verdict] += 1
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    return int(verdicts["wrong"] > 0 or not verdicts["right"])


if __name__ == "__main__":
    sys.exit(main())
