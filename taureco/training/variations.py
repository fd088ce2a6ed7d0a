"""The ways in which other productions differ from ours, applied to training jets.

Each takes jets and which of them to change. A jet draws its own size of the change, as if it
came from a production of its own.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from taureco.core.events import ENERGY, GEV_PER_TESLA_MM, PION_MASS, USUAL_FIELD, Kind, Z
from taureco.core.ragged import Array, first_by, mask_of, order_by
from taureco.reco import geometry
from taureco.reco.jets import SURROUNDINGS, Jets
from taureco.reco.tokens import IMPACT_COLUMNS, Origin, Role, Tokens

Variation = Callable[[Jets, Array, np.random.Generator], Jets]
VARIATIONS: dict[str, tuple[float, Variation]] = {}  # the share of jets that get it, and it
_Scaling = Callable[[int, Jets, Array, np.random.Generator], Jets]
_BACKGROUND_CONE = 0.4


def _variation(share: float) -> Callable[[Variation], Variation]:
    def register(function: Variation) -> Variation:
        VARIATIONS[function.__name__] = share, function
        return function

    return register


def _both_ways(share: float) -> Callable[[_Scaling], _Scaling]:
    """Two variations, up and down, so that their effects are not seen to cancel."""

    def register(function: _Scaling) -> _Scaling:
        for way, sign in (("up", 1), ("down", -1)):
            VARIATIONS[f"{function.__name__}_{way}"] = share / 2, partial(function, sign)
        return function

    return register


def varied(jets: Jets, rng: np.random.Generator) -> Jets:
    """Each variation on its share of the jets, independently of the others."""
    for share, variation in VARIATIONS.values():
        jets = variation(jets, rng.random(len(jets)) < share, rng)
    return jets


def _set(jets: Jets, where: Array, **columns: Array | float) -> Jets:
    """New values for some tokens."""
    old = vars(jets.tokens)
    new = {n: np.where(where, v, old[n]).astype(old[n].dtype) for n, v in columns.items()}
    return replace(jets, tokens=replace(jets.tokens, **new))


def _summed(jets: Jets) -> Jets:
    """After momenta changed: the jets' own, and their tokens' order."""
    order = order_by(jets.owner, -jets.tokens.energy)
    p4 = jets.total(jets.tokens.p4 * jets.is_constituent[:, None])
    return replace(jets, p4=p4, tokens=jets.tokens.take(order), owner=jets.owner[order])


def _factor(jets: Jets, spread: float, rng: np.random.Generator) -> Array:
    """A factor for each jet, given for each of its tokens: half a log-normal, on the side of one
    that the sign of `spread` says."""
    return np.exp(spread * np.abs(rng.normal(size=len(jets))))[jets.owner]


@_variation(0.07)
def background(jets: Jets, chosen: Array, rng: np.random.Generator) -> Jets:
    """Soft tracks and showers from the beams, in the jet and around it."""
    owner = np.flatnonzero(chosen).repeat(rng.poisson(1.2, np.count_nonzero(chosen)))
    count = len(owner)
    offset = rng.normal(size=(count, 3)) * _BACKGROUND_CONE / 2
    unit = geometry.direction(geometry.direction(jets.p4[owner]) + offset)
    kind = rng.choice(len(Kind), count, p=(0.55, 0.1, 0.3, 0.05, 0))
    is_track = np.isin(kind, (Kind.CHARGED_HADRON, Kind.ELECTRON))
    is_unused = (kind == Kind.CHARGED_HADRON) & (rng.random(count) < 0.65)
    p4 = geometry.with_mass(unit * rng.lognormal(-1.1, 0.7, (count, 1)), PION_MASS * is_track)
    charge, error = rng.choice((-1.0, 1.0), count) * is_track, rng.lognormal(-3.5, 1, count)
    dz = np.where(is_unused, rng.uniform(-0.7, 0.7, count), rng.normal(0, 10, count))
    impact = np.where(is_track, [rng.normal(0, 2, count), dz, error, 1.3 * error], np.nan)
    has_showers = jets.total(jets.tokens.located)[owner] > 0
    extra = Tokens.of(
        p4,
        charge=charge,
        kind=kind.astype(np.int8),
        role=(Role.UNUSED_TRACK * is_unused).astype(np.int8),
        **dict(zip(IMPACT_COLUMNS, impact)),
        curvature=charge * USUAL_FIELD * GEV_PER_TESLA_MM / geometry.pt(p4),
        curvature_error=rng.lognormal(-5.5, 1, count) * is_track,
        cluster_energy=np.where(is_track, np.nan, p4[:, ENERGY]),
        ecal_share=np.where(~is_track & has_showers, 1, np.nan),
        track_count=1 * is_track,
        located=~is_track & has_showers,
        origin=np.where(is_unused, Origin.UNKNOWN, Origin.FOREIGN).astype(np.int8),
    )
    typical = {"close": 0.3, "far": 1.5}  # particles, at about 0.4 GeV each
    around = rng.exponential(
        [typical[name.split("_")[0]] * (0.5 + 0.3 * ("energy" in name)) for name in SURROUNDINGS],
        jets.surroundings.shape,
    )
    tokens, owner = Tokens.concatenate([jets.tokens, extra]), np.concatenate([jets.owner, owner])
    surroundings = jets.surroundings + around * chosen[:, None]
    return _summed(replace(jets, surroundings=surroundings, tokens=tokens, owner=owner))


@_variation(0.04)
def neutral_thresholds(jets: Jets, chosen: Array, rng: np.random.Generator) -> Jets:
    """Soft showers are not reconstructed."""
    tokens, threshold = jets.tokens, rng.uniform(0.1, 0.5, len(jets))[jets.owner]
    threshold = np.where(tokens.kind == Kind.NEUTRAL_HADRON, 4 * threshold, threshold)
    rows = np.flatnonzero(jets.is_constituent)
    is_hardest = mask_of(first_by(jets.owner[rows], rows, len(jets)), len(tokens))
    is_lost = chosen[jets.owner] & (tokens.charge == 0) & (tokens.energy < threshold)
    return _summed(jets.with_tokens(~is_lost | is_hardest))


@_both_ways(0.1)
def neutral_calibration(sign: int, jets: Jets, chosen: Array, rng: np.random.Generator) -> Jets:
    tokens = jets.tokens
    is_photon = tokens.kind == Kind.PHOTON
    factor = np.where(is_photon, _factor(jets, sign * 0.03, rng), _factor(jets, sign * 0.15, rng))
    factor = np.where(chosen[jets.owner] & (tokens.charge == 0), factor, 1)
    return _summed(replace(jets, tokens=replace(tokens, p4=tokens.p4 * factor[:, None])))


@_variation(0.04)
def no_shower_positions(jets: Jets, chosen: Array, _: np.random.Generator) -> Jets:
    return _set(jets, chosen[jets.owner], located=False)


@_variation(0.15)
def muon_clusters(jets: Jets, chosen: Array, rng: np.random.Generator) -> Jets:
    """The yoke's hits are counted in with a calibration of their own."""
    tokens, count = jets.tokens, len(jets.tokens)
    where = chosen[jets.owner] & (tokens.kind == Kind.MUON) & (tokens.cluster_energy > 0)
    energy = tokens.energy * rng.uniform(0.02, 1.3, count)
    share = np.where(rng.random(count) < 0.5, tokens.ecal_share, rng.random(count) ** 3)
    return _set(jets, where, cluster_energy=energy, ecal_share=share)


