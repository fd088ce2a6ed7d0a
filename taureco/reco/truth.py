"""Generator taus, and the labels that they give to jets."""

from dataclasses import dataclass
from typing import Final

import numpy as np

from taureco.core.decay_modes import NO_MODE, DecayMode, decay_mode
from taureco.core.events import Generated
from taureco.core.ragged import (
    Array,
    Table,
    best_by,
    lookup,
    mask_of,
    members,
    offsets_from_owners,
    sum_by,
)
from taureco.reco import geometry
from taureco.reco.clustering import cluster
from taureco.reco.jet_definition import JetDefinition

MATCH_ANGLE = 0.4
_NEUTRINOS = (12, 14, 16)


class Identity:
    OTHER: Final = 0
    TAU: Final = 1
    ELECTRON: Final = 2
    MUON: Final = 3


@dataclass
class TrueTaus(Table):
    event: Array
    p4: Array  # visible
    charged_p4: Array
    charge: Array
    decay_mode: Array
    object_id: Array


@dataclass
class Labels(Table):
    """Per jet. The tau columns are filled for every jet near a tau, even a fragment of it."""

    identity: Array
    decay_mode: Array
    tau_charge: Array
    tau_p4: Array
    gen_jet_p4: Array  # zero without a match
    paper_class: Array  # in the authors' selection: 1 signal, 0 background; -1 outside it


def true_taus(generated: Generated, as_authors: bool = False) -> TrueTaus:
    """Hadronically decaying taus, labelled by their direct daughters.

    Every neutral hadron counts as a pi0, and a photon makes the decay rare. `as_authors` also
    takes leptonic decays with a photon for rare ones, and marks the other leptonic ones NO_MODE.
    """
    code = np.abs(generated.pdg)
    is_tau = (code == 15) & (generated.status != 0)
    from_tau = is_tau[generated.parent] & (generated.status[generated.daughter] != 0)
    taus, tau = np.unique(generated.parent[from_tau], return_inverse=True)
    daughter = generated.daughter[from_tau]
    kind, is_charged = code[daughter], generated.charge[daughter] != 0
    visible = ~np.isin(kind, _NEUTRINOS)

    def count(mask: Array) -> Array:
        return np.bincount(tau[mask], minlength=len(taus))

    def total(mask: Array) -> Array:
        return sum_by(tau[mask], generated.p4[daughter[mask]], len(taus))

    mode = decay_mode(count(is_charged), count(visible & ~is_charged))
    mode[count(visible & (kind < 100)) > 0] = DecayMode.RARE
    is_leptonic = count(np.isin(kind, (12, 14))) > 0
    wanted = (count(kind == 16) > 0) & (count(kind == 15) == 0)
    if as_authors:
        mode[is_leptonic & (count(kind == 22) == 0)] = NO_MODE
    else:
        wanted &= ~is_leptonic
    charge = -np.sign(generated.pdg[taus])
    columns = total(visible), total(is_charged), charge, mode, generated.object_id[taus]
    return TrueTaus(generated.event[taus], *columns).take(wanted)


def pairs_in_event(event: Array, other_event: Array) -> tuple[Array, Array]:
    """Every pair of a row of `event` and a row of the sorted `other_event` in the same event."""
    events = max(event.max(initial=0), other_event.max(initial=0)) + 1
    return members(offsets_from_owners(other_event, events), event)


def match(event: Array, p4: Array, jet_event: Array, jet_p4: Array) -> tuple[Array, Array]:
    """For each true object its hardest candidate within 0.4 rad, and for each candidate its
    nearest true object; -1 if there is none."""
    truth, jet = pairs_in_event(event, jet_event)
    cosine = geometry.dot(geometry.direction(p4)[truth], geometry.direction(jet_p4)[jet])
    near = cosine > np.cos(MATCH_ANGLE)
    truth, jet = truth[near], jet[near]
    hardest = best_by(truth, jet, jet_p4[jet, 3], len(event))
    return hardest, best_by(jet, truth, cosine[near] + 2 * (hardest[truth] == jet), len(jet_event))


