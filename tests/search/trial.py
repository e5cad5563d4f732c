"""Exports one program, converts it, and compares each format's file with PyTorch on the format's own runtime."""

import contextlib
import io
import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import cases
from grow import can_judge
from harness.command import suffix_of
from harness.compare import difference
from harness.recording import Call, Recording
from judge import Verdict, check_values, convert

FAULTS = ("wrong", "invalid", "crash")
WITHOUT_INT64_OR_DYNAMIC_SIZES = ("tosa", "exynos", "qualcomm")


def recorded(program, calls, report):
    """PyTorch's results. The file's inputs beyond the program's are buffers, which start as they were exported."""
    module = program.module()
    inputs = json.loads(report.read_text())["entries"][0]["inputs"]
    state = cases.arrays([module.get_buffer(each["name"]) for each in inputs[len(program.inputs) :]])
    return Recording([Call(cases.arrays(call), cases.results(module, call)) for call in calls], state)


class LargestInteger(TorchDispatchMode):
    largest = 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result = op(*args, **(kwargs or {}))
        for t in tree_leaves((result, args)):
            if isinstance(t, torch.Tensor) and not t.is_floating_point() and t.numel():
                self.largest = max(self.largest, t.double().abs().max().item())
        return result


def needs_int64(program, calls):
    with LargestInteger() as watch:
        for call in calls:
            cases.results(program.module(), call)
    return watch.largest >= 2**31


def accepted_calls(program, exported):
    """The calls that the export's guards let through, and on which it agrees with the program."""
    calls, replay, eager = [], exported.module(), program.module()
    for call in program.calls:
        try:
            got = cases.results(replay, call)
        except (AssertionError, RuntimeError):
            continue
        wanted = cases.results(eager, call)
        if len(got) != len(wanted) or any(map(partial(difference, tolerance=program.tolerance), got, wanted)):
            break
        calls.append(call)
    return calls


class Trial:
    """Raises if PyTorch cannot export the program."""

    def __init__(self, program, core, folder):
        torch.compiler.reset()
        self.program, self.folder = program, folder
        made = program.case()
        exported = cases.export(made, core)
        torch.export.save(exported, folder / "model.pt2")
        if made.calibration:
            columns = zip(*map(cases.arrays, made.calibration), strict=True)
            np.savez(folder / "calibration.npz", *map(np.stack, columns))
        self.calls = accepted_calls(program, exported)
        if not self.calls:
            raise ValueError("the export does not compute the program")

    def judge(self, target):
        report = self.folder / "report.json"
        calls, flags = self.calls, [*self.program.flags, "--report", report]
        if (
            target in WITHOUT_INT64_OR_DYNAMIC_SIZES and self.program.dynamic
        ):  # the last call has other sizes than the example
            calls = calls[-1:]
            flags += [f"--dim={i}:{a}={x.shape[a]}" for i, x in enumerate(calls[0]) for a in self.program.dynamic]
        path = self.folder / f"{target}{suffix_of(target)}"
        path.unlink(missing_ok=True)
        if target == "executorch":
            flags += ["--state=explicit"]
            longest = {
                (i, a): max(call[i].shape[a] for call in calls)
                for i in range(len(calls[0]))
                for a in self.program.dynamic
            }
            flags += [f"--max-dim={i}:{a}={length}" for (i, a), length in longest.items()]
        verdict = convert(self.folder, flags, target, path)
        if verdict.kind == "refused" and "a bug in the pass" in verdict.why:
            return Verdict("crash", verdict.why)
        if verdict.kind != "ok":
            return verdict
        if target in WITHOUT_INT64_OR_DYNAMIC_SIZES and needs_int64(self.program, calls):
            return Verdict("skipped", "a note says that values must fit in int32")
        return check_values(path, recorded(self.program, calls, report), self.program.tolerance)


def verdicts(program, core, targets, keep=None):
    """By target. Empty if PyTorch cannot export the program."""
    with tempfile.TemporaryDirectory() as scratch:
        try:
            with contextlib.redirect_stderr(io.StringIO()):  # a failed export prints its graph
                trial = Trial(program, core, keep or Path(scratch))
        except Exception:
            return {}
        return {target: trial.judge(target) for target in targets}


def shrunk(program, core, target, kind):
    """A program with the same kind of fault, from which no single line or output can be taken."""

    def has_fault(candidate):
        found = can_judge(candidate) and verdicts(candidate, core, [target])
        return bool(found) and found[target].kind == kind

    while smaller := next(filter(has_fault, program.smaller()), None):
        program = smaller
    return program
