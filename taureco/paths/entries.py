"""A range of events, as users write it."""

import operator
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from taureco.errors import SettingsError

EntriesLike = str | tuple[int | None, int | None] | slice | None


class Entries(NamedTuple):
    start: int = 0
    stop: int | None = None

    @classmethod
    def parse(cls, given: EntriesLike) -> "Entries":
        try:
            start, stop = _ends(given)
            if (start or 0) < 0 or (stop is not None and stop < (start or 0)):
                raise ValueError
        except (ValueError, TypeError):
            raise SettingsError(
                f"--entries {given}: write START:STOP, from 0 and with STOP left out"
            ) from None
        return cls(start or 0, stop)


class EntryCounter:
    """Shares a range of entries out among files, which are met one after another."""

    def __init__(self, entries: EntriesLike = None) -> None:
        self._wanted, self._earlier = Entries.parse(entries), 0

    def while_needed(self, paths: Iterable[str]) -> Iterator[str]:
        """The first file always counts, so that an empty range still has a layout."""
        for path in paths:
            yield path
            if self._wanted.stop is not None and self._wanted.stop <= self._earlier:
                return
        self.check_start()

    def check_start(self) -> None:
        """After the last file."""
        start = self._wanted.start
        if start and start >= self._earlier:
            raise SettingsError(
                f"--entries starts at {start}, but the input has {self._earlier} events"
            )

    def next_file(self, size: int) -> tuple[int, int]:
        """Its share, as its own entry numbers."""
        start, stop = (
            size if end is None else min(max(end - self._earlier, 0), size) for end in self._wanted
        )
        self._earlier += size
        return start, stop


def _ends(given: EntriesLike) -> list[int | None]:
    if given is None:
        return [None, None]
    if isinstance(given, str):
        return [int(end) if end else None for end in given.split(":")]
    if isinstance(given, slice):
        if given.step not in (None, 1):
            raise ValueError
        given = given.start, given.stop
    return [None if end is None else operator.index(end) for end in given]
