"""Doxygen's input filter. Where the code itself says what a name is, this writes that as its line in the reference.

So the headers need no comment that only repeats them. Line numbers stay as they are.
"""

import re
import sys
from pathlib import Path

# What a declaration looks like, and its line.
BY_SHAPE = {
    r"(?:struct|using) (\w+)Args\b": r"The arguments of \1, and of the ops like it.",
    r"struct \w+ : Improvement<struct (\w+)>": r"Holds once \1 has run. Without it, a file is worse or is refused.",
    r"struct \w+ : Safeguard<struct (\w+)>": r"Holds once \1 has run. Without it, a file may be wrong.",
    r"using \w+ =\s+Set<([^;]*)>;": r"The set of `\1`.",
    r"using \w+ = ([^;]*);": r"Another name for `\1`.",
    r"inline Value \w+\(Builder<(\w+)> b, const Operand& x": r"Makes \1 of two tensors, or of a tensor and a number.",
    r"inline Pattern (\w+|operator.)\(const Pattern& x": r"Matches `\1` of what its arguments match.",
    r"(?:template <class[.]*> )?struct \w+;": "A word of a compile-time diagnosis.",
    r"struct \w+[^{]*\{\s+using removes = (?:Set<)?(\w[^;]*?)>?;": r"A pass that removes `\1`.",
}


def opening_comment(lines: list[str]) -> str:
    """Its first paragraph."""
    end = next(i for i, line in enumerate(lines) if not line.startswith("// "))
    return " ".join(line[3:].strip() for line in lines[:end])


def derived_line(path: Path, lines: list[str], at: int) -> str | None:
    declaration = "".join(lines[at : at + 4])
    if not (
        named := re.match(r"(?:template <.*> )?(?:struct|class|enum class|using|inline [\w:<>]+) (\w+)", declaration)
    ):
        return None
    if path.name == "schema.hpp":
        return "As in the format's schema."
    if named[1].lower() == re.sub(r"[_.]|hpp", "", path.name):
        return opening_comment(lines)
    for shape, line in BY_SHAPE.items():
        if found := re.match(shape, declaration):
            return " ".join(found.expand(line).split())
    return None


def main(name: str) -> None:
    lines = Path(name).read_text(encoding="utf-8").splitlines(keepends=True)
    written = list(lines)
    for at in range(1, len(lines)):
        start = at - 1 if re.fullmatch(r"template <.*>\n", lines[at - 1]) else at
        is_described = lines[start - 1].startswith("///") or "///<" in lines[at]
        if not is_described and (line := derived_line(Path(name), lines, at)):
            written[start] = f"/** {line.replace('*/', '* /')} */ {written[start]}"
    sys.stdout.buffer.write("".join(written).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
