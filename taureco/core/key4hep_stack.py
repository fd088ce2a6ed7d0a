"""What is known of a Key4hep stack without importing it, which takes seconds."""

import runpy
from importlib.machinery import PathFinder
from pathlib import Path


def stack_folder(package: str) -> Path | None:
    spec = PathFinder.find_spec(package)  # once imported, they replace themselves by facades
    return Path(spec.origin).parent if spec and spec.origin else None


def stack_version(package: str) -> str | None:
    """Of podio or EDM4hep, which keep it in a file of its own."""
    folder = stack_folder(package)
    if folder is None or not (folder / "__version__.py").exists():
        return None
    return runpy.run_path(str(folder / "__version__.py"))["__version__"]
