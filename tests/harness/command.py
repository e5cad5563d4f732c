"""Runs the command under test: $LOWERING, or else build/lowering."""

import os
import resource
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("LOWERING", ROOT / "build" / "lowering")).resolve()


def lowering(*arguments, timeout: float = 300, **options) -> subprocess.CompletedProcess[str]:
    """Further keywords go to subprocess.run."""
    command = [COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=timeout, **options)


def suffix_of(target: str) -> str:
    if target == "executorch":
        return ".pte"
    if target in ("circle", "tosa"):
        return f".{target}"
    return ".tosa" if target.startswith("ethos") else ".tflite"


def limited(kind: int, most: int):
    """A preexec_fn that sets one of the limits in `resource`."""
    return lambda: resource.setrlimit(kind, (most, most))
