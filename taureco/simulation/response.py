"""From generator particles to the EDM4hep collections that a reconstruction would write."""

import numpy as np

from taureco.core.events import ENERGY, PION_MASS, Kind
from taureco.core.ragged import Array, lookup, mask_of
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Collection
from taureco.edm4hep.content import Content, link_columns, vector_columns
from taureco.edm4hep.events.loaders import AT_INTERACTION_POINT, HELIX
from taureco.edm4hep.events.normalise import VARIANCES
from taureco.edm4hep.relations import object_ids
from taureco.reco import geometry
from taureco.simulation.calorimeter import Showers, make_showers
from taureco.simulation.detectors import Detector
from taureco.simulation.generator import Primaries
from taureco.simulation.material import Flying, chance, traverse, visible
from taureco.simulation.tracking import FoundTracks, find_tracks

# By Kind.
_PANDORA_CODES, _PANDORA_MASSES = (
    (211, 2112, 22, -11, -13),
    (PION_MASS, 0.93957, 0, 0.000511, 0.10566),
)
_DELPHES_CODES, _DELPHES_MASSES = (0, 130, 22, 0, 0), (PION_MASS, 0.49761, 0, 0.000511, 0.10566)
_CLUSTER_BY_MOMENTUM = ((0.2, 0.55, 0.95, 1.8, 4, 7), (0.1, 0.52, 0.84, 0.93, 0.97, 0.997))


def respond(
    primaries: Primaries, events: int, detector: Detector, rng: np.random.Generator
) -> list[Content]:
    flying = traverse(visible(primaries), detector, rng)
    tracks = find_tracks(flying, detector, rng)
    used = np.flatnonzero(tracks.used)
    source = tracks.source[used]
    showers = make_showers(flying, mask_of(source, len(flying)), detector, rng)
    showers = showers.take(np.argsort(showers.event, kind="stable"))

    shower_of = np.full(len(flying) + 1, -1)
    shower_of[showers.source] = np.arange(len(showers))
    momentum = tracks.momentum[used]
    matched = np.interp(geometry.momentum(momentum), *_CLUSTER_BY_MOMENTUM) * detector.is_pandora
    matched *= np.where(flying.interacts[source], 0.85, 1)
    own_shower = np.where(chance(matched, len(used), rng), shower_of[source], -1)
    ecal_share = lookup(showers.ecal / showers.energy, own_shower, np.nan)
    neutral = np.flatnonzero(showers.source < 0)

    kind = np.concatenate(
        [
            _identify(flying.take(source), ecal_share, detector, rng),
            np.where(showers.is_photon[neutral], Kind.PHOTON, Kind.NEUTRAL_HADRON),
        ]
    )
    event = np.concatenate([flying.event[source], showers.event[neutral]])
    charge = np.pad(np.sign(tracks.helix.omega[used]), (0, len(neutral)))
    position = np.pad(showers.position[neutral], ((len(used), 0), (0, 0)))
    from_origin = geometry.direction(showers.position[neutral]) * showers.energy[neutral, None]
    momentum = np.concatenate([momentum, from_origin])
    track = np.pad(used, (0, len(neutral)), constant_values=-1)
    shower = np.concatenate([own_shower, neutral])
    primary = np.concatenate([flying.primary[source], showers.primary[neutral]])

    order = np.argsort(event, kind="stable")
    kind, charge, momentum = kind[order], charge[order], momentum[order]
    codes, masses = (
        (_PANDORA_CODES, _PANDORA_MASSES)
        if detector.is_pandora
        else (_DELPHES_CODES, _DELPHES_MASSES)
    )
    mass = np.take(masses, kind)
    # Pandora stores a neutral hadron's mass, but gives it the energy of a massless particle.
    mass_in_energy = np.where(detector.is_pandora & (charge == 0), 0, mass)
    particles = Content.of(
        Collection.new("ReconstructedParticles", schema.PARTICLE),
        events,
        event[order],
        PDG=np.take(codes, kind) * np.where(charge < 0, -1, 1),
        energy=geometry.with_mass(momentum, mass_in_energy)[:, ENERGY],
        charge=charge,
        mass=mass,
        **vector_columns("momentum", momentum),
        **vector_columns("referencePoint", position[order] * detector.is_pandora),
    )
    related = {
        "tracks": (_tracks(tracks, flying.event, events), track[order]),
        "clusters": (_clusters(showers, events, detector), shower[order]),
    }
    for part, (content, rows) in related.items():
        linked = _ids(content)[rows[rows >= 0]]
        particles.add_many(part, np.flatnonzero(rows >= 0), link_columns(linked))
    generated = _generated(primaries, events)
    links = Content.of(
        Collection.new("RecoMCTruthLink", schema.TRUTH_LINK), events, event[order], weight=1
    )
    links.add_one("from", _ids(particles)).add_one("to", _ids(generated)[primary[order]])
    return [particles, *(content for content, _ in related.values()), generated, links]


