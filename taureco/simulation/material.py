"""What the tracker's material does to particles: conversions, bremsstrahlung, interactions."""

from dataclasses import dataclass

import numpy as np

from taureco.core.events import ENERGY, GEV_PER_TESLA_MM, USUAL_FIELD, XYZ, Kind, X, Y, Z
from taureco.core.ragged import Array, Table, sum_by
from taureco.reco import geometry
from taureco.simulation.detectors import Detector
from taureco.simulation.generator import Primaries

CURVATURE_PER_GEV = USUAL_FIELD * GEV_PER_TESLA_MM
# Cumulative share of the material, and the radius up to which it is found.
_MATERIAL = (
    (0, 0.12, 0.23, 0.40, 0.49, 0.68, 0.81, 0.94, 1),
    (10, 20, 70, 200, 450, 750, 1200, 1700, 2150),
)


@dataclass
class Flying(Table):
    """Particles on their way out, with their true type."""

    event: Array
    kind: Array
    charge: Array
    momentum: Array
    origin: Array
    interacts: Array  # it leaves a short track and never reaches the calorimeter
    primary: Array  # row of the generator particle that it is, or comes from


def chance(probability: Array | float, count: int, rng: np.random.Generator) -> Array:
    return rng.random(count) < probability


def deflected(vectors: Array, angle: Array | float, rng: np.random.Generator) -> Array:
    """Vectors of the same length, turned by a Gaussian angle in each direction."""
    kicked = geometry.direction(vectors) + rng.normal(size=vectors.shape) * np.reshape(
        angle, (-1, 1)
    )
    return geometry.direction(kicked) * geometry.momentum(vectors)[:, None]


def visible(primaries: Primaries) -> Flying:
    code = np.abs(primaries.pdg)
    rows = np.flatnonzero(
        primaries.is_final & ~np.isin(code, (12, 14, 16)) & (primaries.p4[:, ENERGY] > 0.01)
    )
    code, charge = code[rows], primaries.charge[rows]
    kind = np.select(
        [code == 11, code == 13, code == 22, charge == 0],
        [Kind.ELECTRON, Kind.MUON, Kind.PHOTON, Kind.NEUTRAL_HADRON],
        Kind.CHARGED_HADRON,
    )
    flight = primaries.p4[rows, XYZ], primaries.origin[rows], np.zeros(len(rows), bool)
    flying = Flying(primaries.event[rows], kind, charge, *flight, primary=rows)
    # Decays beyond the calorimeter's face are seen as the shower of what decayed.
    beyond = geometry.momentum(flying.origin) > geometry.distance_to_calorimeter(
        geometry.direction(flying.origin + 1e-9)
    )
    flying.kind[beyond], flying.charge[beyond], flying.origin[beyond] = Kind.NEUTRAL_HADRON, 0, 0
    return flying


def advance(flying: Flying, radius: Array, half_length: Array) -> tuple[Array, Array]:
    """Positions and momenta after following each helix out by a radius or along z."""
    pt, pz = geometry.pt(flying.momentum), flying.momentum[:, Z]
    curvature = np.where(flying.charge == 0, 1e-12, flying.charge * CURVATURE_PER_GEV / pt)
    reach = np.abs(curvature) * radius / 2
    barrel = np.where(reach < 1, 2 * np.arcsin(np.minimum(reach, 1)) / np.abs(curvature), np.inf)
    path = np.minimum(barrel, half_length * pt / (np.abs(pz) + 1e-9))
    phi, turn = geometry.phi(flying.momentum), -curvature * path
    chord = path * np.sinc(turn / (2 * np.pi)) * np.exp(1j * (phi + turn / 2))
    step = np.column_stack([chord.real, chord.imag, path * pz / pt])
    return flying.origin + step, np.column_stack(
        [pt * np.cos(phi + turn), pt * np.sin(phi + turn), pz]
    )


