"""Converts PyTorch programs to TFLite, Circle and TOSA: lowering.convert("model.pt2", "model.tflite")."""

from ._command import ConversionError, ConversionWarning, UsageError
from ._convert import convert
from ._report import Entry, Report, Tensor

__all__ = ["ConversionError", "ConversionWarning", "Entry", "Report", "Tensor", "UsageError", "convert"]
