"""Each step that a refusal advises for the export or the command leads to a file with the right values."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pytest
import torch
from torch.export import Dim

from cases import Case, arrays, case, export, results, seeded
from harness.command import lowering
from harness.compare import difference
from harness.isolate import isolated
from harness.pte import open_executorch
from harness.runtimes import own_opener


@dataclass
class Attempt:
    make: Callable[[], Case]
    flags: tuple[str, ...] = ()
    suffix: str = ".tflite"
    is_decomposed: bool = False

    def convert(self, folder):
        made, path = seeded("advice", self.make), folder / f"model{self.suffix}"
        torch.export.save(export(made, self.is_decomposed), folder / "model.pt2")
        return made, path, lowering("convert", folder / "model.pt2", "-o", path, *self.flags)


def of(function, *inputs, **options):
    return lambda: case(function, *inputs, **options)


def any_rows(function, *inputs):
    return of(function, *inputs, dynamic={0: {0: Dim.AUTO}})


def in_training(layer):
    return lambda: Case(layer().train(), (torch.randn(3, 4),))


def counted(bound):
    def count_up(n):
        length = n.item()
        torch._check(length >= 1)
        if bound:
            torch._check(length <= bound)
        return torch.arange(length).float().sum()

    return of(count_up, torch.tensor(5))


def large_weight():
    layer = torch.nn.Linear(64, 64)
    layer.weight.data *= 1e6
    return case(layer, (2, 64), tolerance=0.02)


def even_rows(count):
    return any_rows(lambda x: x.view(2, -1).sum(0) if x.shape[0] % 2 == 0 else x.sum(0), (count, 2))


def with_flags(before, *flags):
    return before, replace(before, flags=flags)


def with_program(before, make):
    return before, replace(before, make=make)


def selected(x):
    return x[x[:, 0] > -9]


ROWS = torch.tensor([[1, 2], [0, 3], [1, 2]])
FIXED, PADDED = ("--dim", "0:0=4"), ("--pad-to-bounds",)
POOL = torch.nn.AvgPool2d(2, ceil_mode=True, divisor_override=3)

# The words of the advice, an attempt that gets it, and one that follows it.
STEPS = {
    "uses batch statistics; call model.eval()": with_program(
        Attempt(in_training(lambda: torch.nn.BatchNorm1d(4))), of(torch.nn.BatchNorm1d(4), (3, 4))
    ),
    "random or uses batch statistics; call model.eval()": with_program(
        Attempt(in_training(torch.nn.RReLU)), of(torch.nn.RReLU(), (3, 4))
    ),
    "fix it with --dim": with_flags(Attempt(any_rows(torch.tanh, (4, 2)), suffix=".tosa"), *FIXED),
    "needs fixed sizes; fix them with --dim": with_flags(
        Attempt(of(POOL, (1, 2, 7, 5), dynamic={0: {2: Dim.AUTO}})), "--dim", "0:2=7"
    ),
    "needs fixed inputs; fix the sizes": with_flags(Attempt(any_rows(selected, (4, 2)), PADDED), *PADDED, *FIXED),
    "give it one with --max-dim": with_flags(
        Attempt(any_rows(torch.tanh, (4, 2)), suffix=".pte"), "--max-dim", "0:0=9"
    ),
    "torch._check(n <= N)": with_program(Attempt(counted(None), suffix=".pte"), counted(9)),
    "torch._check(n <= BOUND)": with_program(Attempt(counted(None), PADDED), counted(9)),
    "make it the first": with_program(
        Attempt(of(lambda x: selected(x).T.flatten().sum(), (4, 2)), PADDED),
        of(lambda x: selected(x).flatten().sum(), (4, 2)),
    ),
    "export it again with an example of those sizes": with_program(
        Attempt(even_rows(4), ("--dim", "0:0=5")), even_rows(5)
    ),
    "give each one number": with_program(
        Attempt(of(lambda x: x.unique(dim=0).sum(), ROWS)),
        of(lambda x: ((keys := (x[:, 0] * 4 + x[:, 1]).unique()) // 4 + keys % 4).sum(), ROWS),
    ),
    "pass --narrow": with_flags(Attempt(of(lambda x: (x * x > 0) | (x > 0), ROWS << 16), suffix=".tosa"), "--narrow"),
    "does not fit in float16; use weights-int8": with_flags(
        Attempt(large_weight, ("--quantize=weights-float16", "--min-sqnr=none")), "--quantize=weights-int8"
    ),
}


@pytest.mark.parametrize("advice", STEPS)
def test_the_advised_step_gives_a_right_file(tmp_path, advice):
    before, after = STEPS[advice]
    *_, refused = before.convert(tmp_path)
    assert refused.returncode != 0 and advice in refused.stderr, refused.stderr
    made, path, done = after.convert(tmp_path)
    assert done.returncode == 0, done.stderr
    opener = open_executorch if path.suffix == ".pte" else own_opener(path)
    got = isolated(lambda: opener(path)(arrays(made.inputs)))[0]
    assert difference(got, results(made.module, made.inputs)[0], made.tolerance) is None
