"""Prints docs/operators.md, with the table that `lowering ops` gives.

python3 scripts/operators_page.py build/lowering > docs/operators.md
"""

import itertools
import subprocess
import sys

HEADING = """\
# Operators

`scripts/operators_page.py` generates this page from `lowering ops`.

Every target takes these, with the exceptions on the [targets](targets.md) page. A name without an overload stands for
all its overloads, and in-place and `_copy` variants follow by themselves. An argument that a spelling does not know is
refused by name. Of Core ATen, `resize_` and the backward operators are missing.

## Limits

- Training mode is refused. So are general eigenvalues, least squares, and some rare distributions.
- [Converting](converting.md#random-numbers) has random numbers, and
  [Whole pipelines](pipelines.md#small-linear-algebra) has linear algebra.
- A sparse tensor converts only where the program makes it and then calls `to_dense()`.
- Float `fmod`, `remainder` and floor division are exact for quotients below 2^36, and cost about 35 operators.
- Bitwise operators on integers and `isin` refuse above 2^26 working elements, and `cdist` above 2^28.
- A large scatter uses the runtime's own on `tflite` and `executorch`.
  On other targets it sorts its indices, for which it needs a fixed number of them.
- [Whole pipelines](pipelines.md) has the limits of complex numbers, selections, detection and sequences.
- `view(dtype)` takes integers and float32, and float32 only on `tflite` and `circle`.
- A left shift, an integer power or an `lcm` that overflows relies on multiplication wrapping round.
- Among equal values, `topk` may pick other indices than PyTorch, which leaves that open.

## Imported

| | |
|---|---|"""


def page(command: str) -> str:
    listed = subprocess.check_output([command, "ops"], text=True).split()
    names = sorted((name.removeprefix("aten.") for name in listed), key=lambda name: name.lstrip("_").lower())
    rows = [HEADING]
    for letter, group in itertools.groupby(names, key=lambda name: name.lstrip("_")[0].lower()):
        rows.append(f"| {letter} | {', '.join(f'`{name}`' for name in group)} |")
    return "\n".join(rows) + "\n"


if __name__ == "__main__":
    sys.stdout.write(page(sys.argv[1]))
