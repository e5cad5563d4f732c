"""Grows a seeded program line by line. A line stays if it runs on every call, and rounding errors move it little."""

import contextlib
import random
from dataclasses import dataclass, replace

import torch

from conditioning import Disturbed, Rounded, moves_little
from program import VARIABLE, Program
from steps import THEMES, write

MOST_ELEMENTS = 6000
FAILURES = (RuntimeError, IndexError, ValueError, TypeError, AssertionError, ZeroDivisionError, OverflowError)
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


def run(program, mode=None):
    """What each call returns."""
    module = program.module()
    with torch.no_grad(), mode or contextlib.nullcontext():
        calls = [[x.clone() for x in call] for call in program.calls]
        for x in (x for call in calls for x in call if mode and mode.everywhere):
            mode.disturb(x, False)
        return [[y.clone() for y in module(*call)] for call in calls]


def noise_of(program):
    """The rounding error of one op, and whether every op has it."""
    if "int8" in program.flags or any("rounded(" in line for line in program.lines):
        return 1 / 255, True
    if "weights-int8" in program.flags:
        return 1 / 127, True
    return (1e-3, True) if program.flags else (1e-6, False)


def can_judge(program):
    """Whether it runs, gives tensors of a fit size, and stays within a quarter of its tolerance under noise."""
    try:
        exact = [y for call in run(program) for y in call]
        if not all(0 < y.numel() <= MOST_ELEMENTS and y.dim() <= 5 for y in exact):
            return False
        if not all(y.isfinite().all() for y in exact):
            return False
        noise, everywhere = noise_of(program)
        trials = [(Disturbed(noise, seed, everywhere), 1 / 4) for seed in range(8 if everywhere else 4)]
        trials += [(Rounded(noise, 2 * seed, everywhere), 1 / 2) for seed in range(6 if everywhere else 0)]
        for mode, share in trials:
            disturbed = [y for call in run(program, mode) for y in call]
            if not all(moves_little(a, b, program.tolerance * share) for a, b in zip(exact, disturbed, strict=True)):
                return False
    except FAILURES:
        return False
    return True


class Grower:
    def __init__(self, seed):
        self.random, self.generator = random.Random(seed), torch.Generator().manual_seed(seed)
        self.theme = list(THEMES)[seed % len(THEMES)]
        self.is_quantized = self.theme in ("calibrated", "rounded")
        self.program = self.start()
        self.buffers = dict(self.program.buffers)
        inputs = zip(self.program.inputs, self.program.calls[0], strict=True)
        self.variables = [Variable(name, tuple(x.shape), x.dtype) for name, x in inputs]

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
        if self.theme in ("half", "calibrated", "rounded") and self.chance(0.15):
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
        usual = self.pick(2, 3, 4, 4, 6)
        shape = [self.pick(usual, usual, usual, 1, 2, 5) for _ in range(self.pick(2, 2, 3, 3, 4, 4))]
        is_dynamic = self.theme == "sizes" or (self.theme != "rounded" and self.chance(0.15))
        dynamic = tuple(self.random.sample(range(len(shape)), self.pick(1, 1, 2))) if is_dynamic else ()
        dtype = {"half": self.pick(torch.float16, torch.float16, torch.bfloat16), "integers": torch.int64}
        gain = self.pick(1, 1, 1, 1e-4, 0.03, 30, 2000) if self.is_quantized or self.theme == "half" else 1
        count = self.pick(1, 2, 2, 3)

        def call(number):
            """Dynamic sizes are all equal in the example, and later differ by axis, and at times by input."""
            differs = self.theme == "sizes" and number > 1
            inputs = []
            for _ in range(count):
                if not inputs or differs:
                    later = {axis: self.pick(6, 8, 9, 10, 90 if len(dynamic) == 1 else 7) for axis in dynamic}
                sizes = dict.fromkeys(dynamic, 6) if number == 0 or self.theme == "calibrated" else later
                own = [sizes.get(axis, size) for axis, size in enumerate(shape)]
                inputs.append(self.draw(own, dtype.get(self.theme, torch.float32), gain))
            return tuple(inputs)

        program = Program([call(number) for number in range(3)], 2e-4, dynamic)
        if self.theme == "half":
            return replace(program, tolerance=0.02 if program.calls[0][0].dtype == torch.float16 else 0.15)
        if self.theme == "calibrated":
            scheme = self.pick("int8", "int8", "int16")
            return replace(program, flags=("--quantize", scheme), tolerance=0.15 if scheme == "int8" else 0.04)
        if self.theme == "weights":
            scheme = self.pick("weights-int8", "weights-float16")
            return replace(program, flags=("--quantize", scheme), tolerance=0.15 if "int8" in scheme else 0.02)
        if self.theme == "rounded":
            return replace(program, tolerance=0.15)
        if self.theme in ("aliases", "control") and self.chance(0.6):
            memory = self.draw(shape, torch.float32)
            other = self.pick(memory.flatten(), memory[-1:], memory.transpose(0, -1), memory[..., ::2])
            return replace(program, buffers={"memory": memory, "alias": other})
        return program

    def add(self, text, is_statement=False):
        """False if the program cannot be judged with this line."""
        name = f"v{len(self.program.lines)}"
        line = text if is_statement else f"{name} = {text}"
        watched = tuple(v.name for v in self.variables) if is_statement else (name,)
        longer = replace(self.program, lines=(*self.program.lines, line), outputs=watched, buffers=self.buffers)
        if not can_judge(longer):
            return False
        self.program = longer
        if not is_statement:
            result = run(longer)[0][0]
            self.variables.append(Variable(name, tuple(result.shape), result.dtype))
        return True

    def round_last(self):
        """As PT2E does, though at times on a scale or with a zero point that no observer would choose."""
        v = self.variables.pop()
        values = torch.cat([call[0].flatten() for call in run(replace(self.program, outputs=(v.name,)))]).float()
        low, high, storage = min(values.min().item(), 0), max(values.max().item(), 0), self.pick(*STORAGE_TYPES)
        limits = torch.iinfo(getattr(torch, storage.removeprefix("torch.")))
        if self.chance(0.5):
            low, high = -max(-low, high), max(-low, high)
        scale = max(high - low, 1e-9) / (limits.max - limits.min)
        zero_point = round(limits.min - low / scale) if low != -high else (limits.min + limits.max + 1) // 2
        scale *= self.pick(*[1] * 8, 1e-3, 1e-6)
        if not self.add(f"rounded({v}, {scale:.6g}, {zero_point}, {storage})"):
            self.variables.append(v)

    def add_a_step(self):
        steps = THEMES[self.theme]
        for _ in range(12):
            step = self.random.choices(list(steps), list(steps.values()))[0]
            v = self.variables[-1] if self.chance(0.6) else self.variable()
            known = dict(self.buffers)
            with contextlib.suppress(*FAILURES):
                if self.add(step(self, v), step is write):
                    return
            self.buffers = known

    def grow(self):
        for name in self.program.buffers:
            self.add(f"m.{name}")
        for _ in self.variables if self.theme == "rounded" else ():
            self.round_last()
            self.variables.insert(0, self.variables.pop())
        for _ in range(self.random.randint(1, 4) if self.is_quantized else self.random.randint(3, 10)):
            self.add_a_step()
            if self.theme == "rounded":
                self.round_last()
        read = {name for line in self.program.lines for name in VARIABLE.findall(line.partition(" = ")[2])}
        outputs = [v.name for v in self.variables if v.name not in read or self.chance(0.15)]
        return replace(self.program, outputs=tuple(outputs or [self.variables[-1].name]))


def program_of(seed):
    return Grower(seed).grow()
