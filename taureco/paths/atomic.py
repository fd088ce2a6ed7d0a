"""Outputs that appear complete or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from taureco.errors import OutputError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, force: bool, inputs: Iterable[PathLike] = ()) -> None:
    target = Path(path)
    if "://" in os.fspath(path):
        raise OutputError(f"{path}: outputs must be local; write a local file and copy it")
    if not target.parent.is_dir():
        raise OutputError(f"{path}: its folder does not exist; create it first")
    if not target.exists():
        return
    if any(Path(source).exists() and target.samefile(source) for source in inputs):
        raise OutputError(f"{path}: is also an input, which is never replaced; choose another name")
    if not target.is_file():
        raise OutputError(f"{path}: exists and is not a regular file; choose another name")
    if not force:
        raise OutputError(
            f"{path}: already exists; choose another name, or replace it with --force"
        )


@contextmanager
def atomic_output(
    path: PathLike, force: bool = False, inputs: Iterable[PathLike] = ()
) -> Iterator[Path]:
    """Yield a hidden file to write to. It takes the real name only if the block succeeds."""
    check_output(path, force, inputs)
    target = Path(path).resolve()
    partial = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.partial")
    try:
        yield partial
        check_output(path, force)  # another job may have finished first
        partial.replace(target)
    except OSError as error:
        raise OutputError(
            f"{path}: cannot be written ({error.strerror or error}); check space and permissions"
        ) from error
    finally:
        partial.unlink(missing_ok=True)
