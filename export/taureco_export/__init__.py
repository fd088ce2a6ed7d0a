"""Checkpoints, ours or the authors', to one ONNX file with its spec inside."""

from taureco_export.conventions import Conventions
from taureco_export.exporting import export

__all__ = ["Conventions", "export"]
