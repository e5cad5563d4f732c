"""Checks that the library's headers include each other by relative path, and in one direction only."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[1] / "include"

# What each layer may see, besides itself. The headers directly in lowering/ join the layers, and see them all.
MAY_SEE = {
    "ir": set(),
    "ops": {"ir"},
    "eval": {"ir", "ops"},
    "pipeline": {"ir", "ops", "eval"},
    "passes": {"ir", "ops", "eval", "pipeline"},
    "pt2": {"ir", "ops"},
    "serialize": {"ir"},
    "backends": {"ir", "ops", "eval", "pipeline", "passes", "serialize"},
    "testing": {"ir", "ops", "eval", "pipeline", "passes", "serialize", "backends"},
}
JOINING = "the top"


def layer(header: Path) -> str:
    parts = header.relative_to(INCLUDE).parts
    if parts[0] != "lowering":
        return parts[0]
    return parts[1] if len(parts) > 2 else JOINING


def reached(header: Path) -> Iterator[Path]:
    """What a header includes. A joining header has no layer of its own, so it counts as what it includes."""
    for name in re.findall(r'^#include "(.+)"', header.read_text(), re.MULTILINE):
        included = (header.parent / name).resolve()
        if included.is_file() and layer(included) == JOINING:
            yield from reached(included)
        else:
            yield included


def problems(header: Path) -> Iterator[str]:
    for name in re.findall(r"^#include <((?:lowering|ops|passes)/.+)>", header.read_text(), re.MULTILINE):
        yield f"<{name}> must be included by its relative path, or a host's header could shadow it"
    own = layer(header)
    if own != JOINING and own not in MAY_SEE:
        yield f"{own} is a new layer; say in {Path(__file__).name} what it may see"
        return
    for included in sorted(set(reached(header))):
        if not included.is_file():
            yield f"{included.name} is not where its relative path says"
        elif own != JOINING and layer(included) not in {own, *MAY_SEE[own]}:
            yield f"{own} must not see {included.relative_to(INCLUDE)}"


def main() -> int:
    headers = sorted(INCLUDE.rglob("*.hpp"))
    found = [f"{header.relative_to(INCLUDE.parent)}: {problem}" for header in headers for problem in problems(header)]
    print("\n".join(found) or f"The includes of {len(headers)} headers run one way")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
