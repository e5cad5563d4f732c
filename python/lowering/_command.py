"""Finds and runs the command, which does all the work."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ._cleanup import afterwards


class ConversionError(Exception):
    """The input cannot be converted. The message lists every reason."""


class UsageError(ConversionError, ValueError):
    """An option is wrong, whatever the input."""


class ConversionWarning(UserWarning):
    """One of the notes on a file that was written."""


@contextmanager
def explained(failure: str, kind: type[ConversionError] = ConversionError) -> Iterator[None]:
    """Turns whatever another library raises into one sentence. The cause keeps the traceback."""
    try:
        yield
    except ConversionError:
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise kind(f"{failure}: {reason}") from error


def executable() -> str:
    """The binary that the wheel carries. In a checkout, $LOWERING names it."""
    bundled = Path(__file__).parent / "bin" / ("lowering.exe" if os.name == "nt" else "lowering")
    return str(bundled) if bundled.exists() else os.environ.get("LOWERING", str(bundled))


def run(arguments: list[str]) -> str:
    """Returns what the command printed on its standard error."""
    command = [executable(), *arguments]
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, encoding="utf-8", errors="replace") as process,
        afterwards(partial(stop, process)),
    ):
        show_progress(process.stdout or [])
        process.wait()
        log.seek(0)
        printed = log.read()
    message = printed.strip().removeprefix("error: ")
    if process.returncode == 2:
        raise UsageError(message.removesuffix("\nRun `lowering --help` for usage."))
    if process.returncode != 0:
        raise ConversionError(message or f"the command ended with status {process.returncode}")
    return printed


def show_progress(lines: Iterable[str]) -> None:
    """Each replaces the one before, and the last is wiped."""
    width = 0
    for line in lines:
        width = max(width, len(line))
        print(line.strip().ljust(width), end="\r", file=sys.stderr, flush=True)
    if width:
        print(" " * width, end="\r", file=sys.stderr, flush=True)


def stop(process: subprocess.Popen[str]) -> None:
    """It is asked first, so that it can remove its temporary files."""
    process.terminate()
    try:
        process.wait(timeout=10)
    except subprocess.TimeoutExpired:
        process.kill()
