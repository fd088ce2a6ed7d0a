"""Showers: their measured energies and positions, and how clustering confuses them."""

from dataclasses import dataclass

import numpy as np

from taureco.core.events import Kind, X, Y, Z
from taureco.core.ragged import Array, Table, best_by, pairs_in_event, sum_by
from taureco.reco import geometry
from taureco.simulation.detectors import Detector
from taureco.simulation.material import Flying, advance, chance, deflected

# Quantiles of the share of a hadron's shower that is in the ECAL, near 1 GeV and near 20 GeV.
_QUANTILES = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1)
_ECAL_SHARE_SOFT = (0.1, 0.28, 0.72, 1, 1, 1, 1, 1)
_ECAL_SHARE_HARD = (0.005, 0.014, 0.04, 0.31, 0.58, 0.8, 0.95, 1)
_NEARBY = 0.15


@dataclass
class Showers(Table):
    event: Array
    is_photon: Array
    energy: Array
    ecal: Array  # the part of the energy that is in the ECAL
    position: Array
    source: Array  # the flying particle whose used track points here, or -1
    primary: Array  # row of the generator particle that started it


def make_showers(
    flying: Flying, tracked: Array, detector: Detector, rng: np.random.Generator
) -> Showers:
    """`tracked` says which particles have a used track."""
    showers, raggedness = _deposit(flying, tracked, detector, rng)
    extras = [_fragments(showers, raggedness, detector, rng), _halves(showers, detector, rng)]
    showers = _merge(showers, detector, rng)
    showers = Showers.concatenate([showers, *extras])
    found = np.where(
        showers.is_photon,
        np.interp(showers.energy, *detector.photon_found),
        np.interp(showers.energy, *detector.hadron_found) * (showers.energy > 0.25),
    )
    in_acceptance = np.abs(geometry.direction(showers.position)[:, Z]) < detector.max_cos_theta
    return showers.take((showers.source >= 0) | in_acceptance & chance(found, len(found), rng))


def _deposit(
    flying: Flying, tracked: Array, detector: Detector, rng: np.random.Generator
) -> tuple[Showers, Array]:
    """One shower per particle, and how prone it is to shed fragments (a hadron's: 1)."""
    count, true = len(flying.event), geometry.momentum(flying.momentum)
    radius = np.hypot(flying.origin[:, X], flying.origin[:, Y])
    outward = flying.origin[:, Z] * np.sign(flying.momentum[:, Z])
    position, _ = advance(
        flying,
        np.maximum(geometry.CALORIMETER_RADIUS - radius, 1),
        np.maximum(geometry.CALORIMETER_HALF_LENGTH - outward, 1),
    )
    is_em, is_muon = np.isin(flying.kind, (Kind.PHOTON, Kind.ELECTRON)), flying.kind == Kind.MUON
    relative = np.where(
        is_em,
        np.hypot(detector.photon_stochastic / np.sqrt(true), detector.photon_constant),
        np.minimum(
            np.hypot(detector.hadron_stochastic / np.sqrt(true), detector.hadron_constant), 0.55
        ),
    )
    energy = true * rng.gamma(relative**-2, relative**2) * np.where(is_em, detector.photon_scale, 1)
    draw = rng.random(count)
    soft, hard = (
        np.interp(draw, _QUANTILES, table) for table in (_ECAL_SHARE_SOFT, _ECAL_SHARE_HARD)
    )
    share = soft + (hard - soft) * np.interp(np.log(true), np.log((1.2, 14)), (0, 1))
    leakage = rng.exponential(0.004, count) * chance(
        np.interp(true, (0.5, 10), (0.1, 0.7)), count, rng
    )
    share = np.where(is_em, 1 - leakage, share)
    if detector.is_pandora:
        energy = np.where(is_muon, np.minimum(true, rng.lognormal(1.37, 0.15, count)), energy)
        share = np.where(is_muon, rng.lognormal(-1.85, 0.35, count).clip(0, 1), share)
        # After an interaction, a track is matched to whatever cluster lies ahead of it.
        energy *= np.where(flying.interacts, 0.5 * rng.random(count) * tracked, 1)
        energy *= np.where(
            chance(np.where(is_em, 0.07, 0.02), count, rng) & tracked, rng.random(count), 1
        )

    angle = np.hypot(detector.photon_angle, detector.photon_angle_stochastic / np.sqrt(true))
    position = deflected(position, np.where(is_em, angle, detector.hadron_angle), rng)
    # Without its track, an electron's shower is often too slanted to pass for a photon.
    slant = (
        (flying.kind == Kind.ELECTRON) * np.interp(true, (1, 6), (0.5, 0.08)) * detector.is_pandora
    )
    mistaken = np.where(
        is_em, detector.photon_as_hadron / np.maximum(true, 1) + slant, detector.hadron_as_photon
    )
    is_photon = is_em ^ chance(mistaken, count, rng)
    share = np.where(is_photon & ~is_em & ~tracked, 1, share)
    source = np.where(tracked, np.arange(count), -1)
    showers = Showers(
        flying.event, is_photon, energy, energy * share, position, source, flying.primary
    )
    arrives = (flying.charge == 0) | (geometry.pt(flying.momentum) > 0.35) | chance(0.2, count, rng)
    rows = np.flatnonzero((energy > 0) & arrives)
    return showers.take(rows), np.where(is_em, 0.25 * tracked, 1 - 0.8 * is_muon)[rows]


