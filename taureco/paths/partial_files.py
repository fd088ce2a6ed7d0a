"""Half-written outputs, which must go when a signal ends the process."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

# What terminals and batch systems send. Each ends Python at once, without running any `finally`.
ENDING_SIGNALS = (
    signal.SIGHUP,
    signal.SIGQUIT,
    signal.SIGTERM,
    signal.SIGUSR1,
    signal.SIGUSR2,
    signal.SIGALRM,
    signal.SIGXCPU,
)
KILLED_BY_SIGNAL = 128  # shells add the signal's number to this for the exit status

_being_written: set[Path] = set()


def remove_partial_files() -> None:
    for path in list(_being_written):
        path.unlink(missing_ok=True)


def _clean_up_and_end(number: int, _: FrameType | None) -> None:
    remove_partial_files()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(KILLED_BY_SIGNAL + number)  # a container's first process survives its own signals


@contextmanager
def removed_at_the_end(path: Path) -> Iterator[None]:
    """A signal that is ignored, as under nohup, or that the program handles, is left alone."""
    may_handle = threading.current_thread() is threading.main_thread()
    taken = [n for n in ENDING_SIGNALS if may_handle and signal.getsignal(n) == signal.SIG_DFL]
    _being_written.add(path)
    for number in taken:
        signal.signal(number, _clean_up_and_end)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
        _being_written.discard(path)
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
