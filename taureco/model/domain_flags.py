"""Marks on candidates that a model was not trained for."""

from enum import IntFlag

import numpy as np

from taureco.core.array_code import ArrayCode
from taureco.core.events import GEV_PER_TESLA_MM
from taureco.core.ragged import Array, lookup
from taureco.model.definitions import Domain
from taureco.reco import geometry
from taureco.reco.jet_frame import JetFrame
from taureco.reco.jets import Jets
from taureco.reco.tokens import Role

# Softer jets are often a stray decay product, which says nothing about the input as a whole.
TELLING_ENERGY = 5.0
_ENERGY_MARGIN = 1.2


class Flag(ArrayCode, IntFlag):
    NO_TRACK = 1
    HIGH_ENERGY = 2
    DISPLACED = 4
    IMPLAUSIBLE_TRACK = 8
    NO_PARTICLE_TYPE = 16


MEANINGS = {
    Flag.NO_TRACK: "charged particles without a usable track",
    Flag.HIGH_ENERGY: "energy above the training range (are the units GeV?)",
    Flag.DISPLACED: "every track far from the vertex",
    Flag.IMPLAUSIBLE_TRACK: "implausible track curvature or errors (are the units GeV and mm?)",
    Flag.NO_PARTICLE_TYPE: "no PDG code and no mass, so leptons may pass for pions",
}


def smallest_impact(jets: Jets) -> Array:
    """Per jet, the least |dxy| and the least error of its charged constituents, or NaN."""
    rows = np.flatnonzero(jets.is_constituent & (jets.tokens.charge != 0))
    least = np.full((2, len(jets)), np.nan)
    for values, target in zip((jets.tokens.dxy, jets.tokens.dxy_error), least):
        np.fmin.at(target, jets.owner[rows], np.abs(values[rows]))
    return least


def domain_flags(jets: Jets, frame: JetFrame, domain: Domain) -> Array:
    tokens, energy = jets.tokens, jets.energy
    impact, error = smallest_impact(jets)
    is_charged = lookup(tokens.role, frame.leading, Role.NEARBY) == Role.CONSTITUENT
    bending = np.abs(tokens.curvature) * geometry.pt(tokens.p4) / GEV_PER_TESLA_MM
    field = lookup(bending, frame.leading, 0)
    weakest, strongest = domain.field
    odd_field = (field > 0) & ((field < weakest) | (field > strongest))
    is_telling = energy > TELLING_ENERGY
    return (
        Flag.NO_TRACK.value * (is_charged & np.isnan(impact))
        + Flag.HIGH_ENERGY.value * (energy > _ENERGY_MARGIN * domain.highest_energy)
        + Flag.DISPLACED.value * (is_telling & (impact > domain.largest_impact))
        + Flag.IMPLAUSIBLE_TRACK.value
        * (is_charged & odd_field | is_telling & (error > domain.largest_impact_error))
        + Flag.NO_PARTICLE_TYPE.value * ~lookup(tokens.is_identified, frame.leading, True)
    )
