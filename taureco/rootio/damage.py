"""Telling a fault of the file from a fault of this program."""

from collections.abc import Iterator
from contextlib import contextmanager

from taureco.errors import first_line


class UnreadableError(Exception):
    """A file's bytes cannot be fetched or make no sense. The message ends in the remedy."""


def damaged(cause: str) -> UnreadableError:
    return UnreadableError(
        f"cannot be read ({cause}); it is damaged or incomplete, so copy or produce it again"
    )


@contextmanager
def fetching() -> Iterator[None]:
    """Around a library call that gets bytes. Each file system has exceptions of its own."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise UnreadableError(
            f"cannot be read ({first_line(error)}); check that it is complete and within reach"
        ) from error


@contextmanager
def parsing() -> Iterator[None]:
    """Around a library call that parses a file's bytes, which if damaged can make it raise
    anything. Our own code stays outside, and checks what it reads."""
    try:
        yield
    except (MemoryError, UnreadableError):
        raise
    except OSError:
        with fetching():
            raise
    except Exception as error:
        raise damaged(first_line(error)) from error
