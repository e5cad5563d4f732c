"""The names that a random program may use beside its variables."""

import contextlib

import torch
import torch.nn.functional as F
from torch._higher_order_ops import while_loop
from torch._subclasses import FakeTensorMode
from torch.ao.quantization.fx import _decomposed  # noqa: F401 (it registers the quantize ops)
from torch.utils._python_dispatch import _disable_current_modes


def branch(test, yes, no, *operands):
    if torch.compiler.is_exporting():
        return torch.cond(test, lambda *t: fresh(yes(*t)), lambda *t: fresh(no(*t)), operands)
    taken, other = (yes, no) if test else (no, yes)
    result = taken(*operands)
    with contextlib.suppress(IndexError):
        unused = for_its_type(other, operands)
        if (result.shape, result.dtype) != (unused.shape, unused.dtype):
            raise ValueError("the branches differ in type")
    return fresh(result)


def for_its_type(function, operands):
    try:
        return function(*operands)
    except IndexError:  # an index may be out of range in the branch that is not taken
        with _disable_current_modes(), FakeTensorMode(allow_non_fake_inputs=True):
            return function(*operands)


def repeat(times, step, x):
    if torch.compiler.is_exporting():
        start = (torch.zeros_like(times), fresh(x))
        return while_loop(lambda i, _: i < times, lambda i, t: (i + 1, fresh(step(t))), start)[1]
    x, once = fresh(x), step(x)
    if (x.shape, x.dtype) != (once.shape, once.dtype):
        raise ValueError("the loop changes the type")
    for _ in range(int(times)):
        x = fresh(step(x))
    return x


def fresh(x):
    """What a branch or a loop returns must have memory of its own, in one order."""
    return x.clone(memory_format=torch.contiguous_format)


def rounded(x, scale, zero_point, dtype):
    ops, limits = torch.ops.quantized_decomposed, torch.iinfo(dtype)
    how = scale, zero_point, limits.min, limits.max, dtype
    return ops.dequantize_per_tensor(ops.quantize_per_tensor(x, *how), *how)


def at_most(count, selected):
    torch._check(selected.shape[0] <= count)
    return selected


NAMES = {"torch": torch, "F": F, "inf": torch.inf} | {f.__name__: f for f in (branch, repeat, rounded, at_most)}
