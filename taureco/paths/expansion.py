"""Input arguments: files, URLs, globs and lists of them."""

import glob
import os
import warnings
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path

from taureco.errors import InputError, TaurecoWarning
from taureco.paths.identity import PathLike, as_local, identity

Paths = PathLike | Iterable[PathLike]

READ_ONCE = "named more than once, and read only once"
_LIST_SUFFIXES = (".txt", ".list")
_MOST_NAMES = 3


def as_list(paths: Paths) -> list[str]:
    if isinstance(paths, str | os.PathLike):
        return [os.fspath(paths)]
    try:
        return [os.fspath(path) for path in paths]
    except TypeError as error:
        raise InputError(f"the input is not understood ({error}); give file names") from error


def expand_inputs(inputs: Paths) -> list[str]:
    """Each file once, under the first of its names.

    A name that starts with @, or ends in .txt or .list, is a list with one input a line.
    """
    paths = []
    for name in as_list(inputs):
        is_marked = name.startswith("@") and not Path(name).exists()
        if is_marked or name.lower().endswith(_LIST_SUFFIXES):
            paths += _listed(Path(as_local(name[1:] if is_marked else name)))
        else:
            paths += _matches(name)
    if not paths:
        raise InputError("no input is given; name at least one file")
    distinct: dict[Hashable, str] = {}
    repeated = []
    for path in paths:
        if (key := identity(path)) in distinct:
            repeated.append(path)
        else:
            distinct[key] = path
    warn_about(repeated, READ_ONCE)
    return list(distinct.values())


def warn_about(paths: Sequence[str], what: str) -> None:
    if paths:
        more = f" and {len(paths) - _MOST_NAMES} more" if len(paths) > _MOST_NAMES else ""
        warnings.warn(f"{', '.join(paths[:_MOST_NAMES])}{more}: {what}", TaurecoWarning, 3)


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
    name = as_local(name)
    if "://" in name or Path(name).exists() or not glob.has_magic(name):
        return [name]
    if found := sorted(glob.glob(name, recursive=True)):  # noqa: PTH207
        return found
    raise InputError(f"{name}: matches no file; check the pattern")
