"""Converts PyTorch programs to TFLite, Circle, TOSA and ExecuTorch: lowering.convert("model.pt2", "model.tflite")."""

from ._check import Check, OutputCheck, check
from ._child import RuntimeFailure
from ._command import ConversionError, ConversionWarning, UsageError
from ._convert import convert
from ._profile import Profile, profile
from ._report import Entry, Report, Tensor
from ._runtimes import MissingRuntime

__all__ = [
    "Check",
    "ConversionError",
    "ConversionWarning",
    "Entry",
    "MissingRuntime",
    "OutputCheck",
    "Profile",
    "Report",
    "RuntimeFailure",
    "Tensor",
    "UsageError",
    "check",
    "convert",
    "profile",
]
