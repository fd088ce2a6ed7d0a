"""The collections that go with the taus, as awkward arrays of type `events * var * object`."""

from collections.abc import Mapping, Sequence

import awkward as ak
import numpy as np

from taureco.core.ragged import Array, Rows, counts_of, lookup, owners_of
from taureco.core.vectors import behavior
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Chunk
from taureco.edm4hep.relations import Pool, parents_of, read_links, read_members
from taureco.edm4hep.taus.arrays import first_index

# By field, the stored member.
_MOMENTUM = dict(zip(("px", "py", "pz"), schema.xyz("momentum")))
_PI0 = _MOMENTUM | {"mass": "mass"}
_PARTICLE = _MOMENTUM | {"energy": "energy", "charge": "charge", "pdg": "PDG"}
_VERTEX = dict(zip("xyz", schema.xyz("position"))) | {"chi2": "chi2", "ndf": "ndf"}
_SYMMETRIC = np.array([[0, 1, 3], [1, 2, 4], [3, 4, 5]])  # from the packed lower triangle


def _by_event(offsets: Array, fields: Mapping[str, Array | ak.Array]) -> ak.Array:
    name = "Momentum4D" if "px" in fields else "Vector3D" if "x" in fields else None
    objects = ak.zip(fields, depth_limit=1, with_name=name, behavior=behavior)
    return ak.unflatten(objects, counts_of(offsets))


def _renamed(objects: Rows, members: Mapping[str, str]) -> dict[str, Array]:
    return {field: objects[member] for field, member in members.items()}


def _target_index(chunk: Chunk, name: str, relation: str) -> Array:
    return chunk.read(name, relation, ("index",))["index"]


def id_array(chunk: Chunk, name: str, parameter_names: Sequence[str]) -> ak.Array:
    members = {member: member for member in ("type", "PDG", "algorithmType", "likelihood")}
    objects = chunk.read(name, "", list(members))
    table = chunk.read(name, "parameters", ("",))[""].reshape(-1, len(parameter_names))
    fields = _renamed(objects, members) | {"particle": _target_index(chunk, name, "particle")}
    return _by_event(objects.offsets, fields | dict(zip(parameter_names, table.T)))


def pi0_array(chunk: Chunk, name: str) -> ak.Array:
    objects = chunk.read(name, "", (*_PI0.values(), *schema.span("particles")))
    event = owners_of(objects.offsets)
    photons = read_links(chunk, name, objects, event, "particles")
    indices = ak.unflatten(photons.index, np.bincount(photons.owner, minlength=len(event)))
    return _by_event(objects.offsets, _renamed(objects, _PI0) | {"particles": indices})


def prong_array(chunk: Chunk, name: str) -> ak.Array:
    members, relations = _PI0 | {"charge": "charge"}, {"track": "tracks", "particle": "particles"}
    spans = [edge for relation in relations.values() for edge in schema.span(relation)]
    objects = chunk.read(name, "", (*members.values(), *spans))
    indices = {field: first_index(chunk, name, objects, part) for field, part in relations.items()}
    return _by_event(objects.offsets, _renamed(objects, members) | indices)


def vertex_array(chunk: Chunk, name: str) -> ak.Array:
    objects = chunk.read(name, "", (*_VERTEX.values(), "covMatrix.values"))
    covariance = objects["covMatrix.values"][:, _SYMMETRIC]
    return _by_event(objects.offsets, _renamed(objects, _VERTEX) | {"covariance": covariance})


def rest_array(chunk: Chunk, name: str) -> ak.Array:
    """The input particles that the subset points to, as they are stored."""
    links = read_members(chunk, name)
    parents = {
        parent.id: chunk.read(parent.name, "", list(_PARTICLE.values()))
        for parent in parents_of(chunk, name, links)
    }
    rows = Pool({number: objects.offsets for number, objects in parents.items()}).rows(links)

    def column(member: str) -> Array:
        nothing = np.empty(0, np.int32 if member == "PDG" else np.float32)
        return lookup(np.concatenate([nothing, *(p[member] for p in parents.values())]), rows, 0)

    fields = {field: column(member) for field, member in _PARTICLE.items()}
    offsets = chunk.read(name, schema.SUBSET, ()).offsets
    return _by_event(offsets, fields | {"index": links.index})


def link_array(chunk: Chunk, name: str) -> ak.Array:
    objects = chunk.read(name, "", ("weight",))
    ends = {"tau": _target_index(chunk, name, "from"), "true": _target_index(chunk, name, "to")}
    return _by_event(objects.offsets, ends | {"weight": objects["weight"]})
