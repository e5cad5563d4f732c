"""A small PyTorch program as lines of text, which can be run, exported, printed and cut down."""

import re
from dataclasses import dataclass, field, replace

import torch
import torch.nn.functional as F
from torch._higher_order_ops import while_loop
from torch.ao.quantization.fx import _decomposed  # noqa: F401 (it registers the quantize ops)
from torch.export import Dim

from cases import Case, Net

VARIABLE = re.compile(r"\b[vx]\d+\b")
BUFFER = re.compile(r"\bm\.(\w+)")


def branch(test, yes, no, *operands):
    if torch.compiler.is_exporting():
        return torch.cond(test, lambda *t: fresh(yes(*t)), lambda *t: fresh(no(*t)), operands)
    both = yes(*operands), no(*operands)
    if (both[0].shape, both[0].dtype) != (both[1].shape, both[1].dtype):
        raise ValueError("the branches differ in type")
    return fresh(both[0 if test else 1])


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


NAMES = {"torch": torch, "F": F, "inf": torch.inf, "branch": branch, "repeat": repeat, "rounded": rounded}


@dataclass(frozen=True)
class Program:
    calls: list[tuple[torch.Tensor, ...]]  # the first is the example
    tolerance: float
    dynamic: tuple[int, ...] = ()  # axes, in every input
    flags: tuple[str, ...] = ()
    buffers: dict[str, torch.Tensor] = field(default_factory=dict)  # they may share memory
    lines: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()

    @property
    def inputs(self):
        return [f"x{i}" for i in range(len(self.calls[0]))]

    def source(self):
        body = [*self.lines, f"return {', '.join(self.outputs)},"]
        return "\n    ".join([f"def forward(m, {', '.join(self.inputs)}):", *body])

    def module(self):
        """With copies of the buffers that it reads, which share memory as the originals do."""
        names, used = dict(NAMES), set(BUFFER.findall(self.source()))
        exec(self.source(), names)
        storages, buffers = {}, {}
        for name, t in self.buffers.items():
            if name in used:
                storage = storages.setdefault(t.untyped_storage().data_ptr(), t.untyped_storage().clone())
                buffers[name] = t.new_empty(0).set_(storage, t.storage_offset(), t.shape, t.stride())
        return Net(names["forward"], **buffers).eval()

    def case(self):
        axes = dict.fromkeys(self.dynamic, Dim.AUTO)
        dynamic = dict.fromkeys(range(len(self.inputs)), axes) if axes else {}
        calibration = self.calls if "int8" in self.flags or "int16" in self.flags else []
        made = Case(self.module(), self.calls[0], self.calls[1:], dynamic, [], self.tolerance)
        return replace(made, flags=self.flags, calibration=calibration)

    def smaller(self):
        """Programs with one output or one line less. What read a line's result reads one of its operands."""
        for i in range(len(self.outputs)) if len(self.outputs) > 1 else ():
            yield replace(self, outputs=self.outputs[:i] + self.outputs[i + 1 :]).pruned()
        for i, line in reversed(list(enumerate(self.lines))):
            name, *operands = VARIABLE.findall(line) or [""]
            rest = self.lines[:i] + self.lines[i + 1 :]
            if not line.startswith(f"{name} = "):
                yield replace(self, lines=rest).pruned()
                continue
            for operand in dict.fromkeys(operands):
                lines, outputs = (tuple(re.sub(rf"\b{name}\b", operand, t) for t in ts) for ts in (rest, self.outputs))
                yield replace(self, lines=lines, outputs=outputs).pruned()

    def pruned(self):
        """Without the lines whose results nothing reads."""
        kept, read = [], set(self.outputs)
        for line in reversed(self.lines):
            name, assigns, _ = line.partition(" = ")
            if not (assigns and VARIABLE.fullmatch(name)) or name in read:
                kept.insert(0, line)
                read |= set(VARIABLE.findall(line))
        return replace(self, lines=tuple(kept))

    def __str__(self):
        def kind(t):
            return f"{str(t.dtype).removeprefix('torch.')}{list(t.shape)}"

        calls = "; ".join(", ".join(map(kind, call)) for call in self.calls)
        buffers = ", ".join(f"{name}: {kind(t)}" for name, t in self.module().named_buffers())
        return f"{self.source()}\n# calls: {calls}\n# buffers: {buffers}\n# flags: {' '.join(self.flags)}"
