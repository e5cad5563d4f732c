"""Turns Python objects and keywords into the command's files and options."""

import os
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from ._cleanup import scratch_folder
from ._command import ConversionWarning, UsageError, run
from ._objects import Inputs, is_instance, save_program, save_samples, split_inputs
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
Normalization: TypeAlias = tuple[float | Sequence[float], float | Sequence[float]]


def convert(
    source: "Program | list[FilePath]",
    output: FilePath,
    example_inputs: Inputs = None,
    *,
    example_kwargs: Mapping[str, Any] | None = None,
    dynamic_shapes: Any = None,
    target: Target | None = None,
    dim: Mapping[str, int] | None = None,
    channels_last: str | Sequence[str] | None = None,
    mask_value: float | None = None,
    state: Literal["explicit", "variables"] | None = None,
    quantize: Scheme | Literal["auto"] | None = None,
    block_size: int | None = None,
    calibrate: FilePath | Iterable[Inputs] | None = None,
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
    weights: FilePath | Sequence[FilePath] | None = None,
    rename: Mapping[str, str] | None = None,
    normalize: Normalization | None = None,
    record_normalization: Normalization | None = None,
    labels: FilePath | Sequence[str] | None = None,
    model_name: str | None = None,
    model_version: str | None = None,
    html: FilePath | None = None,
    verbose: bool = False,
    progress: bool | None = None,
) -> Report:
    """Writes `output`, or raises ConversionError and leaves it as it was. Each note is a ConversionWarning.

    `source` is the path of a .pt2, a list of paths (one signature each), an ExportedProgram, or a module with
    `example_inputs`: a tuple, a mapping of keywords, or one tensor. `example_kwargs` and `dynamic_shapes` go to
    torch.export.export. The other keywords are the options of `lowering convert`: dim={"x:0": 4} is `--dim x:0=4`, and
    layer={"head": "float"} is `--layer head=float`. `calibrate` may be any iterable of inputs, and `labels` a list.
    Long work shows its `progress` on a terminal, unless that says otherwise.
    """
    checkpoints = [weights] if isinstance(weights, str | os.PathLike) else weights or []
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
        "weights": [os.fspath(each) for each in checkpoints],
        "rename": [f"{old}={new}" for old, new in (rename or {}).items()],
        "normalize": normalize and as_numbers(normalize),
        "record-normalization": record_normalization and as_numbers(record_normalization),
        "model-name": model_name or None,
        "model-version": model_version or None,
        "html": html and os.fspath(html),
        "progress": bool(sys.stderr and sys.stderr.isatty()) if progress is None else progress,
    }
    program = exported(source, example_inputs, example_kwargs, dynamic_shapes)
    with scratch_folder() as scratch:
        if program is not None:
            save_program(program, scratch / "model.pt2")
        if calibrate is not None and not isinstance(calibrate, str | os.PathLike):
            save_samples(calibrate, program, scratch / "samples.npz")
            calibrate = scratch / "samples.npz"
        if labels is not None and not isinstance(labels, str | os.PathLike):
            labels = saved_labels(labels, scratch)
        options |= {"calibrate": calibrate and os.fspath(calibrate), "labels": labels and os.fspath(labels)}
        flags = [flag for name, value in options.items() for flag in spelled(name, value)]
        archives: Any = (
            [scratch / "model.pt2"] if program is not None else source if isinstance(source, list) else [source]
        )
        report_file = scratch / "report.json"
        files = [f"--output={os.fspath(output)}", f"--report={report_file}", *map(not_an_option, archives)]
        printed = run(["convert", "--quiet", *flags, *files])
        report = parse_report(report_file.read_text(encoding="utf-8", errors="replace"))
    if trace and sys.stderr:
        sys.stderr.write(printed)
    for note in report.notes if verbose else report.brief_notes:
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


def as_numbers(normalization: Normalization) -> str:
    means, deviations = ([*each] if isinstance(each, Iterable) else [each] for each in normalization)
    if len(means) != len(deviations):
        raise UsageError("a normalization has as many deviations as means")
    return ",".join(str(float(number)) for number in means + deviations)


def saved_labels(labels: Sequence[str], folder: Path) -> Path:
    if any("\n" in label for label in labels):
        raise UsageError("a label cannot have a line break")
    (folder / "labels.txt").write_text("\n".join(labels), encoding="utf-8")
    return folder / "labels.txt"


def exported(
    source: Any, inputs: Inputs, keywords: Mapping[str, Any] | None, dynamic_shapes: Any
) -> "torch.export.ExportedProgram | None":
    """None if the source is the paths of archives."""
    if is_instance(source, "torch.nn.Module"):
        if inputs is None and keywords is None:
            raise UsageError("a module needs example_inputs, such as (torch.randn(1, 3, 224, 224),)")
        import torch

        return torch.export.export(source, *split_inputs(inputs, keywords), dynamic_shapes=dynamic_shapes)
    if any(each is not None for each in (inputs, keywords, dynamic_shapes)):
        raise UsageError("example_inputs, example_kwargs and dynamic_shapes go only with a torch.nn.Module")
    if isinstance(source, str | os.PathLike | list):
        return None
    if not is_instance(source, "torch.export.ExportedProgram"):
        raise TypeError(f"expected a path, an ExportedProgram or a torch.nn.Module, not {type(source).__name__}")
    return source
