"""Prints Vela's estimates for our Ethos-U files, beside those of ExecuTorch's Arm backend for the same programs."""

import csv
import subprocess
from pathlib import Path

from subjects import environment, export
from timing import ROOT, print_heading, print_row, scratch_folder

NPUS = {
    "ethos-u55": ("ethos-u55-128", "Ethos_U55_High_End_Embedded"),
    "ethos-u85": ("ethos-u85-256", "Ethos_U85_SYS_DRAM_Mid"),
}


def estimate(path: Path, target: str) -> str:
    accelerator, system = NPUS[target]
    folder = path.with_name(f"vela-{path.name}-{target}")
    vela = Path(environment("torch")).with_name("vela")
    options = ["--accelerator-config", accelerator, "--config", "Arm/vela.ini", "--system-config", system]
    options += ["--memory-mode", "Shared_Sram", "--output-dir", str(folder)]
    subprocess.run([str(vela), str(path), *options], check=True, capture_output=True)
    with next(folder.glob("*_summary_*.csv")).open(encoding="utf-8") as summary:
        row = next(csv.DictReader(summary))
    return f"{float(row['cycles_total']):,.0f}, {float(row['sram_memory_used']):.1f} KiB"


def print_estimates(command: str) -> None:
    models = {folder.name: str(folder / "model.pt2") for folder in export("models", ["resnet18", "mobilenet_v2"])}
    peer = [environment("peer-executorch"), f"{ROOT}/benchmarks/peers/ethos_u.py"]
    print_heading(["network", "NPU", "our `.tosa`", "our `.tflite`", "ExecuTorch"], text_columns=2)
    for name, model in (models | {"keyword_spotter": "keyword_spotter"}).items():
        for target, (accelerator, _) in NPUS.items():
            with scratch_folder() as scratch:
                program, theirs = scratch / "quantized.pt2", scratch / "theirs.tosa"
                subprocess.run([*peer, accelerator, model, str(program), str(theirs)], check=True, capture_output=True)
                ours = [scratch / "ours.tosa", scratch / "ours.tflite"]
                for path in ours:
                    subprocess.run([command, "convert", program, "-o", path, "-t", target, "--quiet"], check=True)
                print_row([name, target, *(estimate(path, target) for path in [*ours, theirs])])
