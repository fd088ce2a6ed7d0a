"""Input arguments: files, URLs, globs and lists of them."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path

from taureco.errors import InputError
from taureco.paths.atomic import PathLike

_LIST_SUFFIXES = (".txt", ".list")


def as_list(paths: PathLike | Iterable[PathLike]) -> list[str]:
    if isinstance(paths, str | os.PathLike):
        return [os.fspath(paths)]
    return [os.fspath(path) for path in paths]


def expand_inputs(inputs: PathLike | Iterable[PathLike]) -> list[str]:
    """A name that starts with @, or ends in .txt or .list, is a list with one input a line."""
    paths = []
    for name in as_list(inputs):
        is_marked = name.startswith("@") and not Path(name).exists()
        if is_marked or name.lower().endswith(_LIST_SUFFIXES):
            paths += _listed(Path(name[1:] if is_marked else name))
        else:
            paths += _matches(name)
    if not paths:
        raise InputError("no input is given; name at least one file")
    return paths


def _listed(path: Path) -> list[str]:
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from error
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path}: is not UTF-8 text; save the file list as UTF-8")
    lines = [line.strip().strip('"') for line in text.splitlines()]
    paths = [found for line in lines if line and line[0] != "#" for found in _matches(line)]
    if not paths:
        raise InputError(f"{path}: lists no files; put one path on each line")
    return paths


def _matches(name: str) -> list[str]:
    name = os.path.expanduser(name)  # noqa: PTH111 (Path would fold the slashes of a URL)
    if "://" in name or Path(name).exists() or not glob.has_magic(name):
        return [name]
    if found := sorted(glob.glob(name, recursive=True)):  # noqa: PTH207
        return found
    raise InputError(f"{name}: matches no file; check the pattern")
