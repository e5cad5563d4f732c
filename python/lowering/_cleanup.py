"""Cleans up also when a signal ends the process, which Python otherwise does only for KeyboardInterrupt."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]

_due: dict[Callable[[], None], int] = {}  # with the process that owes each, since a forked child inherits them


def _clean_up_and_end(number: int, _frame: object) -> None:
    for clean_up, owner in reversed(list(_due.items())):
        if owner == os.getpid():
            clean_up()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


@contextmanager
def afterwards(clean_up: Callable[[], None]) -> Iterator[None]:
    """Calls `clean_up` however the block ends. A signal that the program handles or ignores is left to it."""
    can_handle = threading.current_thread() is threading.main_thread()
    taken = [number for number in SIGNALS if can_handle and signal.getsignal(number) == signal.SIG_DFL]
    _due[clean_up] = os.getpid()
    for number in taken:
        signal.signal(number, _clean_up_and_end)
    try:
        yield
    finally:
        try:
            clean_up()
        finally:
            del _due[clean_up]
            for number in taken:
                signal.signal(number, signal.SIG_DFL)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="lowering-"))
    with afterwards(partial(shutil.rmtree, folder, ignore_errors=True)):
        yield folder
