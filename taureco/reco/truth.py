"""Generator taus and their decay modes, however the generator wrote the decay."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taureco.core.decay_modes import NO_MODE, DecayMode, decay_mode
from taureco.core.events import ENERGY, TAU_MASS, Generated
from taureco.core.ragged import (
    Array,
    Table,
    best_by,
    first_by,
    lookup,
    mask_of,
    members,
    offsets_from_owners,
    pack_pairs,
    pairs_in_event,
    sum_by,
    unpack_pairs,
)
from taureco.reco import geometry

MATCH_ANGLE = 0.4
ELECTRON, MUON, TAU, PHOTON, TAU_NEUTRINO = 11, 13, 15, 22, 16
NEUTRINOS = (12, 14, 16)
_LEPTONIC_NEUTRINOS = (12, 14)
_PIONS_AND_KAONS = (111, 211, 130, 310, 311, 321)
_FINAL = (ELECTRON, MUON, TAU, PHOTON, *NEUTRINOS, *_PIONS_AND_KAONS)
_SOFT_PHOTON = 0.1  # GeV in the tau's frame: radiation, which does not change the mode


@dataclass
class TrueTaus(Table):
    event: Array
    p4: Array  # visible
    charged_p4: Array
    charge: Array
    decay_mode: Array
    row: Array  # among the generator particles


class Decays(NamedTuple):
    """Pairs of rows among the generator particles, sorted by tau."""

    tau: Array
    product: Array


def _daughters(generated: Generated, parents: Array) -> tuple[Array, Array]:
    """Every daughter: its parent's place in `parents`, and its row."""
    place, link = members(offsets_from_owners(generated.parent, len(generated.pdg)), parents)
    return place, generated.daughter[link]


def decays(generated: Generated) -> Decays:
    """What each tau decays to, with resonances followed down to pions, kaons, photons and leptons.

    A tau that only radiates has itself among its products.
    """
    code, is_generated = np.abs(generated.pdg), generated.status != 0
    taus = np.flatnonzero((code == TAU) & is_generated)
    place, daughter = _daughters(generated, taus)
    # Geant4's daughters count only where the generator left the tau stable.
    has_generated = mask_of(place[is_generated[daughter]], len(taus))
    waiting = np.unique(
        pack_pairs(taus[place], daughter)[is_generated[daughter] | ~has_generated[place]]
    )
    seen, found = waiting, [waiting[:0]]
    while len(waiting):
        tau, particle = unpack_pairs(waiting)
        place, daughter = _daughters(generated, particle)
        goes_on = is_generated[daughter] == is_generated[particle[place]]
        goes_on &= ~np.isin(code[particle[place]], _FINAL)
        found.append(waiting[~mask_of(place[goes_on], len(waiting))])
        waiting = np.setdiff1d(pack_pairs(tau[place], daughter)[goes_on], seen)
        seen = np.concatenate([seen, waiting])
    # Some generators also link granddaughters as daughters.
    tau, particle = unpack_pairs(pairs := np.concatenate(found))
    place, daughter = _daughters(generated, particle)
    return Decays(*unpack_pairs(np.setdiff1d(pairs, pack_pairs(tau[place], daughter))))


