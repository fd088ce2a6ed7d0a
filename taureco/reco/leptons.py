"""Electrons and muons that stand alone, as those of leptonic tau decays do."""

from dataclasses import dataclass

import numpy as np

from taureco.core.events import ELECTRON_MASS, ENERGY, MUON_MASS, Kind, Tracks, Vertices
from taureco.core.ragged import Array, order_by, sum_by
from taureco.reco import geometry
from taureco.reco.jets import Jets
from taureco.reco.parameters import Columns, impact_and_vertex, momentum
from taureco.reco.predictions import Predictions
from taureco.reco.truth import ELECTRON, MUON

_LOWEST_PROBABILITY, _HIGHEST_TAU_PROBABILITY = 0.5, 0.06
_DRESSING_COSINE = np.cos(0.1)


@dataclass
class Leptons:
    """Sorted by event, then by falling energy."""

    event: Array
    pdg: Array
    p4: Array  # with the radiated photons
    probability: Array
    track: Array  # row in the events' tracks, or -1
    parameters: Columns
    owner: Array  # for each of `particles`, its lepton
    particles: Array  # rows in the events' particles

    @property
    def charge(self) -> Array:
        return -np.sign(self.pdg)


def make_leptons(
    jets: Jets,
    predictions: Predictions,
    leading: Array,
    is_free: Array,
    tracks: Tracks,
    primary: Vertices,
) -> Leptons:
    """Of the jets that are no tau (`is_free`). `leading` is each jet's hardest charged token."""
    electron, muon = predictions.electron_probability, predictions.muon_probability
    is_lepton = electron + muon > _LOWEST_PROBABILITY
    is_lepton &= predictions.tau_probability < _HIGHEST_TAU_PROBABILITY
    rows = np.flatnonzero(is_free & is_lepton & (leading >= 0))
    is_electron, lepton = electron[rows] > muon[rows], jets.tokens.take(leading[rows])
    bare = geometry.with_mass(lepton.p4, np.where(is_electron, ELECTRON_MASS, MUON_MASS))

    jets = jets.take(rows)
    tokens, owner = jets.tokens, jets.owner
    cosine = geometry.dot(geometry.direction(tokens.p4), geometry.direction(bare)[owner])
    is_radiated = jets.is_constituent & (tokens.kind == Kind.PHOTON.value)
    is_radiated &= cosine > _DRESSING_COSINE
    photons = sum_by(owner[is_radiated], tokens.p4[is_radiated], len(rows))
    # If the particle flow dropped an electron's track, its shower is among those photons.
    is_doubled = is_electron & (lepton.particle < 0) & (photons[:, ENERGY] > bare[:, ENERGY] / 2)
    p4 = photons + bare * ~is_doubled[:, None]
    is_part = is_radiated | (tokens.particle >= 0) & (tokens.particle == lepton.particle[owner])

    order = order_by(jets.event, -p4[:, ENERGY])
    rows, event, track = rows[order], jets.event[order], lepton.track[order]
    place = order.argsort()[owner[is_part]]
    parts = place.argsort(kind="stable")
    return Leptons(
        event=event,
        pdg=(np.where(is_electron, ELECTRON, MUON) * -lepton.charge)[order],
        p4=p4[order],
        probability=np.maximum(electron[rows], muon[rows]),
        track=track,
        parameters={
            "prob_electron": electron[rows],
            "prob_muon": muon[rows],
            "prob_tau": predictions.tau_probability[rows],
            **momentum("bare", bare[order]),
            **impact_and_vertex(tracks, track, primary.take(event)),
        },
        owner=place[parts],
        particles=tokens.particle[is_part][parts],
    )
