"""Our collections as awkward arrays, whether they were just made or read from a file."""

from collections.abc import Sequence
from functools import cache

import awkward as ak
import numpy as np
from awkward.contents import Content, ListOffsetArray, NumpyArray, RecordArray

from taureco.core.ragged import (
    Array,
    Rows,
    expand,
    first_by,
    lookup,
    offsets_from_owners,
    owners_of,
)
from taureco.core.vectors import behavior
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Chunk
from taureco.edm4hep.relations import read_links
from taureco.edm4hep.taus.names import OutputNames, ParameterNames

Fields = dict[str, Array | Content]

_STORED_P4 = (*schema.xyz("momentum"), "mass")
_P4 = ("px", "py", "pz", "mass")  # the energy follows; the other way round would lose the mass
_SPANS = (*schema.span("particles"), *schema.span("tracks"))
_MEMBERS = (*_STORED_P4, "charge", "PDG", "goodnessOfPID", *_SPANS)
_INTEGERS = {
    *("flags", "decay_vertex_ndf", "true_decay_mode", "true_charge", "true_kind", "true_index"),
    *("channel", "pions", "kaons", "pi0s", "neutral_kaons", "photons"),
    *("mother_pdg", "generated_index", "tau_index", "lepton_index"),
}


def collection_array(
    chunk: Chunk, name: str, names: OutputNames, parameter_names: ParameterNames
) -> ak.Array:
    """One of `names.fields`, with the type `events * var * object`."""
    return ak.Array(_layout(chunk, name, names, parameter_names), behavior=behavior)


def event_array(chunk: Chunk, names: OutputNames, parameter_names: ParameterNames) -> ak.Array:
    """All of them, as the fields of one record an event."""
    fields: Fields = {
        field: _layout(chunk, name, names, parameter_names) for name, field in names.fields.items()
    }
    return ak.Array(_record(fields, None), behavior=behavior)


def _layout(
    chunk: Chunk, name: str, names: OutputNames, parameter_names: ParameterNames
) -> Content:
    ids = names.ids_of[name]
    objects = chunk.read(name, "", _MEMBERS)
    event = owners_of(objects.offsets)
    table = chunk.read(ids, "parameters", ("",))[""].reshape(len(event), len(parameter_names[ids]))
    parameters = dict(zip(parameter_names[ids], np.ascontiguousarray(table.T)))

    fields = _momentum(objects, slice(None)) | {"charge": objects["charge"].astype(np.int32)}
    if name == names.leptons:
        fields["pdg"] = objects["PDG"].astype(np.int32)
        fields["probability"] = objects["goodnessOfPID"].astype(np.float32)
    else:
        if name == names.taus:
            fields["score"] = objects["goodnessOfPID"].astype(np.float32)
        fields["decay_mode"] = chunk.read(ids, "", ("type",))["type"].astype(np.int32)
    for prefix, kind, components, used in _vectors(tuple(parameters)):
        columns = {component: parameters.pop(f"{prefix}_{component}") for component in used}
        fields[prefix] = _record({component: columns[component] for component in components}, kind)
    for part, collection in (("pi0s", names.pi0s), ("prongs", names.prongs)):
        if f"{part}_begin" in parameters:  # format 1 has no prongs
            begin, end = (parameters.pop(edge).astype(np.int64) for edge in schema.span(part))
            fields[part] = _parts(chunk, collection, event, begin, end, part == "prongs")
    if name != names.truth:
        particles = read_links(chunk, name, objects, event, "particles")
        indices = NumpyArray(particles.index.astype(np.int32))
        fields["particles"] = _lists(offsets_from_owners(particles.owner, len(event)), indices)
        fields["track"] = first_index(chunk, name, objects, "tracks")
    for field, values in parameters.items():
        values = values.astype(np.int32) if field in _INTEGERS else values
        fields[field] = values > 0 if field.startswith("passes_") else values
    return _lists(objects.offsets, _record(fields, "Momentum4D"))


@cache
def _vectors(names: tuple[str, ...]) -> list[tuple[str, str, Sequence[str], Sequence[str]]]:
    """The momenta and points among the parameters: their prefix, their record's name and
    components, and the components that the parameters hold."""
    momenta = [name.removesuffix("_px") for name in names if name.endswith("_px")]
    points = [name.removesuffix("_x") for name in names if name.endswith("_x")]
    return [
        *((prefix, "Momentum4D", _P4, (*_P4, "energy")) for prefix in momenta),
        *((prefix, "Vector3D", "xyz", "xyz") for prefix in points),
    ]


def _parts(
    chunk: Chunk, name: str, event: Array, begin: Array, end: Array, are_charged: bool
) -> Content:
    parts = chunk.read(name, "", _MEMBERS if are_charged else _STORED_P4)
    owner, rows = expand(parts.offsets[event] + begin, end - begin)
    fields = _momentum(parts, rows)
    if are_charged:
        fields["charge"] = parts["charge"][rows].astype(np.int32)
        for field, relation in (("track", "tracks"), ("particle", "particles")):
            fields[field] = first_index(chunk, name, parts, relation)[rows]
    return _lists(offsets_from_owners(owner, len(event)), _record(fields, "Momentum4D"))


def _momentum(objects: Rows, rows: Array | slice) -> Fields:
    return {name: objects[stored][rows].astype(np.float32) for name, stored in zip(_P4, _STORED_P4)}


def first_index(chunk: Chunk, name: str, objects: Rows, relation: str) -> Array:
    links = read_links(chunk, name, objects, owners_of(objects.offsets), relation)
    first = first_by(links.owner, np.arange(len(links)), objects.offsets[-1])
    return lookup(links.index.astype(np.int32), first, -1)


def _record(fields: Fields, name: str | None) -> Content:
    contents = [
        NumpyArray(np.ascontiguousarray(values)) if isinstance(values, np.ndarray) else values
        for values in fields.values()
    ]
    return RecordArray(contents, list(fields), parameters={"__record__": name})


def _lists(offsets: Array, content: Content) -> Content:
    return ListOffsetArray(ak.index.Index64(offsets), content)
