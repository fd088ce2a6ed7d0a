"""Which of the input's collections go into the output."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Catalog
from taureco.edm4hep.source.file import EventFile
from taureco.errors import InputError

_SCAN_EVENTS = 20_000


def _specificity(name: str, patterns: tuple[str, ...]) -> int:
    """The length of the most literal pattern that matches, or -1."""
    return max((len(p.replace("*", "")) for p in patterns if fnmatchcase(name, p)), default=-1)


@dataclass(frozen=True)
class KeepAndDrop:
    """With `keep`, only what it names is kept. Where both match, the more literal pattern wins."""

    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()

    def wants(self, name: str) -> bool:
        keep, drop = _specificity(name, self.keep), _specificity(name, self.drop)
        return keep > drop if self.keep else drop < 0

    def check(self, catalog: Catalog, outputs: list[str]) -> None:
        for pattern in self.keep:
            if not any(fnmatchcase(name, pattern) for name in (*catalog, *outputs)):
                raise InputError(
                    f"has no collection like {pattern!r} to keep; it has {', '.join(catalog)}"
                )


def parents(file: EventFile, name: str) -> set[str | None]:
    """The collections that own a collection's objects. None stands for a missing one."""
    if not file.catalog[name].is_subset:
        return {name}
    ids: set[int] = set()
    for entries in file.ranges(name, 0, file.size, _SCAN_EVENTS):
        links = file.chunk(*entries).read(name, schema.SUBSET, schema.LINK)
        ids.update(np.unique(links["collectionID"][links["index"] >= 0]).tolist())
    return {getattr(file.catalog.by_id.get(number), "name", None) for number in ids}


def kept_collections(file: EventFile, possible: set[str], keeping: KeepAndDrop) -> list[str]:
    """podio crashes on a subset without its parents, so one that is asked for by name brings
    them along, and any other is left out with them."""
    catalog = file.catalog
    kept = {name for name in possible if keeping.wants(name)}
    if kept == catalog.keys() and file.is_current:
        return list(catalog)
    for name in [name for name in kept if catalog[name].is_subset]:
        needed = parents(file, name)
        if needed <= (possible if keeping.keep else kept):
            kept.update(filter(None, needed))
        else:
            kept.remove(name)
    return [name for name in catalog if name in kept]
