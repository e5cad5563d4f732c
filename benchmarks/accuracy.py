"""Quantizes pretrained networks in each scheme, beside ai-edge-quantizer, and prints what that costs on LiteRT."""

import argparse
import json
import subprocess
import time
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from subjects import environment
from timing import ROOT, print_heading, print_row, scratch_folder

NETWORKS = ["resnet18", "mobilenet_v2", "minilm", "dinov2", "distilgpt2"]
OURS = ["int8", "int8 --min-sqnr 22", "int16", "dynamic-int8", "dynamic-int8 --calibrate", "auto"]
THEIRS = {"peer, static int8": "static_wi8_ai8", "peer, dynamic int8": "dynamic_wi8_afp32"}


def exported(name: str) -> Path:
    folder = ROOT / "build-accuracy" / name
    if not (folder / "reference.npy").exists():
        export = [environment("torch"), f"{ROOT}/benchmarks/accuracy_export.py", name, str(folder)]
        subprocess.run(export, check=True, capture_output=True)
    return folder


def run(path: Path, folder: Path) -> tuple[float, float]:
    """The signal to noise on the test set, as the converter defines it, and the least milliseconds on one thread."""
    interpreter = Interpreter(str(path), num_threads=1)
    interpreter.allocate_tensors()
    (last,) = interpreter.get_output_details()
    signal, noise, times = 0.0, 0.0, []
    for wanted, *inputs in zip(np.load(folder / "reference.npy"), *np.load(folder / "test.npz").values(), strict=True):
        for slot, x in zip(interpreter.get_input_details(), inputs, strict=True):
            scale, zero = slot["quantization"]  # the peer's ends are integers
            stored = np.clip(np.round(x / scale) + zero, -128, 127) if scale else x
            interpreter.set_tensor(slot["index"], stored.astype(slot["dtype"]))
        start = time.process_time()
        interpreter.invoke()
        times.append(time.process_time() - start)
        scale, zero = last["quantization"]
        got = (interpreter.get_tensor(last["index"]).astype(float) - zero) * (scale or 1)
        signal += ((wanted - wanted.mean()) ** 2).sum()
        noise += ((got - wanted) ** 2).sum()
    return 10 * np.log10(signal / noise), min(times) * 1000


def convert(command: str, folder: Path, scheme: str, output: Path) -> float | None:
    """Gives the accuracy that the conversion reports."""
    flags = ["--quantize", *scheme.removesuffix(" --calibrate").split()] if scheme else []
    if scheme.startswith(("int", "auto")) or scheme.endswith("--calibrate"):
        flags += ["--calibrate", str(folder / "calibration.npz")]
        if "--min-sqnr" not in scheme and scheme != "auto":
            flags += ["--min-sqnr", "none"]  # to show the scheme itself, as the peer's rows do
    report = output.with_suffix(".json")
    arguments = [str(folder / "model.pt2"), "-o", str(output), "--report", str(report), *flags]
    subprocess.run([command, "convert", *arguments], check=True, capture_output=True)
    reported: float | None = json.loads(report.read_text(encoding="utf-8"))["entries"][0]["sqnr_db"]
    return reported


def measure(command: str, name: str, schemes: list[str] | None, scratch: Path) -> None:
    folder, plain, small = exported(name), scratch / "float.tflite", scratch / "quantized.tflite"
    convert(command, folder, "", plain)
    float_time = run(plain, folder)[1]
    print_row([name, "float", "", "", f"{plain.stat().st_size / 1e6:.1f} MB", f"{float_time:.1f} ms"])

    def print_file(label: str, reported: float | None) -> None:
        sqnr, milliseconds = run(small, folder)
        figures = [f"{sqnr:.1f} dB", "" if reported is None else f"{reported:.1f} dB"]
        print_row(["", label, *figures, f"{small.stat().st_size / 1e6:.1f} MB", f"{milliseconds / float_time:.2f} x"])

    for scheme in schemes or OURS:
        print_file(f"`{scheme}`", convert(command, folder, scheme, small))
    for label, recipe in [] if schemes else THEIRS.items():
        peer = [environment("peer-ai-edge-quantizer"), f"{ROOT}/benchmarks/peers/quantize.py", str(plain), str(small)]
        if subprocess.run([*peer, recipe, str(folder / "calibration.npz")], capture_output=True).returncode == 0:
            print_file(label, None)
        else:
            print_row(["", label, "fails", "", "", ""])


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-accuracy ARGS=", description=__doc__)
    parser.add_argument("--only", action="append", choices=NETWORKS, help="only this network; may be repeated")
    parser.add_argument(
        "--scheme", action="append", choices=OURS, help="only this scheme, and no peer; may be repeated"
    )
    parser.add_argument("--command", default=str(ROOT / "build" / "lowering"), help="the converter to measure")
    options = parser.parse_args()
    print_heading(["network", "scheme", "measured", "reported", "size", "time"], text_columns=2)
    with scratch_folder() as scratch:
        for name in options.only or NETWORKS:
            measure(options.command, name, options.scheme, scratch)


if __name__ == "__main__":
    main()
