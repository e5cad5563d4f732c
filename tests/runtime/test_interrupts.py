"""An interrupt leaves no copy of the model in the temporary folder, and no program running."""

import signal
import subprocess
import sys

import pytest

from harness.command import COMMAND, ROOT
from harness.interrupts import INTERRUPTS, Stall
from harness.samples import sample

FROM_PYTHON = "import lowering, sys; lowering.convert(*sys.argv[1:3], target='ethos-u55', vela=sys.argv[3])"


def with_vela(program, out):
    return [COMMAND, "convert", sample("quantized_cnn"), "-o", out / "a.pte", "-t", "ethos-u55", "--vela", program]


@pytest.mark.parametrize("interrupt", INTERRUPTS, ids=lambda s: s.name)
def test_the_command_while_vela_runs(tmp_path, out, interrupt):
    vela = Stall(tmp_path)
    vela.assert_clean_end(with_vela(vela.program, out), interrupt)
    assert not list(out.iterdir())


@pytest.mark.parametrize("interrupt", INTERRUPTS, ids=lambda s: s.name)
def test_python_while_vela_runs(tmp_path, out, interrupt):
    vela = Stall(tmp_path)
    command = [sys.executable, "-c", FROM_PYTHON, sample("quantized_cnn"), out / "a.pte", vela.program]
    vela.assert_clean_end(command, interrupt, LOWERING=str(COMMAND), PYTHONPATH=str(ROOT / "python"))
    assert not list(out.iterdir())


def test_a_hangup_stays_ignored_under_nohup(tmp_path, out):
    (tmp_path / "vela").write_text("#!/bin/sh\nkill -HUP $PPID\necho still here\n")
    (tmp_path / "vela").chmod(0o755)
    done = subprocess.run(
        with_vela(tmp_path / "vela", out),
        capture_output=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN),
    )
    assert done.returncode == 1 and b"Vela failed: still here" in done.stderr
