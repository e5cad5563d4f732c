"""Exports one program, converts it, and compares each format's file with PyTorch on the format's own runtime."""

import contextlib
import io
import json
import tempfile
from pathlib import Path

import numpy as np
import torch
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import cases
from app import check_calls
from expected import expectations
from harness.command import suffix_of
from judge import Verdict, convert_archives
from stability import can_judge

FAULTS = ("wrong", "invalid", "crash")
ACCELERATORS = ("tosa", "exynos", "qualcomm")  # they have no int64, no dynamic sizes, and no way to fail


class LargestInteger(TorchDispatchMode):
    largest = 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result = op(*args, **(kwargs or {}))
        for t in tree_leaves((result, args)):
            if isinstance(t, torch.Tensor) and not t.is_floating_point() and t.numel():
                self.largest = max(self.largest, t.double().abs().max().item())
        return result


def needs_int64(program, turns):
    modules = program.modules()
    with LargestInteger() as watch:
        for turn in turns:
            cases.results(modules[turn.entry], turn.inputs)
    return watch.largest >= 2**31


def returns_a_selection(exported):
    results = tree_leaves(exported.graph.output_node().args)
    return any(free_unbacked_symbols(node.meta["val"]) for node in results)


class Trial:
    """Raises if PyTorch cannot export the program."""

    def __init__(self, program, core, folder):
        self.program, self.folder, self.replays = program, folder, []
        self.can_pad = True
        self.archives = [folder / f"entry{i}.pt2" for i in range(len(program.entries))]
        for entry, archive in enumerate(self.archives):
            torch.compiler.reset()
            exported = cases.export(program.case(entry), core)
            torch.export.save(exported, archive)
            self.replays.append(exported.module())
            self.can_pad &= not returns_a_selection(exported)
        if program.is_calibrated:
            columns = zip(*map(cases.arrays, program.calls), strict=True)
            np.savez(folder / "calibration.npz", *map(np.stack, columns))
        self.expected = expectations(program, self.replays, program.turns())
        self.sure = [expected.turn for expected in self.expected if not expected.may_fail]
        if not self.sure or self.sure[0].number != 0:
            raise ValueError("the export does not compute the program")

    def state_flags(self, target):
        has_variables = target == "tflite" or (target == "executorch" and len(self.archives) == 1)
        state = self.program.state
        return [f"--state={state}"] if state == "explicit" or (state == "variables" and has_variables) else []

    def size_flags(self, option, turns):
        longest = {(i, a): max(turn.inputs[i].shape[a] for turn in turns) for i, a in self.program.dynamic}
        return [f"{option}={i}:{a}={length}" for (i, a), length in longest.items()]

    def judge(self, target):
        if target == "tosa" and len(self.archives) > 1:
            return Verdict("skipped", "the format has one entry point")
        report, path = self.folder / "report.json", self.folder / f"{target}{suffix_of(target)}"
        expected, flags = self.expected, [*self.program.flags, *self.state_flags(target), "--report", report]
        if target in ACCELERATORS:
            turns = self.sure
            if self.program.dynamic:  # the last usual call has other sizes than the example
                turns = [turn for turn in turns if turn.is_usual][-1:]
            expected = [each for each in expectations(self.program, self.replays, turns) if not each.may_fail]
            flags += self.size_flags("--dim", turns)
        if self.can_pad and (self.program.pads or (target in ACCELERATORS and self.program.selects)):
            flags += ["--pad-to-bounds"]
        if target == "executorch":
            flags += self.size_flags("--max-dim", self.sure)

        path.unlink(missing_ok=True)
        verdict = convert_archives(self.archives, flags, target, path)
        if verdict.kind == "refused" and "a bug in the pass" in verdict.why:
            return Verdict("crash", verdict.why)
        if verdict.kind != "ok":
            return verdict
        if not expected or (target in ACCELERATORS and needs_int64(self.program, [each.turn for each in expected])):
            return Verdict("skipped", "no call is within what the target has")
        return check_calls(path, json.loads(report.read_text())["entries"], self.program, expected)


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
