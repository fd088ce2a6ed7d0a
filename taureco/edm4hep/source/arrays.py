"""Events from awkward arrays: plain lists of particles, or EDM4hep from uproot or coffea."""

from collections.abc import Callable

import awkward as ak
import numpy as np
import vector

from taureco.core.events import GEV_PER_TESLA_MM
from taureco.core.ragged import Array, offsets_of, owners_of
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Chunk, Collection
from taureco.edm4hep.content import Content, link_columns, memory_chunk, vector_columns
from taureco.edm4hep.events.loaders import HELIX
from taureco.edm4hep.events.normalise import VARIANCES
from taureco.edm4hep.relations import object_ids
from taureco.edm4hep.source import nanoevents
from taureco.edm4hep.source.branch_arrays import branch_chunk, uproot_branches
from taureco.errors import InputError, first_line
from taureco.reco import geometry

_TRACK_FIELDS = ("d0", "z0", "d0_error", "z0_error")
_COMPANIONS = {
    "omega": "d0",
    "ecal_share": "cluster_energy",
    "shower_y": "shower_x",
    "shower_z": "shower_x",
}
# The first set of fields that is there counts. Any other field may mean something unrelated.
_MOMENTA = ("px py pz", "pt eta phi", "pt theta phi", "pt pz phi", "px py eta", "px py theta")
_MASS_AND_ENERGY = ((("mass", "M"), ("energy", "E")), (("m",), ("e",)))
# vector's own records hold their coordinates under these names. Elsewhere x, t or tau is
# more likely a position, a time or a label.
_VECTOR_MOMENTA = ("x y z", "rho eta phi", "rho theta phi", "rho z phi", "x y eta", "x y theta")
_VECTOR_MASS_AND_ENERGY = (((), ("t",)), (("tau",), ()))
_CODES = ("pdg", "PDG", "pdgId")


def array_chunk(array: ak.Array) -> Chunk:
    if not array.fields:
        raise InputError("the array has no fields; give events, or lists of particles")
    try:
        if _record_name(array) == nanoevents.RECORD_NAME:
            return nanoevents.nanoevents_chunk(array)
        if "charge" in array.fields:  # a flat ntuple has a list in each field
            array = array if array.ndim > 1 else ak.zip({f: array[f] for f in array.fields})
        elif array.ndim == 1:
            return branch_chunk(len(array), uproot_branches(array))
        if array.ndim != 2:
            raise InputError("the array must hold one list of particles for each event; reshape it")
        return _particle_chunk(ak.fill_none(array, [], axis=0) if array.layout.is_option else array)
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"the array is not understood: {first_line(error)}") from error


def _record_name(array: ak.Array) -> str:
    return str(array.layout.purelist_parameter("__record__"))


def _particle_chunk(particles: ak.Array) -> Chunk:
    offsets, flat = offsets_of(ak.to_numpy(ak.num(particles))), ak.flatten(particles)
    events, event, present = len(particles), owners_of(offsets), set(flat.fields)

    def column(*names: str) -> Array:
        name = next((name for name in names if name in present), None)
        if name is None:
            raise InputError(f"the particles have no field {' or '.join(names)}; add one")
        return np.ma.filled(ak.to_numpy(flat[name]).astype(np.float64), np.nan)

    is_vector = _record_name(flat).endswith("4D")
    momentum, mass, energy = _kinematics(column, present, is_vector)
    for field, needed in _COMPANIONS.items():
        if field in present and needed not in present:
            raise InputError(f"the particles' field {field} is of no use alone; add {needed}")
    charge = column("charge")
    shower = (
        [column(f"shower_{axis}") for axis in "xyz"] if "shower_x" in present else [0 * mass] * 3
    )
    content = Content.of(
        Collection.new("ReconstructedParticles", schema.PARTICLE),
        events,
        event,
        PDG=column(*_CODES),
        charge=charge,
        mass=mass,
        energy=energy,
        **vector_columns("momentum", momentum),
        **vector_columns("referencePoint", np.column_stack(shower)),
    )
    contents = [content]

    def relate(part: str, type_name: str, rows: Array, **columns: Array) -> Content:
        related = Content.of(Collection.new(part, type_name), events, event[rows], **columns)
        content.add_many(
            part, rows, link_columns(object_ids(related.collection, related.parts[""].offsets))
        )
        contents.append(related)
        return related

    if present.intersection(_TRACK_FIELDS):
        d0, z0, d0_error, z0_error = map(column, _TRACK_FIELDS)
        rows, pt = np.flatnonzero((charge != 0) & np.isfinite(d0)), geometry.pt(momentum)
        omega = column("omega") if "omega" in present else 2 * GEV_PER_TESLA_MM * charge / pt
        helix = np.array([d0, geometry.phi(momentum), omega, z0, momentum[:, 2] / pt])[:, rows]
        covariance = np.zeros((len(rows), 21))
        covariance[:, [VARIANCES["d0"], VARIANCES["z0"]]] = (
            np.column_stack([d0_error, z0_error])[rows] ** 2
        )
        states = {**dict(zip(HELIX, helix)), "covMatrix.values": covariance}
        relate("tracks", schema.TRACK, rows).add_many("trackStates", np.arange(len(rows)), states)
    if "cluster_energy" in present:
        rows = np.flatnonzero(column("cluster_energy") > 0)
        energy, share = column("cluster_energy")[rows], column("ecal_share")[rows]
        deposits = {"": np.column_stack([share, 1 - share]).ravel()}
        clusters = relate("clusters", schema.CLUSTER, rows, energy=energy)
        clusters.add_many("subdetectorEnergies", np.arange(len(rows)).repeat(2), deposits)
    return memory_chunk(events, contents)


def _kinematics(
    column: Callable[..., Array], present: set[str], is_vector: bool
) -> tuple[Array, Array, Array]:
    """Momentum, mass and energy. Of the last two, one that is not given follows from the other."""
    systems = [names.split() for names in _MOMENTA + _VECTOR_MOMENTA * is_vector]
    system = next(filter(present.issuperset, systems), None)
    if system is None:
        raise InputError("the particles have no momentum; add px, py and pz, or pt, eta and phi")
    vectors = vector.array({name: column(name) for name in system})
    momentum = np.column_stack([vectors.x, vectors.y, vectors.z])
    for masses, energies in _MASS_AND_ENERGY + _VECTOR_MASS_AND_ENERGY * is_vector:
        if present.intersection(masses) and present.intersection(energies):
            return momentum, column(*masses), column(*energies)
        if present.intersection(masses):
            mass = column(*masses)
            return momentum, mass, np.hypot(geometry.momentum(momentum), np.fmax(mass, 0))
        if present.intersection(energies):
            energy = column(*energies)
            return momentum, geometry.mass(np.column_stack([momentum, energy])), energy
    raise InputError("the particles have no field mass or energy; add one")
