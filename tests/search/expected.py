"""What a file must do in each call, by eager PyTorch and by the exported programs."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import cases
from harness.compare import difference
from program import Turn
from stability import FAILURES


@dataclass(frozen=True)
class Expected:
    turn: Turn
    outputs: list[np.ndarray] | None  # None if the call must fail
    may_fail: bool  # the exported program raises, or has other ranks. Eager PyTorch's value is right too.


class SqueezedAxes(TorchDispatchMode):
    """A file has the ranks of its export, so it fails a call in which squeeze() drops more axes than it did there."""

    count = 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result = op(*args, **(kwargs or {}))
        if op.overloadpacket is torch.ops.aten.squeeze:
            self.count += args[0].dim() - result.dim()
        return result


def squeezed_axes(program, turn):
    with SqueezedAxes() as watch:
        outcome(program.modules()[turn.entry], turn.inputs)
    return watch.count


def changes_ranks(program, turn, turns):
    if turn.is_usual or not any(
        "squeeze(" in line.replace("unsqueeze(", "") for line in program.entries[turn.entry].lines
    ):
        return False
    exported = next(each for each in turns if each.entry == turn.entry and each.is_usual)
    return squeezed_axes(program, turn) > squeezed_axes(program, exported)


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
        is_reranked = changes_ranks(program, turn, turns)
        have_values = eager is not None and exported is not None
        is_sure = have_values and not is_reranked and agree(exported, eager, program.tolerance)
        if is_sure or is_reranked or exported is None:
            found.append(Expected(turn, eager, may_fail=not is_sure))
        if program.has_state and not is_sure:
            break
    return found