class Products:
    """Sums over each tau's decay products."""

    def __init__(self, generated: Generated, decays: Decays) -> None:
        self.taus, self._owner = np.unique(decays.tau, return_inverse=True)
        self._generated, self._p4 = generated, generated.p4[decays.product]
        self.rows = decays.product
        self.code = np.abs(generated.pdg[decays.product])
        self.is_charged = generated.charge[decays.product] != 0
        self.is_visible = ~np.isin(self.code, NEUTRINOS)
        self.has_decayed = self.has(self.code == TAU_NEUTRINO) & ~self.has(self.code == TAU)
        self.is_leptonic = self.has(np.isin(self.code, _LEPTONIC_NEUTRINOS))

    def count(self, chosen: Array) -> Array:
        return np.bincount(self._owner[chosen], minlength=len(self.taus))

    def has(self, chosen: Array) -> Array:
        return self.count(chosen) > 0

    def total(self, chosen: Array) -> Array:
        return sum_by(self._owner[chosen], self._p4[chosen], len(self.taus))

    def rest_energy(self) -> Array:
        """E* = p . p_tau / m_tau."""
        tau = self._generated.p4[self.taus[self._owner]]
        return (self._p4[:, ENERGY] * tau[:, ENERGY] - geometry.dot(self._p4, tau)) / TAU_MASS

    def first(self, chosen: Array) -> Array:
        """The generator row of each tau's first such product, or -1."""
        return first_by(self._owner[chosen], self.rows[chosen], len(self.taus))

    def is_hard_photon(self) -> Array:
        return (self.code == PHOTON) & (self.rest_energy() > _SOFT_PHOTON)

    def modes(self) -> Array:
        """Neutral kaons count as pi0s, and a hard photon makes a decay rare."""
        pi0s = self.count(self.is_visible & ~self.is_charged & (self.code != PHOTON))
        mode = decay_mode(self.count(self.is_charged), pi0s)
        mode[self.has(self.is_hard_photon())] = DecayMode.RARE
        return np.where(self.is_leptonic, NO_MODE, mode)

    def as_taus(self, mode: Array) -> TrueTaus:
        return TrueTaus(
            event=self._generated.event[self.taus],
            p4=self.total(self.is_visible),
            charged_p4=self.total(self.is_charged),
            charge=-np.sign(self._generated.pdg[self.taus]),
            decay_mode=mode,
            row=self.taus,
        )


def true_taus(generated: Generated) -> TrueTaus:
    """The hadronically decaying ones."""
    made = Products(generated, decays(generated))
    return made.as_taus(made.modes()).take(made.has_decayed & ~made.is_leptonic)


def authors_true_taus(generated: Generated) -> TrueTaus:
    """As arXiv:2606.18460 labels them, by their direct daughters.

    Every neutral hadron counts as a pi0. Any photon makes the decay rare, even a leptonic one;
    the other leptonic decays have NO_MODE.
    """
    is_generated = generated.status != 0
    is_tau = (np.abs(generated.pdg) == TAU) & is_generated
    direct = is_tau[generated.parent] & is_generated[generated.daughter]
    made = Products(generated, Decays(generated.parent[direct], generated.daughter[direct]))
    mode = decay_mode(made.count(made.is_charged), made.count(made.is_visible & ~made.is_charged))
    is_hadron = made.code >= 100
    mode[made.has(made.is_visible & ~is_hadron)] = DecayMode.RARE
    mode[made.is_leptonic & ~made.has(made.code == PHOTON)] = NO_MODE
    return made.as_taus(mode).take(made.has_decayed)


def descent(generated: Generated, ancestors: Array) -> Array:
    """For each generator particle, the place in `ancestors` of the one it descends from, or -1."""
    ancestor = np.full(len(generated.pdg), -1)
    ancestor[ancestors], newest = np.arange(len(ancestors)), ancestors
    while len(newest):
        place, daughter = _daughters(generated, newest)
        is_new = ancestor[daughter] < 0
        ancestor[daughter[is_new]] = ancestor[newest[place[is_new]]]
        newest = np.unique(daughter[is_new])
    return ancestor


def match(event: Array, p4: Array, jet_event: Array, jet_p4: Array) -> tuple[Array, Array]:
    """For each true object its hardest candidate within 0.4 rad, and for each candidate its
    nearest true object; -1 if there is none."""
    truth, jet = pairs_in_event(event, jet_event)
    cosine = geometry.dot(geometry.direction(p4)[truth], geometry.direction(jet_p4)[jet])
    near = cosine > np.cos(MATCH_ANGLE)
    truth, jet = truth[near], jet[near]
    hardest = best_by(truth, jet, jet_p4[jet, ENERGY], len(event))
    return hardest, best_by(jet, truth, cosine[near] + 2 * (hardest[truth] == jet), len(jet_event))


def mutual(hardest: Array, nearest: Array) -> Array:
    """From a `match`: for each candidate, the true object whose own it is, or -1."""
    return np.where(lookup(hardest, nearest, -1) == np.arange(len(nearest)), nearest, -1)