def traverse(flying: Flying, detector: Detector, rng: np.random.Generator) -> Flying:
    count = len(flying.event)
    cosine = np.abs(geometry.direction(flying.momentum)[:, Z])
    thickness = np.interp(cosine, (0.3, 0.8, 0.9, 0.98), (1, 2.2, 2.1, 1.5))
    thickness *= np.hypot(flying.origin[:, X], flying.origin[:, Y]) < 400

    def happens(probability: float, *kinds: Kind) -> Array:
        return np.isin(flying.kind, kinds) & chance(probability * thickness, count, rng)

    converts = happens(detector.conversion, Kind.PHOTON)
    flying.interacts = happens(detector.interaction, Kind.CHARGED_HADRON, Kind.NEUTRAL_HADRON)
    radiates = np.flatnonzero((flying.kind == Kind.ELECTRON) & (detector.bremsstrahlung > 0))
    products = [
        _pairs(_at_material(flying.take(converts), rng), rng),
        _secondaries(_at_material(flying.take(flying.interacts), rng), rng),
        *(_radiate(flying, radiates, detector.bremsstrahlung * thickness, rng) for _ in range(3)),
    ]
    is_gone = converts | flying.interacts & (flying.charge == 0)
    everything = Flying.concatenate([flying.take(~is_gone), *products])
    everything = everything.take(geometry.momentum(everything.momentum) > 0.01)
    return everything.take(np.argsort(everything.event, kind="stable"))


def _at_material(flying: Flying, rng: np.random.Generator) -> Flying:
    radius = np.interp(rng.random(len(flying.event)), *_MATERIAL)
    flying.origin, flying.momentum = advance(flying, radius, np.minimum(2.5 * radius, 2200))
    flying.interacts = np.zeros(len(radius), bool)
    return flying


def _pairs(photons: Flying, rng: np.random.Generator) -> Flying:
    count = len(photons.event)
    pairs, share = photons.take(np.tile(np.arange(count), 2)), rng.random(count)
    pairs.momentum *= np.concatenate([share, 1 - share])[:, None]
    pairs.kind[:], pairs.charge = Kind.ELECTRON, np.repeat([1.0, -1.0], count)
    return pairs


def _secondaries(hadrons: Flying, rng: np.random.Generator) -> Flying:
    energy = geometry.momentum(hadrons.momentum)
    parent = np.arange(len(energy)).repeat(1 + rng.poisson(2.2 * np.log1p(energy)))
    products, weight = hadrons.take(parent), rng.gamma(0.7, size=len(parent))
    share = weight / sum_by(parent, weight, len(energy))[parent]
    share *= rng.uniform(0.55, 1.05, len(energy))[parent]  # the rest breaks up the nucleus
    angle = np.minimum(0.2 / (share * energy[parent] + 1e-6), 0.35)
    products.momentum = deflected(products.momentum * share[:, None], angle, rng)
    kinds = (Kind.CHARGED_HADRON, Kind.PHOTON, Kind.NEUTRAL_HADRON)
    products.kind = rng.choice(kinds, len(parent), p=(0.5, 0.38, 0.12))
    products.charge = rng.choice((-1.0, 1.0), len(parent)) * (products.kind == Kind.CHARGED_HADRON)
    return products


def _radiate(flying: Flying, rows: Array, thickness: Array, rng: np.random.Generator) -> Flying:
    """Bethe-Heitler photons. Only those radiated early lower the track's momentum."""
    photons = _at_material(flying.take(rows), rng)
    share = -np.expm1(-rng.gamma(thickness[rows] / np.log(2) + 1e-9))
    photons.momentum *= share[:, None]
    photons.kind[:], photons.charge[:] = Kind.PHOTON, 0
    seen = np.interp(np.hypot(photons.origin[:, X], photons.origin[:, Y]), (200, 1700), (1, 0.1))
    flying.momentum[rows] *= 1 - (seen * share)[:, None]
    return photons
