"""Compiles the headers beside this file with ROOT's interpreter, on a stack that they fit."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.version import Version

from taureco.core.key4hep_stack import stack_folder, stack_version
from taureco.errors import MissingExtraError

if TYPE_CHECKING:
    import ROOT

_OLDEST = {"podio": "1.1", "edm4hep": "0.99.1"}
_REMEDY = "set up the Key4hep release 2024-10-03 or a later one, or use taureco run outside it"


def check_stack(*modules: str) -> None:
    """`modules` are the stack's Python modules that are needed besides podio's and EDM4hep's."""
    for module, oldest in _OLDEST.items():
        if (found := stack_version(module)) and Version(found) < Version(oldest):
            raise MissingExtraError(f"{module} {found} is older than {oldest}; {_REMEDY}")
    for module in ("ROOT", *_OLDEST, *modules):
        if stack_folder(module) is None:
            raise MissingExtraError(f"{module} was not found; {_REMEDY}")


@cache
def declare(header: str) -> "ROOT.taureco_glue":
    """The C++ namespace, with that header in it."""
    import ROOT

    if not ROOT.gInterpreter.Declare(f'#include "{Path(__file__).parent / header}"'):
        stack = " and ".join(f"{module} {stack_version(module)}" for module in _OLDEST)
        raise MissingExtraError(
            f"{header} does not compile on the stack with {stack}; use taureco run outside it"
        )
    return ROOT.taureco_glue
