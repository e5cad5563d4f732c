"""Turns Python objects and keywords into the command's files and options."""

import os
import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from ._cleanup import scratch_folder
from ._command import ConversionWarning, UsageError, run
from ._custom_ops import with_custom_ops_inlined
from ._report import Report, parse_report

if TYPE_CHECKING:
    import torch

FilePath: TypeAlias = str | os.PathLike[str]
Program: TypeAlias = "FilePath | torch.export.ExportedProgram | torch.nn.Module"
Target: TypeAlias = Literal[
    "tflite",
    "tflite-gpu",
    "tflite-micro",
    "circle",
    "tosa",
    "executorch",
    "ethos-u55",
    "ethos-u85",
    "exynos",
    "qualcomm",
]
WeightScheme: TypeAlias = Literal["dynamic-int8", "dynamic-int4", "weights-int8", "weights-int4", "weights-float16"]
Scheme: TypeAlias = Literal["int8", "int16", "uint8"] | WeightScheme


def convert(
    source: "Program | list[FilePath]",
    output: FilePath,
    example_inputs: tuple[Any, ...] | None = None,
    *,
    target: Target | None = None,
    dim: Mapping[str, int] | None = None,
    channels_last: str | Sequence[str] | None = None,
    mask_value: float | None = None,
    state: Literal["explicit", "variables"] | None = None,
    quantize: Scheme | None = None,
    block_size: int | None = None,
    calibrate: FilePath | None = None,
    require_integer: bool = False,
    io: Literal["float", "integer"] | None = None,
    tokenizer: FilePath | None = None,
    chipset: Literal["E9955", "E9965"] | None = None,
    performance_mode: Literal["default", "high"] | None = None,
    verify: bool = False,
    trace: bool = False,
    min_sqnr: float | Literal["none"] | None = None,
    layer: Mapping[str, Scheme | Literal["float"]] | None = None,
    threads: int | None = None,
    pad_to_bounds: bool = False,
    max_dim: Mapping[str, int] | None = None,
    delegate: Literal["xnnpack", "none"] | None = None,
    vela: FilePath | None = None,
    vela_option: Sequence[str] | None = None,
    unchecked: bool = False,
    narrow: bool = False,
    npu_only: bool = False,
    noise: Literal["drawn", "inputs"] | None = None,
) -> Report:
    """Writes `output`, or raises ConversionError and leaves it as it was. Each note is a ConversionWarning.

    `source` is the path of a .pt2, a list of paths (one signature each), an ExportedProgram, or a module with
    `example_inputs`. The keywords are the options of `lowering convert`: dim={"x:0": 4} is `--dim x:0=4`, and
    layer={"head": "float"} is `--layer head=float`.
    """
    options = {
        "target": target,
        "dim": [f"{axis}={size}" for axis, size in (dim or {}).items()],
        "max-dim": [f"{axis}={size}" for axis, size in (max_dim or {}).items()],
        "delegate": delegate,
        "vela": vela and os.fspath(vela),
        "vela-option": vela_option,
        "channels-last": channels_last,
        "pad-to-bounds": pad_to_bounds,
        "unchecked": unchecked,
        "narrow": narrow,
        "npu-only": npu_only,
        "noise": noise,
        "mask-value": mask_value,
        "state": state,
        "quantize": quantize,
        "block-size": block_size,
        "calibrate": calibrate and os.fspath(calibrate),
        "min-sqnr": min_sqnr,
        "layer": [f"{module}={scheme}" for module, scheme in (layer or {}).items()],
        "threads": threads,
        "require-integer": require_integer,
        "io": io,
        "tokenizer": tokenizer and os.fspath(tokenizer),
        "chipset": chipset,
        "performance-mode": performance_mode,
        "verify": verify,
        "trace": trace,
    }
    flags = [flag for name, value in options.items() for flag in spelled(name, value)]
    with scratch_folder() as scratch:
        archives = source if isinstance(source, list) else [saved(source, example_inputs, scratch)]
        report_file = scratch / "report.json"
        files = [f"--output={os.fspath(output)}", f"--report={report_file}", *map(not_an_option, archives)]
        printed = run(["convert", "--quiet", *flags, *files])
        report = parse_report(report_file.read_text(encoding="utf-8", errors="replace"))
    if trace and sys.stderr:
        sys.stderr.write(printed)
    for note in report.notes:
        warnings.warn(note, ConversionWarning, stacklevel=2)
    return report


def spelled(name: str, value: object) -> list[str]:
    if value is None or isinstance(value, bool):
        return [f"--{name}"] if value else []
    values = value if isinstance(value, list | tuple) else [value]
    return [f"--{name}={each}" for each in values]


def not_an_option(path: FilePath) -> str:
    name = os.fspath(path)
    return os.path.join(os.curdir, name) if name.startswith("-") else name


def saved(source: Program, example_inputs: tuple[Any, ...] | None, folder: Path) -> FilePath:
    torch = sys.modules.get("torch")  # whoever holds a PyTorch object has imported it
    if torch is not None and isinstance(source, torch.nn.Module):
        if example_inputs is None:
            raise UsageError("a module needs example_inputs, such as (torch.randn(1, 3, 224, 224),)")
        source = torch.export.export(source, example_inputs)
    elif example_inputs is not None:
        raise UsageError("example_inputs go only with a torch.nn.Module")

    if isinstance(source, str | os.PathLike):
        return source
    if torch is None or not isinstance(source, torch.export.ExportedProgram):
        raise TypeError(f"expected a path, an ExportedProgram or a torch.nn.Module, not {type(source).__name__}")
    torch.export.save(with_custom_ops_inlined(source), folder / "model.pt2")
    return folder / "model.pt2"
