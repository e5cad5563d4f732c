"""Checks how the library's headers include each other: by paths that stay short and that a host cannot shadow, and in
one direction only. Those of ops/ and passes/ must name no device, and lowering::compiled must hide no public name."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[1] / "include"

PASS_FOLDERS = [
    f"passes/{name}" for name in ("cleanup", "decompose", "ends", "fuse", "half", "layout", "legalize", "quantize")
]

DEVICE = re.compile(
    r"xnnpack|onert|litert|tflite|tosa|executorch|ethos|vela|exynos|qualcomm|\bcircle\b|\b[gn]pus?\b", re.IGNORECASE
)

# Each layer may see itself, the layers listed for it, and whatever those may see.
RESTS_ON = {
    "support": [],
    "types": ["support"],
    "weights": ["types"],
    "ir": ["weights"],
    "ops": ["ir"],
    "eval": ["ops"],
    "pipeline": ["eval"],
    "passes/shared": ["pipeline"],
    **{folder: ["passes/shared"] for folder in PASS_FOLDERS},
    "passes/ends": ["passes/legalize"],
    "passes/half": ["passes/legalize"],
    "calibration": ["passes/shared"],
    "passes/quantize": ["calibration"],
    "passes": PASS_FOLDERS,
    "pt2/archive": ["ir"],
    "pt2/registry": ["ops"],
    "pt2/import": ["pt2/archive", "pt2/registry", "ops"],
    "pt2/aten": ["pt2/import"],
    "pt2": ["pt2/aten"],
    "plan": ["pipeline"],
    "serialize": ["ir"],
    "formats": ["passes/shared", "plan", "serialize"],
    "targets": ["passes", "formats", "pt2/archive"],
    "backends": ["targets"],
    "convert": ["backends", "pt2"],
    "bundle": ["convert"],
    "command": ["bundle"],
    "testing": ["backends"],
    "lowering": ["convert", "plan", "testing"],
}
EXCEPTIONS = {
    "lowering/pt2/import/open_size.hpp": "pt2/registry",
    "passes/common.hpp": "passes/shared",
    "lowering/pt2/registry.hpp": "pt2/registry",
    "lowering/pt2/registry-inl.hpp": "pt2/registry",
    "lowering/pt2/import/operator_schema.hpp": "pt2/registry",
    "lowering/version.hpp": "support",
}


def layer(header: Path) -> str:
    name = header.relative_to(INCLUDE).as_posix()
    folders = name.removeprefix("lowering/").split("/")[:-1]
    nested = "/".join(folders[:2] if folders[:1] in (["passes"], ["pt2"]) else folders[:1])
    return EXCEPTIONS.get(name, nested or "lowering")


def visible_from(own: str) -> set[str]:
    return {own}.union(*map(visible_from, RESTS_ON[own]))


@cache
def includes(header: Path) -> list[Path]:
    found = re.findall(r'^#include (?:"(.+)"|<(lowering/.+)>)', header.read_text(), re.MULTILINE)
    return [(header.parent / near if near else INCLUDE / far).resolve() for near, far in found]


def problems(header: Path) -> Iterator[str]:
    text, own = header.read_text(), layer(header)
    for name in re.findall(r"^#include <((?:ops|passes)/.+)>", text, re.MULTILINE):
        yield f"<{name}> must be included by its relative path, or a host's header could shadow it"
    for name in re.findall(r'^#include "(\.\./.+)"', text, re.MULTILINE):
        if (header.parent / name).resolve().is_relative_to(INCLUDE / "lowering"):
            yield f"{name} must be included as <lowering/...>, or its path grows in the compiler's messages"
    if own.split("/")[0] in ("ops", "passes") and (device := DEVICE.search(text)):
        yield f"it names {device[0]}; what is true of one device belongs in its folder below lowering/targets"
    if own not in RESTS_ON:
        yield f"{own} is a new layer; say in {Path(__file__).name} what it rests on"
        return
    for included in includes(header):
        if not included.is_file():
            yield f"{included.name} is not where its path says"
        elif not is_body(header) and not is_body(included) and header in reached(included, False):
            yield f"the bodies behind {included.name} need this header, so it does not compile if it is included first"
        elif layer(included) not in visible_from(own):
            yield f"{own} must not see {included.relative_to(INCLUDE)}"


@cache
def reached(start: Path, is_compiled: bool) -> set[Path]:
    found, pending = {start}, [start]
    while pending:
        for header in includes(pending.pop()):
            if header not in found and header.is_file() and not (is_compiled and is_body(header)):
                found.add(header)
                pending.append(header)
    return found


def is_body(header: Path) -> bool:
    return header.name.endswith("-inl.hpp") or header.parts[-2:] == ("aten", "all.hpp")


def hidden_names() -> Iterator[str]:
    """A header that only bodies include is not there for a host of lowering::compiled."""
    for start in (INCLUDE / "lowering" / name for name in ("all.hpp", "testing.hpp")):
        for header in sorted(reached(start, False) - reached(start, True)):
            public = re.sub(
                r"^namespace [\w:]*detail\b.*?^}  // namespace [\w:]*detail\b",
                "",
                header.read_text(),
                flags=re.M | re.S,
            )
            if name := re.search(r"^(?:inline|struct|class|using|enum) .*", public, re.MULTILINE):
                yield f"{header.relative_to(INCLUDE.parent)}: lowering::compiled hides `{name[0]}`"


def main() -> int:
    headers = sorted(INCLUDE.rglob("*.hpp"))
    found = [f"{header.relative_to(INCLUDE.parent)}: {problem}" for header in headers for problem in problems(header)]
    found += hidden_names()
    print("\n".join(found) or f"The includes of {len(headers)} headers run one way")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
