"""Hadronic tau reconstruction for e+e- colliders: EDM4hep in, podio out."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from taureco._version import __version__
from taureco.errors import TaurecoError, TaurecoWarning

if TYPE_CHECKING:
    from taureco.reconstructor import Reconstructor
    from taureco.running.one_output import run
    from taureco.running.output_folder import run_many
    from taureco.running.read_back import read

# Recent onnxruntime wheels report to their maker over the network unless told so before loading.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "Reconstructor",
    "TaurecoError",
    "TaurecoWarning",
    "__version__",
    "read",
    "run",
    "run_many",
]

# Imported on first use, so that `taureco --help` does not wait for them.
_MODULES = {
    "Reconstructor": "reconstructor",
    "read": "running.read_back",
    "run": "running.one_output",
    "run_many": "running.output_folder",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'taureco' has no attribute {name!r}")
    return getattr(importlib.import_module(f"taureco.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