def label_jets(
    generated: Generated, event: Array, p4: Array, has_lepton: Array, definition: JetDefinition
) -> Labels:
    identity = np.full(len(event), Identity.OTHER, np.int8)
    code = np.abs(generated.pdg)
    for label, lepton in ((Identity.ELECTRON, 11), (Identity.MUON, 13)):
        rows = np.flatnonzero((code == lepton) & (generated.status == 1))
        jet, _ = match(generated.event[rows], generated.p4[rows], event, p4)
        dominates = generated.p4[rows, 3] > 0.5 * lookup(p4[:, 3], jet, np.inf)
        identity[jet[dominates]] = label
    taus = true_taus(generated)
    hardest, nearest = match(taus.event, taus.p4, event, p4)
    identity[hardest[hardest >= 0]] = Identity.TAU

    gen_jet_p4, paper_class, paper_taus, paper_tau = _as_authors(generated, event, p4, definition)
    paper_class[has_lepton] = -1
    use_theirs = (paper_class == 1) & ((nearest < 0) | (definition.conventions == "authors@1"))
    nearest[use_theirs] = len(taus) + paper_tau[use_theirs]
    taus = TrueTaus.concatenate([taus, paper_taus])
    return Labels(
        identity=identity,
        decay_mode=lookup(taus.decay_mode, nearest, NO_MODE).astype(np.int8),
        tau_charge=lookup(taus.charge, nearest, 0).astype(np.int8),
        tau_p4=lookup(taus.p4, nearest, 0),
        gen_jet_p4=gen_jet_p4,
        paper_class=paper_class,
    )


def _nearest_in_eta_phi(event: Array, p4: Array, other_event: Array, other_p4: Array) -> Array:
    row, other = pairs_in_event(event, other_event)
    d_eta = geometry.eta(p4)[row] - geometry.eta(other_p4)[other]
    d_phi = geometry.wrapped(geometry.phi(p4)[row] - geometry.phi(other_p4)[other])
    distance = np.hypot(d_eta, d_phi)
    near = distance < MATCH_ANGLE
    return best_by(row[near], other[near], -distance[near], len(event))


def _as_authors(
    generated: Generated, event: Array, p4: Array, definition: JetDefinition
) -> tuple[Array, Array, TrueTaus, Array]:
    """The authors' matching through generator jets: each jet's generator jet, class and tau."""
    code = np.abs(generated.pdg)
    is_visible = (generated.status == 1) & ~np.isin(code, _NEUTRINOS) & (generated.p4[:, 3] > 0)
    rows = np.flatnonzero(is_visible)
    owner = cluster(generated.p4[rows], generated.event[rows], definition.radius, definition.power)
    count = int(owner.max(initial=-1)) + 1
    gen_event = np.zeros(count, np.int64)
    gen_event[owner] = generated.event[rows]
    muon_free = np.bincount(owner, code[rows] == 13, count) == 0
    gen_event, gen_p4 = gen_event[muon_free], sum_by(owner, generated.p4[rows], count)[muon_free]

    taus = true_taus(generated, as_authors=True)
    gen_jet_of_tau = _nearest_in_eta_phi(taus.event, taus.p4, gen_event, gen_p4)
    tau_of_gen_jet = np.full(len(gen_event) + 1, -1)
    tau_of_gen_jet[gen_jet_of_tau] = np.arange(len(taus))
    tau_of_gen_jet[-1] = -1
    gen_jet = _nearest_in_eta_phi(event, p4, gen_event, gen_p4)
    # In their files, only the first of the jets that share a generator jet gets its tau.
    is_first = mask_of(np.unique(gen_jet, return_index=True)[1], len(gen_jet))
    tau = np.where(is_first, tau_of_gen_jet[gen_jet], -1)

    # They sort files into signal and background; here an event is signal if it has a prompt tau.
    from_decay = np.zeros(len(code), bool)
    from_decay[
        generated.daughter[(code[generated.parent] == 15) | (code[generated.parent] > 100)]
    ] = True
    in_signal = np.isin(event, generated.event[(code == 15) & ~from_decay])
    is_hadronic = lookup(taus.decay_mode, tau, NO_MODE) != NO_MODE
    paper_class = np.where(in_signal, np.where(is_hadronic, 1, -1), np.where(gen_jet >= 0, 0, -1))
    return lookup(gen_p4, gen_jet, 0), paper_class.astype(np.int8), taus, tau
