"""DeepTau's inputs (arXiv:2307.07747, tables 2 and 3) around the tau that HPS found."""

import numpy as np

from taureco.core.events import Kind
from taureco.core.ragged import Array, order_by, sum_by
from taureco.model.definitions import Grid, GridInput
from taureco.model.features.token_lists import NetworkInput
from taureco.reco import geometry
from taureco.reco.hps import ISOLATION_CONES, HpsTaus, isolation, offset, signal_cone
from taureco.reco.jets import Jets
from taureco.reco.tokens import Role

PER_CELL, PARTICLE_VALUES, TAU_VALUES = 2, 14, 30


def grid_input(jets: Jets, taus: HpsTaus, definition: GridInput) -> NetworkInput:
    """One row for each jet in which HPS found a tau."""
    tokens, owner = jets.tokens, jets.owner
    pt, (d_theta, d_phi) = geometry.pt(tokens.p4), offset(tokens.p4, taus.p4[owner])
    kinds = tokens.kind[:, None] == np.arange(len(Kind))
    impact = np.arcsinh(
        np.nan_to_num([tokens.dxy, tokens.dz, tokens.dxy_error, tokens.dz_error]).T / 0.01
    )
    relative_pt = pt / geometry.pt(taus.p4)[owner]
    values = np.column_stack(
        [
            np.arcsinh(10 * relative_pt),
            d_theta,
            d_phi,
            geometry.mass(tokens.p4),
            tokens.charge,
            impact,
            kinds,
        ]
    )
    row_of_jet, count = taus.found.cumsum() - 1, int(taus.found.sum())
    free = np.flatnonzero(taus.found[owner] & (tokens.role != Role.UNUSED_TRACK))
    grids, populations = {}, []
    for name, grid in (("inner", definition.inner), ("outer", definition.outer)):
        cell = _cell(d_theta[free], d_phi[free], grid)
        rows, free = free[cell >= 0], free[cell < 0]
        place = row_of_jet[owner[rows]] * grid.cells**2 + cell[cell >= 0]
        order = order_by(place, -pt[rows])
        rows, place = rows[order], place[order]
        rank = np.arange(len(place)) - place.searchsorted(place)
        fits = rank < PER_CELL
        cells = np.zeros((count * grid.cells**2, PER_CELL, PARTICLE_VALUES), np.float32)
        cells[place[fits], rank[fits]] = values[rows[fits]]
        grids[name] = cells.reshape(count, grid.cells, grid.cells, PER_CELL * PARTICLE_VALUES)
        populations.append(sum_by(owner[rows], kinds[rows], len(jets)))

    summary = np.column_stack([_tau_values(jets, taus, d_theta, d_phi), *populations])
    grids["jet"] = np.arcsinh(summary[taus.found]).astype(np.float32)
    return NetworkInput(np.arange(count + 1), per_jet=grids)


def _cell(d_theta: Array, d_phi: Array, grid: Grid) -> Array:
    index = np.floor(np.array([d_theta, d_phi]) / grid.cell_size + grid.cells / 2).astype(int)
    inside = ((index >= 0) & (index < grid.cells)).all(axis=0)
    return np.where(inside, index[0] * grid.cells + index[1], -1)


def _tau_values(jets: Jets, taus: HpsTaus, d_theta: Array, d_phi: Array) -> Array:
    pt, tau_pt = geometry.pt(jets.tokens.p4), geometry.pt(taus.p4)
    distance, strip_pt = np.hypot(d_theta, d_phi), pt * taus.in_strip
    outside_pt = strip_pt * (distance > signal_cone(taus.p4)[jets.owner])

    def total(values: Array) -> Array:
        return sum_by(jets.owner, values, len(jets))

    def mean(values: Array, weights: Array) -> Array:
        return total(values * weights) / np.maximum(total(weights), geometry.TINY)

    leading_pt = np.zeros(len(jets))
    np.maximum.at(leading_pt, jets.owner, pt * taus.is_hadron)
    return np.column_stack(
        [
            tau_pt,
            geometry.theta(taus.p4),
            geometry.phi(taus.p4),
            geometry.mass(taus.p4),
            taus.charge,
            *(isolation(jets, taus, cone) for cone in ISOLATION_CONES),
            total(taus.is_hadron),
            total(taus.in_strip),
            leading_pt,
            total(strip_pt) / tau_pt,
            total(outside_pt),
            *(mean(np.abs(values), strip_pt) for values in (d_theta, d_phi, distance)),
            mean(distance, outside_pt),
        ]
    )
