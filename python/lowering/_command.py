"""Finds and runs the command, which does all the work."""

import os
import subprocess
from functools import partial
from pathlib import Path

from ._cleanup import afterwards


class ConversionError(Exception):
    """The input cannot be converted. The message lists every reason."""


class UsageError(ConversionError, ValueError):
    """An option is wrong, whatever the input."""


class ConversionWarning(UserWarning):
    """One of the notes on a file that was written."""


def executable() -> str:
    """The binary that the wheel carries. In a checkout, $LOWERING names it."""
    bundled = Path(__file__).parent / "bin" / ("lowering.exe" if os.name == "nt" else "lowering")
    return str(bundled) if bundled.exists() else os.environ.get("LOWERING", str(bundled))


def run(arguments: list[str]) -> str:
    """Returns what the command printed on its standard error."""
    command, pipe = [executable(), *arguments], subprocess.PIPE
    with (
        subprocess.Popen(command, stdout=pipe, stderr=pipe, encoding="utf-8", errors="replace") as process,
        afterwards(partial(stop, process)),
    ):
        _, printed = process.communicate()
    message = printed.strip().removeprefix("error: ")
    if process.returncode == 2:
        raise UsageError(message.removesuffix("\nRun `lowering --help` for usage."))
    if process.returncode != 0:
        raise ConversionError(message or f"the command ended with status {process.returncode}")
    return printed


def stop(process: subprocess.Popen[str]) -> None:
    """It is asked first, so that it can remove its temporary files."""
    process.terminate()
    try:
        process.wait(timeout=10)
    except subprocess.TimeoutExpired:
        process.kill()
