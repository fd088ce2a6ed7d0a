"""The hadrons-plus-strips algorithm as arXiv:2307.07747 adapts it to e+e-, on all jets at once."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, product

import numpy as np

from taureco.core.decay_modes import decay_mode
from taureco.core.events import ENERGY, PI0_MASS, PION_MASS, XYZ, Kind
from taureco.core.ragged import (
    Array,
    best_by,
    counts_of,
    first_by,
    lookup,
    mask_of,
    members,
    offsets_from_owners,
    offsets_of,
    order_by,
    sum_by,
)
from taureco.reco import geometry
from taureco.reco.baselines import certain_mode, counting
from taureco.reco.jets import Jets
from taureco.reco.predictions import Predictions
from taureco.reco.tokens import Role

_LEADING = 6  # charged particles and strips that are tried in combination
_HADRONS, _STRIPS = slice(0, 3), slice(3, 5)  # the five slots of a combination
_MEMBERS = 3  # the column after px, py and pz, which counts the particles in a slot
_STRIP_THETA, _STRIP_PHI = 0.05, 0.20
_MATCHING_CONE = 0.1
_MASS_WINDOWS = {  # in GeV, by the numbers of hadrons and strips
    (1, 0): (0.0, 1.0),
    (1, 1): (0.3, 1.3),
    (1, 2): (0.4, 1.2),
    (3, 0): (0.8, 1.5),
    (3, 1): (0.9, 1.6),
}
_ISOLATION_PT = np.array([0.5, 10, 1, 0.5, 0.5])  # by Kind
ISOLATION_CONES = (0.5, 0.3)


@dataclass
class HpsTaus:
    found: Array  # per jet
    p4: Array  # the jet's, where none is found
    charge: Array
    decay_mode: Array
    is_hadron: Array  # per token: whether the tau is built from it
    in_strip: Array


def offset(p4: Array, axis: Array) -> tuple[Array, Array]:
    """Differences in theta and phi, the plane in which this paper measures distances."""
    d_phi = geometry.wrapped(geometry.phi(p4) - geometry.phi(axis))
    return geometry.theta(p4) - geometry.theta(axis), d_phi


def signal_cone(p4: Array) -> Array:
    return np.clip(3 / geometry.pt(p4), 0.05, 0.10)


def reconstruct_hps(jets: Jets) -> HpsTaus:
    tokens, pt = jets.tokens, geometry.pt(jets.tokens.p4)
    order = order_by(jets.owner, -pt)
    order = order[tokens.role[order] == Role.CONSTITUENT]
    kind = tokens.kind[order]
    is_electron = (kind == Kind.ELECTRON) & (pt[order] > 0.5)
    hadrons = order[is_electron | (kind == Kind.CHARGED_HADRON) & (pt[order] > 0.5)]
    strip_of = _build_strips(jets, order[is_electron | (kind == Kind.PHOTON) & (pt[order] > 1)])

    member = np.flatnonzero(strip_of >= 0)
    strip_count = strip_of.max(initial=-1) + 1
    # Members are counted, so that removing an electron can be seen to empty a strip.
    counted = np.column_stack([tokens.p4[:, XYZ], np.ones(len(pt))])
    strip_sum = sum_by(strip_of[member], counted[member], strip_count)
    strip_jet = np.zeros(strip_count, np.int64)
    strip_jet[strip_of[member]] = jets.owner[member]
    strips = order_by(strip_jet, -geometry.pt(strip_sum))
    strips = strips[geometry.pt(strip_sum)[strips] > 1]

    jet, hadron, strip = _combinations(jets.owner[hadrons], strip_jet[strips], len(jets))
    hadron, strip = lookup(hadrons, hadron, -1), lookup(strips, strip, -1)
    charge = lookup(tokens.charge, hadron, 0).sum(axis=1)
    jet, hadron, strip, charge = (x[np.abs(charge) == 1] for x in (jet, hadron, strip, charge))
    hadron_sum = lookup(counted, hadron, 0)
    shared = (lookup(strip_of, hadron, -1)[:, None, :] == strip[:, :, None]) & (
        strip[..., None] >= 0
    )
    parts = np.concatenate([hadron_sum, lookup(strip_sum, strip, 0) - shared @ hadron_sum], axis=1)
    present = np.concatenate([hadron, strip], axis=1) >= 0
    p4, passes = _preselect(parts, present, jets.p4[jet])

    rows = np.flatnonzero(passes)
    best = best_by(jet[rows], rows, geometry.pt(p4[rows]), len(jets))
    found, chosen = best >= 0, best[best >= 0]
    is_hadron = mask_of(hadron[chosen].ravel(), len(pt))
    in_strip = lookup(mask_of(strip[chosen].ravel(), strip_count), strip_of, False) & ~is_hadron
    mode = decay_mode(present[:, _HADRONS].sum(axis=1), present[:, _STRIPS].sum(axis=1))
    tau_p4 = np.where(found[:, None], lookup(p4, best, 0), jets.p4)
    return HpsTaus(
        found, tau_p4, lookup(charge, best, 0), lookup(mode, best, -1), is_hadron, in_strip
    )


def _build_strips(jets: Jets, free: Array) -> Array:
    """Each token's strip, or -1. Every jet's open strip takes one more particle a round."""
    p4, owner = jets.tokens.p4, jets.owner
    strip_of, made = np.full(len(p4), -1), 0
    open_strip, position = np.full(len(jets), -1), np.zeros((len(jets), 3))
    while len(free):
        d_theta, d_phi = offset(p4[free], position[owner[free]])
        inside = (np.abs(d_theta) < _STRIP_THETA) & (np.abs(d_phi) < _STRIP_PHI)
        inside &= open_strip[owner[free]] >= 0
        joining = first_by(owner[free[inside]], free[inside], len(jets))
        seed = first_by(owner[free], free, len(jets))
        restart = np.flatnonzero((joining < 0) & (seed >= 0))
        open_strip[restart], position[restart] = made + np.arange(len(restart)), 0
        joining[restart], made = seed[restart], made + len(restart)
        taken = joining[joining >= 0]
        strip_of[taken] = open_strip[owner[taken]]
        position[owner[taken]] += p4[taken, XYZ]
        free = free[strip_of[free] < 0]
    return strip_of


@cache
def _templates() -> tuple[Array, Array]:
    """For each count of charged particles and of strips, the choices of 3 and 2 of them."""
    groups = [
        [
            (*hadrons, *[-1] * (3 - prongs), *strips, *[-1] * (2 - pi0s))
            for prongs, pi0s in _MASS_WINDOWS
            for hadrons in combinations(range(hadron_count), prongs)
            for strips in combinations(range(strip_count), pi0s)
        ]
        for hadron_count, strip_count in product(range(_LEADING + 1), repeat=2)
    ]
    choices = np.array([choice for group in groups for choice in group])
    return offsets_of(np.array([len(group) for group in groups])), choices


def _combinations(hadron_jet: Array, strip_jet: Array, count: int) -> tuple[Array, Array, Array]:
    """Every candidate's jet, and its places in the sorted hadrons and strips (-1: none)."""
    hadrons, strips = offsets_from_owners(hadron_jet, count), offsets_from_owners(strip_jet, count)
    sizes = np.minimum([counts_of(hadrons), counts_of(strips)], _LEADING)
    offsets, choices = _templates()
    jet, row = members(offsets, sizes[0] * (_LEADING + 1) + sizes[1])
    hadron, strip = choices[row, _HADRONS], choices[row, _STRIPS]
    hadron = np.where(hadron >= 0, hadrons[jet, None] + hadron, -1)
    return jet, hadron, np.where(strip >= 0, strips[jet, None] + strip, -1)


