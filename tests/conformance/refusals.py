"""The cases that each target is known to refuse, in refused/TARGET.txt. Any other refusal is a lost feature."""

from pathlib import Path

HEADING = "# Cases that this target refuses. Written by: make conformance ARGS=--update-refused\n"


def listing(target: str) -> Path:
    return Path(__file__).with_name("refused") / f"{target}.txt"


def load(target: str) -> set[str]:
    lines = listing(target).read_text().splitlines() if listing(target).exists() else []
    return {line for line in lines if not line.startswith("#")}


def save(target: str, names: set[str]) -> None:
    listing(target).parent.mkdir(exist_ok=True)
    listing(target).write_text(HEADING + "".join(f"{name}\n" for name in sorted(names)))
