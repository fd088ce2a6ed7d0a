"""What generator truth says about jets and their tokens, for training and evaluation."""

from dataclasses import dataclass
from typing import Final

import numpy as np

from taureco.core.decay_modes import NO_MODE
from taureco.core.events import ENERGY, Events, Generated, Kind
from taureco.core.ragged import (
    Array,
    Table,
    best_by,
    lookup,
    mask_of,
    members,
    pack_pairs,
    sum_by,
    unpack_pairs,
)
from taureco.reco import geometry
from taureco.reco.authors_matching import match_as_authors
from taureco.reco.baselines import count_kind
from taureco.reco.jet_definition import JetDefinition
from taureco.reco.jets import Jets
from taureco.reco.tokens import Origin, Role
from taureco.reco.truth import ELECTRON, MUON, TrueTaus, decays, descent, match, mutual, true_taus

# A jet is a tau's if it holds this share of the tau, or if the tau is this share of it.
_SHARE_OF_TAU, _SHARE_OF_JET = 0.4, 0.3
# A prong's track is the nearest in these units of angle and of log(momentum).
_PRONG_ANGLE, _PRONG_MOMENTUM, _LARGEST_PRONG_ANGLE = 0.005, 0.1, 0.06
_LARGEST_MOMENTUM_COST, _UNUSED_TRACK_COST, _WRONG_CHARGE_COST = 4, 1, 2


class Identity:
    OTHER: Final = 0
    TAU: Final = 1
    ELECTRON: Final = 2
    MUON: Final = 3


@dataclass
class Labels(Table):
    """Per jet. The tau columns are filled for every jet near a tau, even a fragment of it."""

    identity: Array
    decay_mode: Array
    tau_charge: Array
    tau_p4: Array
    gen_jet_p4: Array  # zero without a match
    paper_class: Array  # in the authors' selection: 1 signal, 0 background; -1 outside it


def label_jets(events: Events, jets: Jets, definition: JetDefinition) -> tuple[Labels, TrueTaus]:
    """The labels, and the true taus that have no jet to themselves. Also fills in the tokens'
    origins, if the events have them."""
    generated = events.generated
    assert generated is not None
    identity = _lepton_identity(generated, jets)
    taus = true_taus(generated)
    hardest, nearest = match(taus.event, taus.p4, jets.event, jets.p4)
    own_tau = mutual(hardest, nearest)
    if events.origins is not None and definition.is_current:
        own_tau = _label_by_content(generated, events.origins, jets, taus, own_tau)
    identity[own_tau >= 0] = Identity.TAU
    nearest = np.where(own_tau >= 0, own_tau, nearest)
    lost = taus.take(~mask_of(own_tau, len(taus)))

    theirs = match_as_authors(generated, jets.event, jets.p4, definition)
    paper_class = np.where(count_kind(jets, Kind.ELECTRON, Kind.MUON), -1, theirs.paper_class)
    use_theirs = (paper_class == 1) & ((nearest < 0) | definition.is_authors)
    nearest[use_theirs] = len(taus) + theirs.tau[use_theirs]
    taus = TrueTaus.concatenate([taus, theirs.taus])
    labels = Labels(
        identity=identity,
        decay_mode=lookup(taus.decay_mode, nearest, NO_MODE).astype(np.int8),
        tau_charge=lookup(taus.charge, nearest, 0).astype(np.int8),
        tau_p4=lookup(taus.p4, nearest, 0),
        gen_jet_p4=theirs.gen_jet_p4,
        paper_class=paper_class.astype(np.int8),
    )
    return labels, lost


def _lepton_identity(generated: Generated, jets: Jets) -> Array:
    """A jet is a lepton if one carries more than half of its energy."""
    identity = np.full(len(jets), Identity.OTHER, np.int8)
    for label, code in ((Identity.ELECTRON, ELECTRON), (Identity.MUON, MUON)):
        rows = np.flatnonzero((np.abs(generated.pdg) == code) & (generated.status == 1))
        jet, _ = match(generated.event[rows], generated.p4[rows], jets.event, jets.p4)
        dominates = generated.p4[rows, ENERGY] > 0.5 * lookup(jets.energy, jet, np.inf)
        identity[jet[dominates]] = label
    return identity


def _label_by_content(
    generated: Generated, origins: Array, jets: Jets, taus: TrueTaus, by_angle: Array
) -> Array:
    """Each jet's own tau, or -1: beside a harder jet, the angle would pick the wrong one."""
    tokens = jets.tokens
    origin = lookup(origins, tokens.particle, -1)
    tau_of_token = lookup(descent(generated, taus.row), origin, -1)
    rows = np.flatnonzero((tau_of_token >= 0) & jets.is_constituent)
    pairs, pair = np.unique(pack_pairs(tau_of_token[rows], jets.owner[rows]), return_inverse=True)
    tau, jet = unpack_pairs(pairs)
    energy = sum_by(pair, tokens.energy[rows], len(pairs))
    is_main = best_by(tau, jet, energy, len(taus))[tau] == jet
    is_main &= (energy > _SHARE_OF_TAU * taus.p4[tau, ENERGY]) | (
        energy > _SHARE_OF_JET * jets.energy[jet]
    )
    own_tau = best_by(jet[is_main], tau[is_main], energy[is_main], len(jets))
    has_links = np.isin(jets.event, jets.event[jets.owner[origin >= 0]])
    own_tau = np.where(has_links, own_tau, by_angle)

    is_own = (tau_of_token >= 0) & (tau_of_token == own_tau[jets.owner])
    tokens.origin[origin >= 0] = np.where(is_own, Origin.OWN, Origin.FOREIGN)[origin >= 0]
    tokens.origin[_prong_tokens(generated, jets, taus, own_tau)] = Origin.PRONG
    return own_tau


def _prong_tokens(generated: Generated, jets: Jets, taus: TrueTaus, own_tau: Array) -> Array:
    """Matched by momentum, since unused tracks have no links in most files."""
    tokens, made = jets.tokens, decays(generated)
    jet_of_row = np.full(len(generated.pdg), -1)
    jet_of_row[taus.row[own_tau[own_tau >= 0]]] = np.flatnonzero(own_tau >= 0)
    wanted = (jet_of_row[made.tau] >= 0) & (generated.charge[made.product] != 0)
    prongs = made.product[wanted]
    prong, token = members(jets.offsets, jet_of_row[made.tau[wanted]])
    true, seen = generated.p4[prongs[prong]], tokens.p4[token]
    angle = geometry.momentum(geometry.direction(true) - geometry.direction(seen))
    apart = np.abs(np.log(geometry.momentum(seen) / np.maximum(geometry.momentum(true), 1e-9)))
    cost = (
        angle / _PRONG_ANGLE
        + np.minimum(apart / _PRONG_MOMENTUM, _LARGEST_MOMENTUM_COST)
        + _UNUSED_TRACK_COST * (tokens.role[token] == Role.UNUSED_TRACK)
        + _WRONG_CHARGE_COST * (tokens.charge[token] != generated.charge[prongs[prong]])
    )
    near = (angle < _LARGEST_PRONG_ANGLE) & (tokens.charge[token] != 0)
    near &= tokens.role[token] != Role.NEARBY
    best = best_by(prong[near], token[near], -cost[near], len(prongs))
    return best[best >= 0]
