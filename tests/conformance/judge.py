"""Converts a case, and decides whether the file computes what PyTorch did."""

import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import census
from harness.command import lowering, suffix_of
from harness.isolate import Failed, isolated
from harness.pte import open_executorch
from harness.recording import Recording
from harness.runtimes import OPENERS

LARGEST_SHARE = {"weights-float16": 0.55, "weights-int8": 0.3, "weights-int4": 0.2}  # of the archive's size
RUNTIMES = OPENERS | {".pte": {"ExecuTorch": open_executorch}}


@dataclass
class Verdict:
    """The kinds are ok, skipped and refused, and the faults: crash, invalid, wrong and unquantized."""

    kind: str
    why: str = ""


def convert(folder: Path, flags: list[str], target: str, output: Path) -> Verdict:
    return convert_archives([folder / "model.pt2"], flags, target, output)


def convert_archives(archives: list[Path], flags: list[str], target: str, output: Path) -> Verdict:
    if (samples := archives[0].with_name("calibration.npz")).exists():
        flags = [*flags, "--calibrate", samples]
    try:
        done = lowering("convert", *archives, "-o", output, "--target", target, *flags)
    except subprocess.TimeoutExpired as error:
        return Verdict("crash", f"no answer in {error.timeout} s")
    why = " ".join(done.stderr.split())[:300]
    if done.returncode == 1 and why and not output.exists():
        return Verdict("refused", why)
    if done.returncode != 0 or not output.exists():
        return Verdict("crash", f"exit status {done.returncode}: {why}")
    return Verdict("ok")


def convert_with_bounds(folder: Path, flags: list[str], recording: Recording, output: Path) -> Verdict:
    """Follows the advice for each size that has no bound. A recording passes its state in and out."""
    verdict = convert(folder, [*flags, "--state=explicit"], "executorch", output)
    if advice := re.search(r"--max-dim (\S+)=N", verdict.why):
        axis = int(advice[1].split(":")[-1])
        longest = max(x.shape[axis] for call in recording.calls for x in call.inputs if x.ndim > axis)
        return convert_with_bounds(folder, [*flags, f"--max-dim={advice[1]}={longest}"], recording, output)
    return verdict


def check_values(path: Path, recording: Recording, tolerance: float) -> Verdict:
    """A later runtime stands in only where an earlier one cannot run the file, never where it is wrong."""
    failures = []
    for runtime, opener in RUNTIMES[path.suffix].items():
        try:
            problem = isolated(lambda opener=opener: recording.replay(opener(path), tolerance), 600)
        except Failed as failure:
            failures.append(f"{runtime}: {failure}")
            continue
        return Verdict("wrong", f"on {runtime}, {problem}") if problem else Verdict("ok", runtime)
    return Verdict("invalid", "; ".join(failures))


def check_form(path: Path, folder: Path, facts: dict, target: str, outputs: int) -> Verdict:
    if strangers := census.strangers(path, target):
        return Verdict("invalid", f"{target} has no {', '.join(sorted(strangers))}")
    if facts["integer"] and path.suffix != ".pte" and not census.is_integer(census.operators(path), outputs):
        return Verdict("unquantized", "float arithmetic between the ends")
    share = path.stat().st_size / (folder / "model.pt2").stat().st_size
    if any(share > LARGEST_SHARE[flag] for flag in facts["flags"] if flag in LARGEST_SHARE):
        return Verdict("unquantized", f"{share:.0%} of the archive's size")
    return Verdict("ok")


def judge(folder: Path, target: str) -> Verdict:
    if (excuse := folder / "unexportable.txt").exists():
        return Verdict("skipped", excuse.read_text().splitlines()[0])
    facts = {"flags": []} | json.loads((folder / "case.json").read_text())
    if {target, suffix_of(target)[1:]} & set(facts["skip"]):
        return Verdict("skipped", "the format cannot express it")

    recording = Recording.load(folder / "data.npz")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / f"model{suffix_of(target)}"
        if path.suffix == ".pte":
            verdict = convert_with_bounds(folder, facts["flags"], recording, path)
        else:
            verdict = convert(folder, facts["flags"], target, path)
        if verdict.kind != "ok":
            return verdict
        try:
            verdict = isolated(partial(check_form, path, folder, facts, target, len(recording.calls[0].outputs)))
        except Failed as failure:
            return Verdict("invalid", str(failure))
        return check_values(path, recording, facts["tolerance"]) if verdict.kind == "ok" else verdict
