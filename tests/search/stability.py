"""Decides whether PyTorch's results for a program are steady enough to judge a file by."""

import contextlib

import torch

from conditioning import Disturbed, Rounded, moves_little

MOST_ELEMENTS = 6000
FAILURES = (RuntimeError, IndexError, ValueError, TypeError, AssertionError, ZeroDivisionError, OverflowError)


def run(program, mode=None):
    """What each turn returns, or None where an unusual one raises."""
    modules, results = program.modules(), []
    memory = getattr(modules[0], "memory", None) if program.is_calibrated else None
    for turn in program.turns():
        inputs = [x.clone() for x in turn.inputs]
        for x in [*inputs, memory] if mode and mode.everywhere else ():
            if x is not None and x.is_floating_point():
                mode.disturb(x, False)
        try:
            with torch.no_grad(), mode or contextlib.nullcontext():
                outputs = modules[turn.entry](*inputs)
            results.append([y.clone() for y in outputs])
        except FAILURES:
            if turn.is_usual:
                raise
            results.append(None)
    return results


def noise_of(program):
    """The rounding error of one op, and whether every op has it."""
    if "int8" in program.flags or any("rounded(" in line for entry in program.entries for line in entry.lines):
        return 1 / 255, True
    if "weights-int8" in program.flags:
        return 1 / 127, True
    return (1e-3, True) if "--quantize" in program.flags else (1e-6, False)


def is_fit(y, program):
    if y.numel() > MOST_ELEMENTS or y.dim() > 5:
        return False
    return not y.isinf().any() if program.selects else y.numel() > 0 and y.isfinite().all()


def ends_alike(exact, disturbed, share):
    if exact is None or disturbed is None:
        return exact is disturbed
    return all(moves_little(a, b, share) for a, b in zip(exact, disturbed, strict=True))


def suits_fixed_scales(exact, noise, share):
    """One scale serves all calls, so a call whose output is far smaller than the others' is lost in their noise."""
    for output in zip(*filter(None, exact), strict=True):
        sizes = [max(y.abs().max().item(), 0.1) for y in output if y.is_floating_point() and y.numel()]
        if sizes and noise * max(sizes) > share * min(sizes):
            return False
    return True


def steady_results(program):
    """Those of run(), if they are tensors of a fit size that stay within a quarter of the tolerance under noise."""
    try:
        exact = run(program)
        if not all(is_fit(y, program) for outputs in exact for y in outputs or ()):
            return None
        noise, everywhere = noise_of(program)
        if program.is_calibrated and not suits_fixed_scales(exact, noise, program.tolerance / 4):
            return None
        trials = [(Disturbed(noise, seed, everywhere), 1 / 4) for seed in range(8 if everywhere else 4)]
        trials += [(Rounded(noise, 2 * seed, everywhere), 1 / 2) for seed in range(6 if everywhere else 0)]
        for mode, share in trials:
            pairs = zip(exact, run(program, mode), strict=True)
            if not all(ends_alike(a, b, program.tolerance * share) for a, b in pairs):
                return None
    except FAILURES:
        return None
    return exact


def can_judge(program):
    return steady_results(program) is not None
