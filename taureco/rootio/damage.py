"""Telling a fault of the file from a fault of this program."""

from taureco.errors import first_line


class UnreadableError(Exception):
    """A file's bytes cannot be fetched or make no sense. The message ends in the remedy."""


def damaged(cause: str) -> UnreadableError:
    return UnreadableError(
        f"cannot be read ({cause}); it is damaged or incomplete, so copy or produce it again"
    )


class fetching:
    """Around a library call that gets bytes. Each file system has exceptions of its own.

    A class, since `contextmanager` would cost as much as reading a small basket.
    """

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, MemoryError | UnreadableError):
            raise self._explained(error) from error

    def _explained(self, error: Exception) -> UnreadableError:
        return UnreadableError(
            f"cannot be read ({first_line(error)}); check that it is complete and within reach"
        )


class parsing(fetching):
    """Around a library call that parses a file's bytes, which if damaged can make it raise
    anything. Our own code stays outside, and checks what it reads."""

    def _explained(self, error: Exception) -> UnreadableError:
        if isinstance(error, OSError):
            return super()._explained(error)
        return damaged(first_line(error))
