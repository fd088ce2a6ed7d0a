"""What polarisation and CP studies need: a tau's charged and neutral parts, and its pi0s."""

from dataclasses import dataclass

import numpy as np

from taureco.core.decay_modes import DecayMode
from taureco.core.events import ENERGY, PI0_MASS, PION_MASS, Kind
from taureco.core.ragged import (
    Array,
    best_by,
    first_by,
    lookup,
    members,
    offsets_from_owners,
    order_by,
    sum_by,
)
from taureco.reco import geometry
from taureco.reco.jets import Jets
from taureco.reco.tokens import Role

_PROMPT_IMPACT = 3.0  # mm; an unused track farther out is from a conversion or an interaction
_LOWEST_PHOTON_ENERGY, _LOWEST_LONE_ENERGY = 0.1, 1.0
_PI0_WINDOW = 0.55  # in the log of the pair's mass


@dataclass
class Parts:
    """Per tau."""

    charged: Array
    neutral: Array
    prongs: Array  # not per tau: their tokens, tau by tau and hardest first
    leading: Array  # token of the hardest prong, or -1


@dataclass
class Pi0s:
    tau: Array  # sorted, and by falling energy within a tau
    p4: Array
    photons: Array  # two tokens; the second is -1 for a lone photon


def split_tau(jets: Jets, p4: Array, decay_mode: Array, chosen: Array) -> Parts:
    """The charged part is the tokens that the model has `chosen` as prongs, or else the mode's
    number of hardest ones. The neutral part has the photons' direction and the momentum that the
    tau has left."""
    tokens, owner, count = jets.tokens, jets.owner, len(jets)
    is_constituent, energy = jets.is_constituent, tokens.energy
    is_prompt_track = (tokens.role == Role.UNUSED_TRACK) & (np.abs(tokens.dxy) < _PROMPT_IMPACT)
    rows = np.flatnonzero((tokens.charge != 0) & (is_constituent | is_prompt_track | chosen))
    # Electrons are mostly from conversions, and unused tracks mostly a piece of another one.
    merit = (
        energy[rows] * np.where(tokens.kind[rows] == Kind.ELECTRON.value, 0.1, 1)
        + 1e9 * is_constituent[rows]
    )
    rows = rows[order_by(owner[rows], -merit)]
    rank = np.arange(len(rows)) - owner[rows].searchsorted(owner[rows])
    mode = decay_mode[owner[rows]]
    is_counted = rank < np.where(mode < DecayMode.THREE_H, 1, 3)
    is_counted |= (mode == DecayMode.RARE) & is_constituent[rows]
    prongs = rows[np.where((jets.total(chosen) > 0)[owner[rows]], chosen[rows], is_counted)]
    charged = sum_by(owner[prongs], geometry.with_mass(tokens.p4[prongs], PION_MASS), count)

    is_shower = is_constituent & (
        (tokens.kind == Kind.PHOTON.value) | (tokens.kind == Kind.ELECTRON.value)
    )
    is_shower[prongs] = False
    showers, rest = sum_by(owner, tokens.p4 * is_shower[:, None], count), p4 - charged
    along = np.where(showers[:, [ENERGY]] > 0.5 * np.abs(rest[:, [ENERGY]]), showers, rest)
    size = np.where(
        rest[:, ENERGY] > 0.5 * showers[:, ENERGY],
        geometry.momentum(rest),
        geometry.momentum(showers),
    )
    mass = np.where(
        decay_mode == DecayMode.H_PI0, PI0_MASS, np.maximum(geometry.mass(showers), PI0_MASS)
    )
    neutral = geometry.with_mass(geometry.direction(along) * size[:, None], mass)
    neutral[(decay_mode == DecayMode.H) | (decay_mode == DecayMode.THREE_H) | (size == 0)] = 0
    return Parts(charged, neutral, prongs, first_by(owner[prongs], prongs, count))


def find_pi0s(jets: Jets) -> Pi0s:
    """Photon pairs nearest the pi0 mass first; then hard photons that found no partner, which
    are mostly two merged ones."""
    tokens = jets.tokens
    is_photon = (tokens.kind == Kind.PHOTON.value) & jets.is_constituent
    photons = np.flatnonzero(is_photon & (tokens.energy > _LOWEST_PHOTON_ENERGY))
    tau, p4 = jets.owner[photons], tokens.p4[photons]
    one, other = members(offsets_from_owners(tau, len(jets)), tau)
    one, other = one[one < other], other[one < other]
    distance = np.abs(np.log(geometry.mass(p4[one] + p4[other]) / PI0_MASS + 1e-9))
    partner, is_free = np.full(len(photons), -1), np.ones(len(photons), bool)
    open_pairs = np.flatnonzero(distance < _PI0_WINDOW)
    while len(open_pairs):
        best = best_by(tau[one[open_pairs]], open_pairs, -distance[open_pairs], len(jets))
        best = best[best >= 0]
        partner[one[best]] = other[best]
        is_free[one[best]] = is_free[other[best]] = False
        open_pairs = open_pairs[is_free[one[open_pairs]] & is_free[other[open_pairs]]]
    first = np.flatnonzero((partner >= 0) | is_free & (p4[:, ENERGY] > _LOWEST_LONE_ENERGY))
    total = geometry.with_mass(p4[first] + lookup(p4, partner[first], 0), PI0_MASS)
    order = order_by(tau[first], -total[:, ENERGY])
    first = first[order]
    return Pi0s(
        tau[first], total[order], np.array([photons[first], lookup(photons, partner[first], -1)]).T
    )
