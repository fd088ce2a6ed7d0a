"""The taus as plain vectors of numbers, which ROOT reads with no dictionary."""

from collections.abc import Iterator

import awkward as ak
import numpy as np

from taureco.core.ragged import Array, Rows, offsets_of, owners_of
from taureco.edm4hep.content import Filling
from taureco.edm4hep.taus.names import OutputNames

_OBJECTS = {"taus": "", "leptons": "Lepton", "true_taus": "Truth"}
_LISTS = {"prongs": "Prong", "pi0s": "Pi0", "particles": "Particle"}


def flat_columns(events: ak.Array, names: OutputNames) -> Iterator[Filling]:
    """Of a result of `Pipeline.as_events`: `Tau_px`, `TauProng_px`, `TauLepton_px` and so on."""
    for field in events.fields:
        objects, prefix = events[field], names.related(_OBJECTS[field])
        offsets = offsets_of(ak.num(objects).to_numpy())
        yield from _columns(prefix, offsets, ak.flatten(objects))


def _columns(prefix: str, offsets: Array, objects: ak.Array) -> Iterator[Filling]:
    for field in objects.fields:
        name, values = f"{prefix}_{field}", objects[field]
        if values.ndim > 1:
            yield from _lists(prefix + _LISTS[field], offsets, values)
        elif values.fields:
            yield from _columns(name, offsets, values)
        else:
            yield _column(name, offsets, values.to_numpy())
    if "mass" in objects.fields:
        squares = (objects[c].to_numpy().astype(float) ** 2 for c in ("px", "py", "pz", "mass"))
        yield _column(f"{prefix}_energy", offsets, np.sqrt(sum(squares)))


def _lists(prefix: str, offsets: Array, lists: ak.Array) -> Iterator[Filling]:
    """The items of all of an event's objects share a vector, and each says whose it is."""
    starts, items = offsets_of(ak.num(lists).to_numpy()), ak.flatten(lists)
    place_in_event = np.arange(offsets[-1]) - offsets[owners_of(offsets)]
    yield _column(f"{prefix}_owner", starts[offsets], place_in_event[owners_of(starts)])
    if items.fields:
        yield from _columns(prefix, starts[offsets], items)
    else:
        yield _column(f"{prefix}_index", starts[offsets], items.to_numpy())


def _column(name: str, offsets: Array, values: Array) -> Filling:
    return name, "float" if values.dtype.kind == "f" else "int", Rows(offsets, {"": values})
