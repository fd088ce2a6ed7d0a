"""An RNTuple open for reading. uproot parses its description, and reads the nested fields.

Plain vectors are read here, a page at a time: uproot decodes whole clusters, of 100 MB or more.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import awkward as ak
import numpy as np

from taureco.core.ragged import Array, counts_of, offsets_of
from taureco.rootio.damage import UnreadableError, damaged, parsing
from taureco.rootio.pages import CHECKSUM_BYTES, ENCODINGS, Page, decode_page

if TYPE_CHECKING:
    from uproot.behaviors.RNTuple import RNTuple

ReadEach = Callable[[list[int], list[int]], Iterator[Array]]  # records, by positions and sizes
_VERIFIED_AT_ONCE = 5000


class Field(NamedTuple):
    number: int
    name: str
    type: str
    version: int
    length: int  # of a fixed array
    children: list["Field"]


class _Elements(NamedTuple):
    """Some of a field's elements in one cluster."""

    field: Field
    cluster: int
    start: int
    stop: int


class StoredNTuple:
    def __init__(self, read_each: ReadEach, ntuple: "RNTuple") -> None:
        self._read_each, self._ntuple = read_each, ntuple
        with parsing():
            self.size: int = ntuple.num_entries
            records = ntuple.field_records
        found = [
            Field(number, r.field_name, r.type_name, r.type_version, r.repetition, [])
            for number, r in enumerate(records)
        ]
        self.fields: dict[str, Field] = {}
        for record, field in zip(records, found):
            if record.parent_field_id == field.number:
                self.fields[field.name] = field
            else:
                found[record.parent_field_id].children.append(field)

    def array(self, name: str, start: int, stop: int) -> ak.Array:
        with parsing():
            return self._ntuple[name].array(entry_start=start, entry_stop=stop)

    def verify(self) -> None:
        for name in self.fields:
            for start in range(0, self.size, _VERIFIED_AT_ONCE):
                self.array(name, start, min(start + _VERIFIED_AT_ONCE, self.size))

    def vectors(
        self, vector: Field, leaves: Sequence[Field], start: int, stop: int
    ) -> tuple[Array, list[Array]]:
        """Of entries `start` to `stop`: the offsets, and the values of each of the vector's
        `leaves`, which are numbers or fixed arrays of them."""
        counts, wanted = [np.empty(0, np.int64)], []
        for cluster, low, high in self._clusters(start, stop):
            # The vector's own column has where each entry ends, counted within the cluster.
            (ends,) = self._read([_Elements(vector, cluster, max(low - 1, 0), high)])
            edges = ends if low else np.append(0, ends)
            counts.append(counts_of(edges))
            for leaf in leaves:
                width, numbers = max(leaf.length, 1), _numbers_of(leaf)
                wanted.append(_Elements(numbers, cluster, edges[0] * width, edges[-1] * width))
        offsets = offsets_of(np.concatenate(counts))
        if len(offsets) != stop - start + 1 or counts_of(offsets).min(initial=0) < 0:
            raise damaged(f"{vector.name} has an impossible length")
        parts, columns = self._read(wanted), []
        for place, leaf in enumerate(leaves):
            values = self._joined(_numbers_of(leaf), parts[place :: len(leaves)])
            columns.append(values.reshape(-1, leaf.length) if leaf.length else values)
        return offsets, columns

    def _clusters(self, start: int, stop: int) -> Iterator[tuple[int, int, int]]:
        """Each cluster with some of those entries, and their range within it."""
        with parsing():
            summaries = self._ntuple.cluster_summaries
        for number, cluster in enumerate(summaries):
            first = cluster.num_first_entry
            low, high = max(start - first, 0), min(stop - first, cluster.num_entries)
            if low < high:
                yield number, low, high

    def _read(self, wanted: Sequence[_Elements]) -> list[Array]:
        pages = [list(self._pages(elements)) for elements in wanted]
        every = [page for its_pages in pages for page in its_pages]
        stored = self._read_each([p.position for p in every], [p.size for p in every])
        found = []
        for (field, _, start, stop), its_pages in zip(wanted, pages):
            parts = [decode_page(next(stored), page, start, stop) for page in its_pages]
            found.append(self._joined(field, parts))
            if len(found[-1]) != stop - start:
                raise damaged(f"the pages of {field.name} do not match its entries")
        return found

    @cached_property
    def _columns(self) -> dict[int, list[tuple[int, int]]]:
        """By field, the number and the type of each column that a cluster may store it in."""
        with parsing():
            records = self._ntuple.column_records
        found = defaultdict(list)
        for number, record in enumerate(records):
            if record.type in ENCODINGS and not record.first_element_index:
                found[record.field_id].append((number, record.type))
        return dict(found)

    def _joined(self, field: Field, parts: list[Array]) -> Array:
        if field.number not in self._columns:
            raise UnreadableError(
                f"stores the field {field.name} as podio never does; rewrite it with podio"
            )
        _, kind = self._columns[field.number][0]
        nothing = np.empty(0, ENCODINGS[kind].dtype)
        return parts[0] if len(parts) == 1 else np.concatenate([nothing, *parts])

    def _pages(self, elements: _Elements) -> Iterator[Page]:
        for number, kind in self._columns.get(elements.field.number, ()):
            with parsing():  # a column that the cluster does not use has no pages
                described = self._ntuple.page_link_list[elements.cluster][number].pages
            first = 0
            for page in described:
                if max(first, elements.start) < min(first + page.num_elements, elements.stop):
                    size = page.locator.num_bytes + CHECKSUM_BYTES * page.has_checksum
                    place = page.locator.offset, size, page.has_checksum
                    yield Page(*place, first, page.num_elements, ENCODINGS[kind])
                first += page.num_elements


def _numbers_of(leaf: Field) -> Field:
    return leaf.children[0] if leaf.length else leaf
