"""What a file must do in each call, by eager PyTorch and by the exported programs."""

from dataclasses import dataclass

import numpy as np

import cases
from harness.compare import difference
from program import Turn
from stability import FAILURES


@dataclass(frozen=True)
class Expected:
    turn: Turn
    outputs: list[np.ndarray] | None  # None if the call must fail
    may_fail: bool  # the exported program raises. Where eager PyTorch gives a value, that is right too.


def outcome(module, inputs):
    try:
        return cases.results(module, inputs)
    except FAILURES:
        return None


def agree(got, wanted, tolerance):
    return len(got) == len(wanted) and not any(difference(a, b, tolerance) for a, b in zip(got, wanted, strict=True))


def share_buffers(replays, buffers):
    """Puts the exported programs on one set of buffers, as the module's entry points are."""
    for replay in replays:
        for name, buffer in buffers.items():
            if hasattr(replay, name):
                setattr(replay, name, buffer)


def expectations(program, replays, turns):
    """For the turns that PyTorch is of one mind about. State is unknown after an error, so that ends the list."""
    share_buffers(replays, program.fresh_buffers())
    modules, found = program.modules(), []
    for turn in turns:
        eager, exported = outcome(modules[turn.entry], turn.inputs), outcome(replays[turn.entry], turn.inputs)
        is_sure = eager is not None and exported is not None and agree(exported, eager, program.tolerance)
        if is_sure or exported is None:
            found.append(Expected(turn, eager, may_fail=not is_sure))
        if program.has_state and not is_sure:
            break
    return found
