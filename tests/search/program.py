"""A small PyTorch module as lines of text, which can be run, exported, printed and cut down."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import torch
from torch.export import Dim

from cases import Case, Net
from helpers import NAMES

VARIABLE = re.compile(r"\b[vx]\d+\b")
BUFFER = re.compile(r"\bm\.(\w+)")
Inputs = tuple[torch.Tensor, ...]


@functools.lru_cache(8)
def function_of(source):
    names = dict(NAMES)
    exec(source, names)
    return names["forward"]


@dataclass(frozen=True)
class Entry:
    """The body of one entry point."""

    lines: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()

    def source(self, inputs):
        body = [*self.lines, f"return {', '.join(self.outputs)},"]
        return "\n    ".join([f"def forward(m, {', '.join(inputs)}):", *body])

    def smaller(self) -> Iterator["Entry"]:
        """With one output or one line less. What read a line's result reads one of its operands."""
        for i in range(len(self.outputs)) if len(self.outputs) > 1 else ():
            yield Entry(self.lines, without(self.outputs, i)).pruned()
        for i, line in reversed(list(enumerate(self.lines))):
            name, *operands = VARIABLE.findall(line) or [""]
            rest = without(self.lines, i)
            if not line.startswith(f"{name} = "):
                yield Entry(rest, self.outputs).pruned()
                continue
            for operand in dict.fromkeys(operands):
                lines, outputs = (tuple(re.sub(rf"\b{name}\b", operand, t) for t in ts) for ts in (rest, self.outputs))
                yield Entry(lines, outputs).pruned()

    def pruned(self):
        """Without the lines whose results nothing reads."""
        kept, read = [], set(self.outputs)
        for line in reversed(self.lines):
            name, assigns, _ = line.partition(" = ")
            if not (assigns and VARIABLE.fullmatch(name)) or name in read:
                kept.insert(0, line)
                read |= set(VARIABLE.findall(line))
        return Entry(tuple(kept), self.outputs)


class Turn(NamedTuple):
    """One call of one entry point. Only an unusual one may raise."""

    number: int  # of the call
    entry: int
    inputs: Inputs
    is_usual: bool


@dataclass(frozen=True)
class Program:
    calls: list[Inputs]  # the first is the example
    tolerance: float
    dynamic: tuple[tuple[int, int], ...] = ()  # an input and its axis
    flags: tuple[str, ...] = ()
    buffers: dict[str, torch.Tensor] = field(default_factory=dict)  # they may share memory
    entries: tuple[Entry, ...] = (Entry(),)  # all take the same inputs, and have all the buffers
    unusual_calls: tuple[Inputs, ...] = ()  # they come last
    state: str | None = None  # what --state asks for, where the target can do that
    pads: bool = False  # whether to ask for --pad-to-bounds, where that leaves the outputs as they are
    selects: bool = False  # a result may be empty, or the NaN of an empty mean

    @property
    def inputs(self):
        return [f"x{i}" for i in range(len(self.calls[0]))]

    @property
    def has_state(self):
        return any("m.memory" in line or "m.alias" in line for entry in self.entries for line in entry.lines)

    @property
    def is_calibrated(self):
        return "int8" in self.flags or "int16" in self.flags

    def with_last(self, **changes):
        """With other lines or outputs in the last entry point."""
        return replace(self, entries=(*self.entries[:-1], replace(self.entries[-1], **changes)))

    def turns(self):
        """Each call goes to every entry point, and a different one has it first each time."""
        count = len(self.entries)
        calls = enumerate([*self.calls, *self.unusual_calls])
        return [Turn(n, (n + i) % count, call, n < len(self.calls)) for n, call in calls for i in range(count)]

    def fresh_buffers(self):
        """Copies of those that are read, which share memory as the originals do."""
        used = {name for entry in self.entries for line in entry.lines for name in BUFFER.findall(line)}
        storages, buffers = {}, {}
        for name, t in self.buffers.items():
            if name in used:
                storage = storages.setdefault(t.untyped_storage().data_ptr(), t.untyped_storage().clone())
                buffers[name] = t.new_empty(0).set_(storage, t.storage_offset(), t.shape, t.stride())
        return buffers

    def modules(self):
        """One for each entry point, on the same buffers."""
        buffers = self.fresh_buffers()
        return [Net(function_of(entry.source(self.inputs)), **buffers).eval() for entry in self.entries]

    def case(self, entry):
        dynamic = {}
        for index, axis in self.dynamic:
            dynamic.setdefault(index, {})[axis] = Dim.AUTO
        return Case(self.modules()[entry], tuple(x.clone() for x in self.calls[0]), dynamic=dynamic)

    def smaller(self) -> Iterator["Program"]:
        """With one entry point, one unusual call, one output or one line less."""
        for i in range(len(self.entries)) if len(self.entries) > 1 else ():
            yield replace(self, entries=without(self.entries, i))
        for calls in ([()] if self.unusual_calls else []) + [(call,) for call in self.unusual_calls]:
            if len(calls) < len(self.unusual_calls):
                yield replace(self, unusual_calls=calls)
        for i, entry in enumerate(self.entries):
            for part in entry.smaller():
                yield replace(self, entries=(*self.entries[:i], part, *self.entries[i + 1 :]))

    def __str__(self):
        def listed(calls):
            return "; ".join(", ".join(map(described, call)) for call in calls)

        facts = {
            "calls": listed(self.calls),
            "unusual calls": listed(self.unusual_calls),
            "buffers": ", ".join(f"{name}: {described(t)}" for name, t in self.fresh_buffers().items()),
            "flags": " ".join(self.flags),
            "where they apply": f"--state {self.state} " * bool(self.state) + "--pad-to-bounds" * self.pads,
        }
        sources = [entry.source(self.inputs) for entry in self.entries]
        return "\n".join(sources + [f"# {name}: {fact}" for name, fact in facts.items() if fact])


def without(items, index):
    return items[:index] + items[index + 1 :]


def described(t):
    if t.dim() == 1 and len(t) <= 2 and not t.is_floating_point():
        return f"tensor({t.tolist()})"
    is_channels_last = not t.is_contiguous() and t.dim() == 4 and t.is_contiguous(memory_format=torch.channels_last)
    return f"{str(t.dtype).removeprefix('torch.')}{list(t.shape)}{' with channels last' * is_channels_last}"