@_variation(0.2)
def ecal_leakage(jets: Jets, chosen: Array, rng: np.random.Generator) -> Jets:
    """A thinner ECAL, or other sampling constants."""
    kept = 1 - rng.exponential(0.05, len(jets)).clip(max=0.3)[jets.owner]
    return _set(jets, chosen[jets.owner], ecal_share=jets.tokens.ecal_share * kept)


@_both_ways(0.15)
def cluster_calibration(sign: int, jets: Jets, chosen: Array, rng: np.random.Generator) -> Jets:
    energy = jets.tokens.cluster_energy * _factor(jets, sign * 0.15, rng)
    return _set(jets, chosen[jets.owner], cluster_energy=energy)


@_variation(0.06)
def no_ecal_share(jets: Jets, chosen: Array, _: np.random.Generator) -> Jets:
    return _set(jets, chosen[jets.owner], ecal_share=np.nan)


@_variation(0.06)
def no_clusters(jets: Jets, chosen: Array, _: np.random.Generator) -> Jets:
    return _set(jets, chosen[jets.owner], cluster_energy=np.nan, ecal_share=np.nan)


@_variation(0.04)
def no_particle_types(jets: Jets, chosen: Array, _: np.random.Generator) -> Jets:
    """Neither PDG codes nor masses."""
    tokens, where = jets.tokens, chosen[jets.owner] & jets.is_constituent
    kind = np.where(tokens.charge == 0, Kind.PHOTON, Kind.CHARGED_HADRON)
    jets = _set(jets, where, kind=kind, is_identified=tokens.charge == 0)
    p4 = np.where(where[:, None], geometry.with_mass(tokens.p4, 0), tokens.p4)
    return _summed(replace(jets, tokens=replace(jets.tokens, p4=p4)))


