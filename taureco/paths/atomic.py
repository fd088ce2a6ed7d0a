"""Outputs that appear complete or not at all, and never in the place of an input."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from taureco.errors import OutputError
from taureco.paths.identity import PathLike, identity
from taureco.paths.partial_files import removed_at_the_end

FILE_SUFFIXES = (".root", ".parquet")
IS_AN_INPUT = "is also an input, which is never replaced"


def _check_is_local(path: PathLike) -> None:
    if "://" in os.fspath(path):
        raise OutputError(f"{path}: outputs must be local paths; write one, and copy it afterwards")


def check_output(path: PathLike, force: bool, inputs: Iterable[PathLike] = ()) -> None:
    target = Path(path)
    _check_is_local(path)
    if not target.parent.is_dir():
        raise OutputError(f"{path}: its folder does not exist; create it first")
    if not target.exists():
        return
    if identity(target.absolute()) in map(identity, inputs):
        raise OutputError(f"{path}: {IS_AN_INPUT}; choose another name")
    if not target.is_file():
        raise OutputError(f"{path}: exists and is not a regular file; choose another name")
    if not force:
        raise OutputError(
            f"{path}: already exists; choose another name, or replace it with --force"
        )


def check_output_folder(path: PathLike) -> None:
    """Fail unless it is a folder, or a name that can be meant for one."""
    _check_is_local(path)
    is_file_name = os.fspath(path).lower().endswith(FILE_SUFFIXES)
    if not Path(path).is_dir() and (is_file_name or Path(path).exists()):
        raise OutputError(f"{path}: names a file, but there are several to write; name a folder")


@contextmanager
def atomic_output(
    path: PathLike, force: bool = False, inputs: Iterable[PathLike] = ()
) -> Iterator[Path]:
    """Yield a hidden file to write to. It takes the real name only if the block succeeds."""
    check_output(path, force, inputs)
    target = Path(path).resolve()
    partial = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.partial")
    try:
        with removed_at_the_end(partial):
            yield partial
            check_output(path, force)  # another job may have finished first
            partial.replace(target)
    except OSError as error:
        raise OutputError(
            f"{path}: cannot be written ({error.strerror or error}); check space and permissions"
        ) from error
