"""Grows a seeded program line by line. A line stays if it runs on every call, and rounding errors move it little."""

import contextlib
import random
from dataclasses import dataclass, replace

import torch

from inputs import Calls
from program import VARIABLE, Entry, Program
from stability import FAILURES, can_judge, run, steady_results
from steps import remember, select
from themes import CHECKS, STATEFUL, STATEMENTS, THEMES, UNUSUAL_CALLS

STORAGE_TYPES = ("torch.int8", "torch.int8", "torch.uint8", "torch.int16")


@dataclass(frozen=True)
class Variable:
    name: str
    shape: tuple[int, ...]
    dtype: torch.dtype

    @property
    def rank(self):
        return len(self.shape)

    def along(self, axis):
        return (self.shape[axis],) + (1,) * (self.rank - axis - 1)

    def __str__(self):
        return self.name


class Grower:
    def __init__(self, seed):
        self.random, self.generator = random.Random(seed), torch.Generator().manual_seed(seed)
        self.theme = list(THEMES)[seed % len(THEMES)]
        self.is_quantized = self.theme in ("calibrated", "streams", "rounded")
        self.program = self.start()
        self.buffers = dict(self.program.buffers)
        self.variables = []

    def pick(self, *options):
        return self.random.choice(options)

    def chance(self, probability):
        return self.random.random() < probability

    def axis(self, v):
        return self.random.randrange(v.rank)

    def variable(self, like=None):
        alike = [v for v in self.variables if like and v.shape == like.shape]
        return self.pick(*(alike if alike and self.chance(0.8) else self.variables))

    def renamed(self, v, name):
        return replace(v, name=name)

    @contextlib.contextmanager
    def seeing_only(self, v):
        seen, self.variables = self.variables, [v]
        try:
            yield
        finally:
            self.variables = seen

    def buffer(self, values):
        name = f"k{len(self.buffers)}"
        self.buffers[name] = values
        return f"m.{name}"

    def constant(self, shape, like, gain=1.0):
        if (self.is_quantized or self.theme == "half") and self.chance(0.15):
            gain *= self.pick(1e-4, 0.01, 100, 3000)
        return self.buffer(self.draw(shape, like.dtype if like.dtype != torch.bool else torch.float32, gain))

    def draw(self, shape, dtype, gain=1.0):
        values = torch.randn(shape, generator=self.generator)
        if not dtype.is_floating_point:
            return (values.double() * self.pick(5, 5, 2.0**20, 2.0**40 if dtype == torch.int64 else 9)).to(dtype)
        if self.theme == "exact":  # whole numbers and halves, so that ties and exact quotients are common
            return ((values * self.pick(2, 30, 3000)).round() * self.pick(1, 1, 0.5)).to(dtype)
        return (values * gain).to(dtype)

    def start(self):
        self.calls = Calls(self)
        program = Program([self.calls.usual(number) for number in range(3)], 2e-4, self.calls.dynamic_axes())
        program = replace(program, state=self.pick(None, None, "explicit", "variables"))
        program = replace(program, pads=self.theme in ("checks", "selections") and self.chance(0.3))
        if self.theme == "half":
            return replace(program, tolerance=0.02 if program.calls[0][0].dtype == torch.float16 else 0.15)
        if self.theme == "weights":
            scheme = self.pick("weights-int8", "weights-float16")
            return replace(program, flags=("--quantize", scheme), tolerance=0.15 if "int8" in scheme else 0.02)
        if self.theme == "rounded":
            return replace(program, tolerance=0.15)
        if self.theme in ("calibrated", "streams"):
            scheme = self.pick("int8", "int8", "int16")
            program = replace(program, flags=("--quantize", scheme), tolerance=0.15 if scheme == "int8" else 0.04)
        return replace(program, buffers=self.draw_state()) if self.chance(STATEFUL.get(self.theme, 0)) else program

    def draw_state(self):
        memory = self.draw(self.calls.shape, torch.float32, self.calls.gain)
        if self.theme not in ("aliases", "control") and self.chance(0.5):
            memory.zero_()  # as a cache starts
        if self.theme in ("streams", "checks") or (self.theme == "entries" and self.chance(0.7)):
            return {"memory": memory}
        alias = self.pick(memory.flatten(), memory[-1:], memory.transpose(0, -1), memory[..., ::2])
        return {"memory": memory, "alias": alias}

    def add(self, text, is_statement=False):
        """False if the program cannot be judged with this line."""
        lines = self.program.entries[-1].lines
        name = f"v{len(lines)}"
        line = text if is_statement else f"{name} = {text}"
        watched = tuple(v.name for v in self.variables) if is_statement else (name,)
        longer = replace(self.program, buffers=self.buffers).with_last(lines=(*lines, line), outputs=watched)
        results = steady_results(longer)
        if results is None:
            return False
        self.program = longer
        if not is_statement:
            result = results[len(longer.entries) - 1][0]
            self.variables.append(Variable(name, tuple(result.shape), result.dtype))
        return True

    def round_last(self):
        """As PT2E does, though at times on a scale or with a zero point that no observer would choose."""
        v = self.variables.pop()
        values = torch.cat([call[0].flatten() for call in run(self.program.with_last(outputs=(v.name,)))]).float()
        low, high, storage = min(values.min().item(), 0), max(values.max().item(), 0), self.pick(*STORAGE_TYPES)
        limits = torch.iinfo(getattr(torch, storage.removeprefix("torch.")))
        if self.chance(0.5):
            low, high = -max(-low, high), max(-low, high)
        scale = max(high - low, 1e-9) / (limits.max - limits.min)
        zero_point = round(limits.min - low / scale) if low != -high else (limits.min + limits.max + 1) // 2
        scale *= self.pick(*[1] * 8, 1e-3, 1e-6)
        if not self.add(f"rounded({v}, {scale:.6g}, {zero_point}, {storage})"):
            self.variables.append(v)

    def add_a_step(self, steps):
        for _ in range(12):
            step = self.random.choices(list(steps), list(steps.values()))[0]
            v = self.variables[-1] if self.chance(0.6) else self.variable()
            known = dict(self.buffers)
            with contextlib.suppress(*FAILURES):
                if self.add(step(self, v), step in STATEMENTS):
                    return
            self.buffers = known

    def grow_entry(self):
        inputs = list(zip(self.program.inputs, self.program.calls[0], strict=True))[: self.calls.count]
        self.variables = [Variable(name, tuple(x.shape), x.dtype) for name, x in inputs]
        for name in ("memory", "alias"):
            if name in self.buffers:
                self.add(f"m.{name}")
        for _ in self.variables if self.theme == "rounded" else ():
            self.round_last()
            self.variables.insert(0, self.variables.pop())
        is_short = self.is_quantized or self.theme in ("entries", "checks", "selections")
        for _ in range(self.random.randint(1, 4) if is_short else self.random.randint(3, 10)):
            self.add_a_step(THEMES[self.theme])
            if self.theme == "rounded":
                self.round_last()
        if self.theme == "streams" or (self.theme == "entries" and self.chance(0.6)):
            self.add_a_step({remember: 1})
        if self.theme == "checks":
            self.add_a_step(CHECKS)
        if self.theme == "selections":  # last, since no step can take what may be empty or NaN
            self.program = replace(self.program, selects=True)
            self.add_a_step({select: 1})
        self.choose_outputs()

    def choose_outputs(self):
        lines = self.program.entries[-1].lines
        read = {name for line in lines for name in VARIABLE.findall(line.partition(" = ")[2])}
        outputs = [v.name for v in self.variables if v.name not in read or self.chance(0.15)]
        self.program = self.program.with_last(outputs=tuple(outputs or [self.variables[-1].name]))

    def add_unusual_call(self):
        """It stays if it raises, or if every variable is steady in it."""
        longer = replace(self.program, unusual_calls=(*self.program.unusual_calls, self.calls.unusual()))
        watched = longer.with_last(outputs=tuple(v.name for v in self.variables))
        if not longer.has_state:  # the earlier calls do not matter
            watched = replace(watched, calls=longer.calls[:1], unusual_calls=longer.unusual_calls[-1:])
        if can_judge(watched):
            self.program = longer

    def grow(self):
        self.grow_entry()
        for _ in range(self.pick(1, 1, 2) if self.theme == "entries" else 0):
            self.program = replace(self.program, entries=(*self.program.entries, Entry()))
            self.grow_entry()
        for _ in range(UNUSUAL_CALLS.get(self.theme, 0)):
            self.add_unusual_call()
        return self.program


def program_of(seed):
    return Grower(seed).grow()
