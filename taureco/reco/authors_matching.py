"""How arXiv:2606.18460 labels jets: through generator jets, by distance in eta and phi."""

from typing import NamedTuple

import numpy as np

from taureco.core.decay_modes import NO_MODE
from taureco.core.events import ENERGY, Generated
from taureco.core.ragged import Array, best_by, lookup, mask_of, pairs_in_event, sum_by
from taureco.reco import geometry
from taureco.reco.clustering import cluster
from taureco.reco.jet_definition import JetDefinition
from taureco.reco.truth import MATCH_ANGLE, MUON, NEUTRINOS, TAU, TrueTaus, authors_true_taus


class AuthorsMatch(NamedTuple):
    taus: TrueTaus
    tau: Array  # per jet, as the others are: its row in `taus`, or -1
    gen_jet_p4: Array
    paper_class: Array


def _nearest(event: Array, p4: Array, other_event: Array, other_p4: Array) -> Array:
    row, other = pairs_in_event(event, other_event)
    d_eta = geometry.eta(p4)[row] - geometry.eta(other_p4)[other]
    d_phi = geometry.wrapped(geometry.phi(p4)[row] - geometry.phi(other_p4)[other])
    distance = np.hypot(d_eta, d_phi)
    near = distance < MATCH_ANGLE
    return best_by(row[near], other[near], -distance[near], len(event))


def match_as_authors(
    generated: Generated, event: Array, p4: Array, definition: JetDefinition
) -> AuthorsMatch:
    code = np.abs(generated.pdg)
    is_visible = (generated.status == 1) & ~np.isin(code, NEUTRINOS)
    rows = np.flatnonzero(is_visible & (generated.p4[:, ENERGY] > 0))
    owner = cluster(generated.p4[rows], generated.event[rows], definition.radius, definition.power)
    count = int(owner.max(initial=-1)) + 1
    gen_event = np.zeros(count, np.int64)
    gen_event[owner] = generated.event[rows]
    muon_free = np.bincount(owner, code[rows] == MUON, count) == 0
    gen_event, gen_p4 = gen_event[muon_free], sum_by(owner, generated.p4[rows], count)[muon_free]

    taus = authors_true_taus(generated)
    tau_of_gen_jet = np.full(len(gen_event) + 1, -1)
    tau_of_gen_jet[_nearest(taus.event, taus.p4, gen_event, gen_p4)] = np.arange(len(taus))
    tau_of_gen_jet[-1] = -1
    gen_jet = _nearest(event, p4, gen_event, gen_p4)
    # In their files, only the first of the jets that share a generator jet gets its tau.
    is_first = mask_of(np.unique(gen_jet, return_index=True)[1], len(gen_jet))
    tau = np.where(is_first, tau_of_gen_jet[gen_jet], -1)

    # They sort files into signal and background; here an event is signal if it has a prompt tau.
    is_tau_or_hadron = (code == TAU) | (code > 100)
    from_decay = mask_of(generated.daughter[is_tau_or_hadron[generated.parent]], len(code))
    in_signal = np.isin(event, generated.event[(code == TAU) & ~from_decay])
    is_hadronic = lookup(taus.decay_mode, tau, NO_MODE) != NO_MODE
    paper_class = np.where(in_signal, np.where(is_hadronic, 1, -1), np.where(gen_jet >= 0, 0, -1))
    return AuthorsMatch(taus, tau, lookup(gen_p4, gen_jet, 0), paper_class)
