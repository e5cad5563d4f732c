"""LiteRT's GPU accelerator, TFLite Micro and Vela. Call the openers in a child process."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.hardware_accelerator import HardwareAccelerator
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.options import GpuOptions, Options
from tflite_micro.python.tflite_micro import runtime as micro

from .calls import Run, fit

VELA_NAMES = {"ethos-u55": "ethos-u55-128", "ethos-u85": "ethos-u85-256"}


def open_gpu(path: Path, whole: bool = True, half: bool = False) -> Run:
    """Unless it must take the `whole` file, the CPU runs the rest."""
    devices = HardwareAccelerator.GPU if whole else HardwareAccelerator.GPU | HardwareAccelerator.CPU
    model = CompiledModel.from_file(str(path), options=Options(devices, gpu_options=GpuOptions(enforce_f32=not half)))
    ends = Interpreter(str(path))
    inputs, outputs = ends.get_input_details(), ends.get_output_details()

    def run(arrays: list[np.ndarray]) -> list[np.ndarray]:
        given, made = model.create_input_buffers(0), model.create_output_buffers(0)
        for buffer, x, slot in zip(given, arrays, inputs, strict=True):
            buffer.write(fit(x, slot["dtype"], len(slot["shape"])))
        model.run_by_index(0, given, made)
        sized = zip(made, outputs, strict=True)
        return [buffer.read(int(slot["shape"].prod()), slot["dtype"]).reshape(slot["shape"]) for buffer, slot in sized]

    return run


def open_micro(path: Path, arena: int = 1 << 24) -> Run:
    interpreter = micro.Interpreter.from_file(str(path), arena_size=arena)
    outputs = len(Interpreter(str(path)).get_output_details())

    def run(arrays: list[np.ndarray]) -> list[np.ndarray]:
        for i, x in enumerate(arrays):
            slot = interpreter.get_input_details(i)
            interpreter.set_input(fit(x, slot["dtype"], len(slot["shape"])), i)
        interpreter.invoke()
        return [np.array(interpreter.get_output(i)) for i in range(outputs)]

    return run


def micro_arena_for_tensors(path: Path) -> int:
    """The bytes that TFLite Micro plans for tensors and scratch. It tells only by printing."""
    script = "import sys; from tflite_micro.python.tflite_micro import runtime\n"
    script += "runtime.Interpreter.from_file(sys.argv[1], arena_size=1 << 26).print_allocations()"
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True)
    return int(re.search(r"allocation head (\d+)", done.stdout + done.stderr)[1])


def assert_vela_takes_all(path: Path, target: str) -> None:
    """It exits with 0 also where it leaves operators of a .tflite to the CPU."""
    with tempfile.TemporaryDirectory() as scratch:
        vela = [Path(sys.executable).with_name("vela"), path, "--accelerator-config", VELA_NAMES[target]]
        done = subprocess.run([*vela, "--output-dir", scratch], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert not re.search(r"CPU operators = [1-9]", done.stdout), done.stdout


def on_real_numbers(run: Run, report: Path) -> Run:
    """For a file with integer ends, whose scales are in the report."""
    entry = json.loads(report.read_text())["entries"][0]

    def stored(x: np.ndarray, end: dict) -> np.ndarray:
        if end["scale"] is None:
            return x
        return np.clip(
            np.round(x / end["scale"]) + end["zero_point"], np.iinfo(end["dtype"]).min, np.iinfo(end["dtype"]).max
        )

    def real(y: np.ndarray, end: dict) -> np.ndarray:
        return y if end["scale"] is None else (y.astype(np.float32) - end["zero_point"]) * end["scale"]

    return lambda arrays: list(map(real, run(list(map(stored, arrays, entry["inputs"]))), entry["outputs"]))
