"""Which of the input's collections go into the output."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from taureco.edm4hep import schema
from taureco.edm4hep.source.file import EventFile
from taureco.errors import SettingsError

_SCAN_EVENTS = 20_000


def _specificity(names: Iterable[str], patterns: tuple[str, ...]) -> int:
    """The length of the most literal pattern that matches, or -1."""
    matching = (p for p in patterns for name in names if name == p or fnmatchcase(name, p))
    return max((len(pattern.replace("*", "")) for pattern in matching), default=-1)


@dataclass(frozen=True)
class KeepAndDrop:
    """With `keep`, only what it names is kept. Where both match, the more literal pattern wins."""

    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for pattern in self.keep:
            if pattern in self.drop:
                raise SettingsError(f"{pattern!r} is both to keep and to drop; choose one")

    def wants(self, *names: str) -> bool:
        """Of one thing that goes by all these names."""
        keep, drop = _specificity(names, self.keep), _specificity(names, self.drop)
        return keep > drop if self.keep else drop < 0

    def drops(self, *names: str) -> bool:
        """Whether it is `drop` that leaves it out."""
        return not self.wants(*names) and _specificity(names, self.drop) >= 0

    def allows(self, name: str) -> bool:
        """Whether it may come along with something that needs it. Only `*` leaves that open."""
        return self.wants(name) or (bool(self.keep) and _specificity([name], self.drop) <= 0)

    def chosen(
        self,
        origins: dict[str, str],
        parents_of: Callable[[str], set[str | None]],
        is_complete: bool,
    ) -> set[str]:
        """Those to keep of the keys of `origins`. Each follows the collection that it came out of.

        podio crashes on a subset without its parents, so one that is asked for brings them along,
        and any other is left out with them. `is_complete`: the input has no further collections.
        """
        kept = {name for name, origin in origins.items() if self.wants(name, origin)}
        if is_complete and kept == origins.keys():
            return kept
        for name in sorted(kept):
            needed = parents_of(name) - {name}
            if all(parent in origins and self.allows(parent or "") for parent in needed):
                kept.update(filter(None, needed))
            else:
                kept.remove(name)
        return kept


def unmatched(patterns: Iterable[str], collections: Collection[str]) -> list[str]:
    return [pattern for pattern in patterns if _specificity(collections, (pattern,)) < 0]


def parents(file: EventFile, name: str) -> set[str | None]:
    """The collections that own a collection's objects. None stands for a missing one."""
    if not file.catalog[name].is_subset:
        return {name}
    ids: set[int] = set()
    for entries in file.ranges(name, 0, file.size, _SCAN_EVENTS):
        links = file.chunk(*entries).read(name, schema.SUBSET, schema.LINK)
        ids.update(np.unique(links["collectionID"][links["index"] >= 0]).tolist())
    return {getattr(file.catalog.by_id.get(number), "name", None) for number in ids}
