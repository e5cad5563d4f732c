"""Finds and runs the command, which does all the work."""

import os
import subprocess
from pathlib import Path


class ConversionError(Exception):
    """The input cannot be converted. The message lists every reason."""


class UsageError(ConversionError, ValueError):
    """An option is wrong, whatever the input."""


def executable() -> str:
    """The binary that the wheel carries. In a checkout, $LOWERING names it."""
    bundled = Path(__file__).parent / "bin" / ("lowering.exe" if os.name == "nt" else "lowering")
    return str(bundled) if bundled.exists() else os.environ.get("LOWERING", str(bundled))


def run(arguments: list[str]) -> str:
    """Returns what the command printed on its standard error."""
    done = subprocess.run([executable(), *arguments], capture_output=True, encoding="utf-8", errors="replace")
    message = done.stderr.strip().removeprefix("error: ")
    if done.returncode == 2:
        raise UsageError(message.removesuffix("\nRun `lowering --help` for usage."))
    if done.returncode != 0:
        raise ConversionError(message or f"the command ended with status {done.returncode}")
    return done.stderr
