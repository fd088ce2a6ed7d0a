"""Hadronic tau reconstruction for e+e- colliders: EDM4hep in, podio out."""

import importlib
import os
from typing import TYPE_CHECKING

from taureco._version import __version__
from taureco.errors import (
    DeviceError,
    InputError,
    MissingExtraError,
    ModelError,
    OutputError,
    SettingsError,
    TaurecoError,
    TaurecoWarning,
)

if TYPE_CHECKING:
    from taureco.core.decay_modes import DecayMode
    from taureco.core.truth_codes import Channel, TrueKind
    from taureco.model.domain_flags import Flag
    from taureco.reconstructor import Reconstructor
    from taureco.running.output_folder import Campaign
    from taureco.running.read_back import read
    from taureco.running.run import run, run_many
    from taureco.settings import Settings
    from taureco.summary import Summary

# Recent onnxruntime wheels report to their maker over the network unless told so before loading.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "Campaign",
    "Channel",
    "DecayMode",
    "DeviceError",
    "Flag",
    "InputError",
    "MissingExtraError",
    "ModelError",
    "OutputError",
    "Reconstructor",
    "Settings",
    "SettingsError",
    "Summary",
    "TaurecoError",
    "TaurecoWarning",
    "TrueKind",
    "__version__",
    "read",
    "run",
    "run_many",
]

# Imported on first use, so that `taureco --help` does not wait for them.
_MODULES = {
    "Campaign": "running.output_folder",
    "Channel": "core.truth_codes",
    "TrueKind": "core.truth_codes",
    "DecayMode": "core.decay_modes",
    "Flag": "model.domain_flags",
    "Reconstructor": "reconstructor",
    "Settings": "settings",
    "Summary": "summary",
    "read": "running.read_back",
    "run": "running.run",
    "run_many": "running.run",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'taureco' has no attribute {name!r}")
    return getattr(importlib.import_module(f"taureco.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
