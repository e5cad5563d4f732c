"""What a conversion wrote: the command's --report, as objects."""

import json
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: str
    shape: list[int | str]  # a dynamic size is its symbolic expression
    scale: float | None = None  # of a quantized tensor, whose real value is (stored - zero_point) * scale
    zero_point: int | None = None
    lies_channels_last: bool = False  # an input of a .pte that must be in torch.channels_last


@dataclass(frozen=True)
class Entry:
    """One signature of the file."""

    name: str
    inputs: list[Tensor]
    outputs: list[Tensor]
    guards: list[str] = field(default_factory=list)  # what the export assumed of dynamic sizes
    sqnr_db: float | None = None  # the output's signal to noise, if it was measured
    measured_samples: int = 0  # 0 for the example inputs


@dataclass(frozen=True)
class Report:
    target: str
    bytes: int
    seconds: float
    notes: list[str]
    operators: dict[str, int]
    entries: list[Entry]
    profiles: list[str] = field(default_factory=list)  # of TOSA
    extensions: list[str] = field(default_factory=list)
    kernels: list[str] = field(default_factory=list)  # to register with TFLite Micro or ExecuTorch
    arena_bytes: int | None = None  # to set aside for TFLite Micro or ExecuTorch
    delegates: list[str] = field(default_factory=list)  # to link into ExecuTorch
    oldest_runtime: str = ""  # the first release of LiteRT that runs a .tflite
    tensor_bytes: int | None = None  # the part of TFLite Micro's arena that tensors take
    npu_scratch_bytes: int = 0  # for an Ethos-U in a .pte, beside the arena
    variables: int = 0  # how many TFLite Micro must be told to make
    brief_notes: list[str] = field(default_factory=list)  # those that need action, with one for each group
    chosen_options: str = ""  # with quantize="auto": the options that give this file again
    needs_interpreter: bool = False  # since LiteRT's CompiledModel could not size the outputs


def parse_report(text: str) -> Report:
    def entry(fields: dict[str, Any]) -> Entry:
        inputs, outputs = ([Tensor(**tensor) for tensor in fields[end]] for end in ("inputs", "outputs"))
        return Entry(fields["name"], inputs, outputs, fields["guards"], fields["sqnr_db"], fields["measured_samples"])

    fields = json.loads(text)
    return Report(**fields | {"entries": [entry(each) for each in fields["entries"]]})
