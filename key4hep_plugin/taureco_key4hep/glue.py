"""Compiles the headers beside this file with ROOT's interpreter."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from taureco.errors import MissingExtraError

if TYPE_CHECKING:
    import ROOT


def declare(header: str, *modules: str) -> "ROOT.taureco_glue":
    """The C++ namespace, after checking for the stack's Python modules that the header needs."""
    for module in ("ROOT", "podio", "edm4hep", *modules):
        try:
            importlib.import_module(module)
        except ModuleNotFoundError as error:
            raise MissingExtraError(
                f"{module} was not found; set up a Key4hep release first"
            ) from error
    import ROOT

    if not ROOT.gInterpreter.Declare(f'#include "{Path(__file__).parent / header}"'):
        raise MissingExtraError(
            f"{header} does not compile; it needs podio 1.3 and EDM4hep 0.99.2 or later"
        )
    return ROOT.taureco_glue
