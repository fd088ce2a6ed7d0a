"""The column orders of collections.h, on the Python side."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from taureco.core.ragged import Array, Rows
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Collection
from taureco.edm4hep.content import Content
from taureco.edm4hep.events.loaders import HELIX

if TYPE_CHECKING:
    import ROOT

_MOMENTUM, _REFERENCE = schema.xyz("momentum"), schema.xyz("referencePoint")
_COVARIANCE = "covMatrix.values"
_NOTHING = np.zeros(1)  # cppyy takes no empty array for a pointer


class _Columns(NamedTuple):
    members: tuple[str, ...] = ()
    lists: tuple[str, ...] = ()  # the parts whose lengths follow the members
    covariance: int = 0  # the number of its values, which come last


_LINKS = _Columns(schema.LINK)
_READ = {  # by type and part
    (schema.PARTICLE, ""): _Columns(
        (*_MOMENTUM, *_REFERENCE, "charge", "mass", "energy", "PDG"),
        lists=("tracks", "clusters", "particles"),
    ),
    (schema.TRACK, ""): _Columns(lists=("trackStates",)),
    (schema.TRACK, "trackStates"): _Columns(("location", *HELIX, *_REFERENCE), covariance=21),
    (schema.CLUSTER, ""): _Columns(("energy",), lists=("subdetectorEnergies",)),
    (schema.CLUSTER, "subdetectorEnergies"): _Columns(("",)),
    (schema.MC_PARTICLE, ""): _Columns(
        ("PDG", "generatorStatus", "charge", "mass", *_MOMENTUM, *schema.xyz("vertex")),
        lists=("daughters",),
    ),
    (schema.VERTEX, ""): _Columns(("type", *schema.xyz("position")), covariance=6),
}
_INTEGERS = {"PDG", "generatorStatus", "type", *schema.LINK}
_WRITTEN = {
    schema.PARTICLE: (
        ("PDG", "energy", *_MOMENTUM, "charge", "mass", "goodnessOfPID"),
        ("tracks", "particles"),
    ),
    schema.PARTICLE_ID: (("type", "PDG", "algorithmType", "likelihood"), ("parameters",)),
    schema.VERTEX: (("type", "chi2", "ndf", *schema.xyz("position")), ("particles",)),
    schema.TRUTH_LINK: (("weight",), ()),
}


_CPP_TYPES = dict(zip(_WRITTEN, ("particle", "id", "vertex", "link")))


def make_collection(event: "ROOT.taureco_glue.Event", content: Content) -> None:
    collection, (count, values) = content.collection, _flattened(content)
    event.make(collection.id, _CPP_TYPES[collection.type], collection.is_subset, count, values)


def read_rows(event: "ROOT.taureco_glue.Event", collection: Collection, part: str) -> Rows:
    names, lists, covariance = _READ.get((collection.type, part), _LINKS)
    flat = np.empty(event.read(collection.id, part))
    if len(flat):
        event.copy(flat)
    table = flat.reshape(-1, len(names) + len(lists) + covariance)
    columns = {
        name: column.astype(np.int64) if name in _INTEGERS else column
        for name, column in zip(names, table.T)
    }
    for name, lengths in zip(lists, table.T[len(names) :].astype(np.int64) if lists else ()):
        begin, end = schema.span(name)
        columns[end] = lengths.cumsum()
        columns[begin] = columns[end] - lengths
    if covariance:
        columns[_COVARIANCE] = table[:, -covariance:]
    return Rows(np.array([0, len(table)]), columns)


def _records(rows: Rows, names: tuple[str, ...]) -> list[list[float]]:
    table = np.empty((rows.offsets[-1], len(names)))
    for place, name in enumerate(names):
        table[:, place] = rows.columns.get(name, 0)
    return table.tolist()


def _flattened(content: Content) -> tuple[int, Array]:
    """The number of objects of one event's collection, and the table to make them from."""
    if not content.rows(schema.SUBSET if content.collection.is_subset else "").offsets[-1]:
        return 0, _NOTHING
    if content.collection.is_subset:
        records = _records(content.rows(schema.SUBSET), schema.LINK)
    else:
        (names, lists), objects = _WRITTEN[content.collection.type], content.rows("")
        records = _records(objects, names)
        for record, values in zip(records, objects.columns.get(_COVARIANCE, ())):
            record += values.tolist()
        for part in schema.DATATYPES[content.collection.type].to_one:
            for record, link in zip(records, _records(content.rows(part), schema.LINK)):
                record += link
        for part in lists:
            items = _records(content.rows(part), ("",) if part == "parameters" else schema.LINK)
            for record, (begin, end) in zip(records, _records(objects, schema.span(part))):
                record += [
                    end - begin,
                    *(value for item in items[int(begin) : int(end)] for value in item),
                ]
    return len(records), np.array([value for record in records for value in record], np.float64)