def _merge(showers: Showers, detector: Detector, rng: np.random.Generator) -> Showers:
    """Let neutral showers be swallowed by harder ones or by a charged particle's."""
    count, unit = len(showers.event), geometry.direction(showers.position)
    neutral = np.flatnonzero(showers.source < 0)
    prey, host = pairs_in_event(showers.event[neutral], showers.event)
    prey = neutral[prey]
    distance = np.sqrt(np.maximum(2 - 2 * geometry.dot(unit[prey], unit[host]), 0))
    is_charged = showers.source[host] >= 0
    near = (distance < _NEARBY) & (is_charged | (showers.energy[host] > showers.energy[prey]))
    prey, host, distance, is_charged = prey[near], host[near], distance[near], is_charged[near]

    def within(angle: float, edge: float) -> Array:
        return 0.5 - 0.5 * np.tanh((distance - angle) / (2 * edge))

    energy = showers.energy[prey]
    plateau = detector.photon_merge_plateau * np.interp(
        energy, (0.7, 2, 4, 10), (0.95, 0.8, 0.33, 0.18)
    )
    overlap = np.maximum(
        within(detector.photon_merge_angle, 0.0008), plateau * within(0.019, 0.003)
    )
    soft_halo = np.interp(energy, (0.7, 2, 5), (0.17, 0.06, 0.01)) * within(0.055, 0.01)
    absorbed = detector.photon_absorbed * (np.exp(-distance / 0.008) + soft_halo)
    probability = np.where(
        showers.is_photon[prey],
        np.where(is_charged | ~showers.is_photon[host], absorbed, overlap),
        detector.hadron_absorbed * within(0.06, 0.02) * (is_charged | ~showers.is_photon[host]),
    )
    taken = chance(probability, len(prey), rng)
    target = best_by(prey[taken], host[taken], -distance[taken], count)
    survives = target < 0
    target[survives] = np.flatnonzero(survives)
    while not survives[target].all():
        target = target[target]
    energy = sum_by(target, showers.energy, count)
    centre = sum_by(target, showers.position * showers.energy[:, None], count)
    merged = showers.take(survives)
    merged.energy, merged.ecal = energy[survives], sum_by(target, showers.ecal, count)[survives]
    merged.position = centre[survives] / merged.energy[:, None]
    return merged


def _fragments(
    showers: Showers, raggedness: Array, detector: Detector, rng: np.random.Generator
) -> Showers:
    """Pieces of hadronic showers that become neutral particles of their own."""
    rate = detector.fragments * raggedness * (showers.energy / 10) ** 0.2
    parent = np.arange(len(rate)).repeat(rng.poisson(rate))
    pieces, count = showers.take(parent), len(parent)
    pieces.source[:], pieces.is_photon = -1, chance(0.18, count, rng)
    energy = rng.lognormal(np.where(pieces.is_photon, -1.1, -0.35), 0.85)
    pieces.energy = np.minimum(energy, pieces.energy)
    in_ecal = pieces.is_photon | chance(0.5, count, rng)
    pieces.ecal = pieces.energy * np.where(in_ecal, 1, rng.uniform(-2, 1, count).clip(0))
    pieces.position = deflected(pieces.position, rng.lognormal(-2.45, 0.6, count), rng)
    return pieces


def _halves(showers: Showers, detector: Detector, rng: np.random.Generator) -> Showers:
    """Split a piece off some photons, which lose that energy."""
    rate = detector.photon_split * np.minimum(showers.energy / 5, 2)
    rows = np.flatnonzero(showers.is_photon & (showers.source < 0) & chance(rate, len(rate), rng))
    pieces, share = showers.take(rows), rng.beta(0.8, 8, len(rows))
    pieces.energy = pieces.ecal = pieces.energy * share
    showers.energy[rows] *= 1 - share
    showers.ecal[rows] *= 1 - share
    pieces.position = deflected(pieces.position, 0.015, rng)
    return pieces