def _ids(content: Content) -> Array:
    return object_ids(content.collection, content.parts[""].offsets)


def _identify(
    flying: Flying, ecal_share: Array, detector: Detector, rng: np.random.Generator
) -> Array:
    """The type that the particle flow gives to charged particles."""
    size, draw = geometry.momentum(flying.momentum), rng.random(len(flying))
    has_shower = ~np.isnan(ecal_share) | (not detector.is_pandora)
    # Only a pion that showers within the ECAL can pass for an electron.
    lookalike = (ecal_share > 0.93) * np.interp(size, (1, 4, 10, 25), (5, 4.5, 9, 9))
    as_electron = np.select(
        [flying.kind == Kind.ELECTRON, flying.kind == Kind.CHARGED_HADRON],
        [
            np.interp(size, *detector.electron_found) * (1 - detector.electron_missed) * has_shower,
            detector.pion_as_electron * lookalike,
        ],
    )
    as_muon = np.interp(size, *detector.muon_found) * np.select(
        [flying.kind == Kind.MUON, flying.kind == Kind.CHARGED_HADRON],
        [1 - detector.muon_missed, detector.pion_as_muon * np.where(ecal_share < 0.3, 2.2, 0.3)],
    )
    return np.select(
        [draw < as_electron, draw > 1 - as_muon], [Kind.ELECTRON, Kind.MUON], Kind.CHARGED_HADRON
    )


def _tracks(tracks: FoundTracks, event: Array, events: int) -> Content:
    covariance = np.zeros((len(tracks), 21), np.float32)
    covariance[:, list(VARIANCES.values())] = tracks.errors**2
    states = {
        "location": np.full(len(tracks), AT_INTERACTION_POINT),
        "covMatrix.values": covariance,
    }
    content = Content.of(Collection.new("Tracks", schema.TRACK), events, event[tracks.source])
    return content.add_many(
        "trackStates", np.arange(len(tracks)), states | dict(zip(HELIX, tracks.helix))
    )


def _clusters(showers: Showers, events: int, detector: Detector) -> Content:
    collection = Collection.new("Clusters", schema.CLUSTER)
    position = vector_columns("position", showers.position)
    content = Content.of(collection, events, showers.event, energy=showers.energy, **position)
    if detector.is_pandora:
        deposits = np.column_stack([showers.ecal, showers.energy - showers.ecal]).ravel()
        content.add_many("subdetectorEnergies", np.arange(len(showers)).repeat(2), {"": deposits})
    return content


def _generated(primaries: Primaries, events: int) -> Content:
    content = Content.of(
        Collection.new("MCParticles", schema.MC_PARTICLE),
        events,
        primaries.event,
        PDG=primaries.pdg,
        generatorStatus=2 - primaries.is_final,
        charge=primaries.charge,
        mass=primaries.mass,
        **vector_columns("vertex", primaries.origin),
        **vector_columns("momentum", primaries.p4),
    )
    ids = _ids(content)
    child = np.flatnonzero(primaries.mother >= 0)
    content.add_many("parents", child, link_columns(ids[primaries.mother[child]]))
    child = child[np.argsort(primaries.mother[child], kind="stable")]
    return content.add_many("daughters", primaries.mother[child], link_columns(ids[child]))
