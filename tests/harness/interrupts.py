"""Interrupts a program at a known moment."""

import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Stall:
    """A program that stands in for one which takes long. It tells its process id, and then sleeps."""

    def __init__(self, folder: Path) -> None:
        self.program, self.told, self.temporary = folder / "stall", folder / "stall.pid", folder / "temporary"
        self.program.write_text(f"#!/bin/sh\necho $$ > {shlex.quote(str(self.told))}\nexec sleep 60\n")
        self.program.chmod(0o755)
        self.temporary.mkdir()

    def leftovers(self) -> list[Path]:
        """In the temporary folder. PyTorch keeps a cache of its own there."""
        return [path for path in self.temporary.iterdir() if not path.name.startswith("torchinductor")]

    def assert_clean_end(self, command: list, interrupt: signal.Signals, **environment: str) -> None:
        """Signals only the command, once it has started the stand-in. It must end by that, and leave nothing."""
        environment = os.environ | {"TMPDIR": str(self.temporary)} | environment
        with subprocess.Popen(command, env=environment, preexec_fn=heed_interrupts) as process:
            while process.poll() is None and not (self.told.exists() and self.told.read_text()):
                time.sleep(0.01)
            assert self.leftovers(), "there is nothing to clean up yet"
            process.send_signal(interrupt)
            assert process.wait(30) == -interrupt
        assert self.leftovers() == []
        assert not is_running(int(self.told.read_text()))


def heed_interrupts() -> None:
    """A shell's background jobs ignore some, and so would their children."""
    for interrupt in INTERRUPTS:
        signal.signal(interrupt, signal.SIG_DFL)


def is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True
