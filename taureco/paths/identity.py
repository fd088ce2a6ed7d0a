"""Telling when two names mean one file."""

import os
import posixpath
import re
from collections.abc import Hashable

PathLike = str | os.PathLike[str]

# fsspec's spellings of a local file, perhaps behind a cache as in simplecache::file:///a.root.
_LOCAL_URL = re.compile(r"^(\w+::)*(file|local)://")


def as_local(name: PathLike) -> str:
    """A file:// URL as a path. Any other name stays as it is."""
    return os.path.expanduser(_LOCAL_URL.sub("", os.fspath(name)))  # noqa: PTH111 (Path folds //)


def is_remote(name: PathLike) -> bool:
    return "://" in as_local(name)


def location(name: PathLike) -> str:
    """One spelling for all that differ only by symbolic links, dots and slashes."""
    protocol, separator, rest = as_local(name).rpartition("://")
    return protocol + separator + posixpath.normpath(rest) if separator else os.path.realpath(rest)


def identity(name: PathLike) -> Hashable:
    """Equal for all names of one file, hard links and second mounts included."""
    try:
        status = os.stat(as_local(name))  # noqa: PTH116
    except OSError:
        return location(name)
    # Some network file systems do not keep inode numbers unique.
    return status.st_dev, status.st_ino or location(name), status.st_size, status.st_mtime_ns