def _preselect(parts: Array, present: Array, jet_p4: Array) -> tuple[Array, Array]:
    """Candidates' four-momenta from their five slots, and whether they pass."""
    masses = np.array([PION_MASS] * 3 + [PI0_MASS] * 2)
    squared = np.einsum("csi,csi->cs", parts[..., XYZ], parts[..., XYZ])
    p4 = np.einsum("csi->ci", parts)
    p4[:, ENERGY] = (np.sqrt(squared + masses**2) * present).sum(axis=1)
    windows = np.zeros((4, 3, 2))
    for key, window in _MASS_WINDOWS.items():
        windows[key] = window
    low, high = windows[present[:, _HADRONS].sum(axis=1), present[:, _STRIPS].sum(axis=1)].T
    mass = geometry.mass(p4)
    passes = (low < mass) & (mass < high) & (present == (parts[..., _MEMBERS] > 0.5)).all(axis=1)
    passes[passes] = np.hypot(*offset(p4[passes], jet_p4[passes])) < _MATCHING_CONE
    candidate, slot = np.nonzero(present & passes[:, None])
    distance = np.hypot(*offset(parts[candidate, slot], p4[candidate]))
    passes[candidate[distance > signal_cone(p4[candidate])]] = False
    return p4, passes


def isolation(jets: Jets, taus: HpsTaus, cone: float) -> Array:
    """Per jet, the pT of other charged particles, photons and neutral hadrons around the tau."""
    tokens, pt = jets.tokens, geometry.pt(jets.tokens.p4)
    counts = (tokens.role != Role.UNUSED_TRACK) & ~taus.is_hadron & ~taus.in_strip
    rows = np.flatnonzero(counts & (pt > _ISOLATION_PT[tokens.kind]) & taus.found[jets.owner])
    rows = rows[np.hypot(*offset(tokens.p4[rows], taus.p4[jets.owner[rows]])) < cone]
    kind = tokens.kind[rows]
    groups = np.column_stack(
        [tokens.charge[rows] != 0, kind == Kind.PHOTON, kind == Kind.NEUTRAL_HADRON]
    )
    return sum_by(jets.owner[rows], groups * pt[rows, None], len(jets))


def hps_predictions(jets: Jets, taus: HpsTaus) -> Predictions:
    """The score is zero without a tau, and else falls with its relative isolation."""
    plain, pt = counting(jets), geometry.pt(taus.p4)
    around = isolation(jets, taus, ISOLATION_CONES[0]).sum(axis=1)
    return replace(
        plain,
        score=taus.found * pt / (pt + 10 * around + 1),
        tau_probability=1.0 * taus.found,
        mode_probabilities=certain_mode(np.where(taus.found, taus.decay_mode, plain.decay_mode)),
        positive_probability=np.where(taus.found, taus.charge > 0, plain.positive_probability),
        p4=taus.p4,
    )
