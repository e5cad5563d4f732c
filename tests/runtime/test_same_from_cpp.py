"""The command decides nothing by itself: a call from C++ gives the same bytes, or the same refusal."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness.command import COMMAND, ROOT, lowering

HOST = COMMAND.parent / "tools" / "convert_in_cpp"
OUTPUTS = [
    *((name, ".tflite") for name in ("tflite", "tflite-gpu", "tflite-micro", "exynos", "qualcomm")),
    *((name, suffix) for name in ("ethos-u55", "ethos-u85") for suffix in (".tosa", ".tflite", ".pte")),
    ("circle", ".circle"),
    ("tosa", ".tosa"),
    ("executorch", ".pte"),
    ("tflite-micro", ".h"),
]


@pytest.mark.skipif(not HOST.exists(), reason="the command was built without its tests")
@pytest.mark.parametrize(("target", "suffix"), OUTPUTS)
def test_every_sample_gives_the_same_file(tmp_path, monkeypatch, target, suffix):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")  # for Vela
    output, written = tmp_path / f"model{suffix}", 0

    def outcome(done):
        content = output.read_bytes() if done.returncode == 0 else done.stderr
        output.unlink(missing_ok=True)
        return done.returncode, content

    for sample in sorted((ROOT / "samples").glob("*.pt2")):
        by_command = outcome(lowering("convert", sample, "-o", output, "--target", target))
        by_host = outcome(subprocess.run([HOST, sample, output, target], capture_output=True, text=True))
        assert by_host == by_command, sample.name
        written += by_command[0] == 0
    assert written > 0