def _vertex_offset(size: float, jets: Jets, chosen: Array, rng: np.random.Generator) -> Jets:
    """The beam is not where it is thought to be, or the tracker is misaligned."""
    tokens, phi = jets.tokens, geometry.phi(jets.tokens.p4)
    x, y, z = rng.normal(0, size, (3, len(jets)))[:, jets.owner]
    slope = tokens.p4[:, Z] / geometry.pt(tokens.p4)
    dxy = tokens.dxy + x * np.sin(phi) - y * np.cos(phi)
    dz = tokens.dz + slope * (x * np.cos(phi) + y * np.sin(phi)) - z
    return _set(jets, chosen[jets.owner], dxy=dxy, dz=dz)


VARIATIONS["vertex_offset"] = 0.3, partial(_vertex_offset, 0.045)
VARIATIONS["large_vertex_offset"] = 0.03, partial(_vertex_offset, 0.15)


@_variation(0.06)
def track_resolution(jets: Jets, chosen: Array, rng: np.random.Generator) -> Jets:
    """A worse vertex detector, with errors that say so."""
    tokens, extra, columns = jets.tokens, rng.uniform(0, 2.5, len(jets))[jets.owner], {}
    for name in ("dxy", "dz"):
        error = getattr(tokens, f"{name}_error")
        columns[name] = getattr(tokens, name) + extra * error * rng.normal(size=len(error))
        columns[f"{name}_error"] = error * np.hypot(1, extra)
    return _set(jets, chosen[jets.owner], **columns)


@_both_ways(0.35)
def track_errors(sign: int, jets: Jets, chosen: Array, rng: np.random.Generator) -> Jets:
    """The fit claims errors that are too large or too small."""
    tokens, factor = jets.tokens, _factor(jets, sign * 0.4, rng)
    return _set(
        jets,
        chosen[jets.owner],
        dxy_error=tokens.dxy_error * factor,
        dz_error=tokens.dz_error * factor,
        curvature_error=tokens.curvature_error
        * factor
        * rng.lognormal(0, 0.4, len(jets))[jets.owner],
    )


@_variation(0.04)
def magnetic_field(jets: Jets, chosen: Array, rng: np.random.Generator) -> Jets:
    curvature = jets.tokens.curvature * rng.uniform(0.9, 2.2, len(jets))[jets.owner]
    return _set(jets, chosen[jets.owner], curvature=curvature)


@_variation(0.03)
def no_unused_tracks(jets: Jets, chosen: Array, _: np.random.Generator) -> Jets:
    return jets.with_tokens(~chosen[jets.owner] | (jets.tokens.role != Role.UNUSED_TRACK))


@_variation(0.1)
def no_lifetime(jets: Jets, chosen: Array, _: np.random.Generator) -> Jets:
    """What `ignore_lifetime` does."""
    return _set(jets, chosen[jets.owner], **dict.fromkeys(IMPACT_COLUMNS, np.nan))


@_variation(0.02)
def no_tracks(jets: Jets, chosen: Array, rng: np.random.Generator) -> Jets:
    jets = no_unused_tracks(no_lifetime(jets, chosen, rng), chosen, rng)
    return _set(jets, chosen[jets.owner], curvature=0, curvature_error=0)
