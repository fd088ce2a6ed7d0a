"""Every error that taureco raises on purpose. Each message names the cause and the remedy."""

import importlib.util


class TaurecoError(Exception):
    """Base class. The command line prints these as one line."""


class InputError(TaurecoError):
    """An event file, dataset or array cannot be used."""


class OutputError(TaurecoError):
    """The output cannot be written."""


class ModelError(TaurecoError):
    """A model or checkpoint cannot be loaded, exported or trusted."""


class DeviceError(TaurecoError):
    """The requested device does not work."""


class SettingsError(TaurecoError):
    """An option or configuration value is wrong."""


class MissingExtraError(TaurecoError):
    """An optional dependency is not installed."""


class TaurecoWarning(UserWarning):
    """The run went on, but its result deserves a second look."""


def require(extra: str, *modules: str) -> None:
    """Fail with the install command unless all of an extra's modules are there."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise MissingExtraError(
                f'{module} is not installed; in a taureco checkout, run: pip install ".[{extra}]"'
            )


def first_line(error: BaseException) -> str:
    """Shorten a library's error to something that fits inside one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:200] if lines else type(error).__name__
