"""Between the users' awkward arrays and the numpy rows that the formulas work on."""

from dataclasses import dataclass
from typing import TypeAlias

import awkward as ak
import numpy as np
import vector

from taureco.core.decay_modes import NO_MODE, DecayMode
from taureco.core.ragged import Array, Table, lookup, offsets_of
from taureco.core.vectors import behavior
from taureco.errors import InputError
from taureco.reco import geometry

# One momentum for all events, or an array with one for each.
Momenta: TypeAlias = vector.MomentumObject4D | ak.Array


def numbers(values: ak.Array | float) -> Array:
    """Flat and in double precision, with NaN for None."""
    if isinstance(values, ak.Array):
        return np.ma.filled(ak.to_numpy(values).astype(np.float64), np.nan)
    return np.array([values], np.float64)


def points(vectors: Momenta) -> Array:
    return np.column_stack([numbers(vectors.x), numbers(vectors.y), numbers(vectors.z)])


def four_vectors(momenta: Momenta) -> Array:
    """The energy is computed anew: in single precision it would lose a pion's mass."""
    mass = numbers(momenta.mass)
    return geometry.with_mass(points(momenta), np.where(mass < 0, np.nan, mass))


def as_momenta(px: ak.Array, py: ak.Array, pz: ak.Array, mass: ak.Array) -> ak.Array:
    fields = {"px": px, "py": py, "pz": pz, "mass": mass}
    return ak.zip(fields, with_name="Momentum4D", behavior=behavior)


@dataclass
class Legs(Table):
    """The visible sides of tau decays."""

    p4: Array
    charge: Array
    mode: Array
    charged: Array
    neutral: Array
    leading: Array
    pions: Array  # [legs, 3, 4] for a sound three-prong decay: the one of opposite charge is last
    has_polarimeter: Array  # it is a pi, a rho or a three-prong a1, and its parts were found
    impact: Array
    impact_error: Array
    vertex_error: Array
    flight: Array  # from the primary to the decay vertex
    flight_error: Array  # along it; zero without a decay vertex

    @property
    def is_lepton(self) -> Array:
        return self.mode == NO_MODE

    @property
    def visible(self) -> Array:
        """The sum of the parts where they are known, since the spin is read from their angles."""
        return np.where(self.has_polarimeter[:, None], self.charged + self.neutral, self.p4)


class PairRows:
    """The events that have a pair and, if one is asked for, a total momentum."""

    def __init__(self, pairs: ak.Array, total: Momenta | None = None) -> None:
        if pairs.ndim != 2 or "pdg" not in pairs.fields or "decay_mode" not in pairs.fields:
            raise InputError("these are not tau pairs; give the result of best_pair")
        self.present = numbers(ak.num(pairs, axis=1)) == 2
        if total is not None:
            totals = four_vectors(total)
            if isinstance(total, ak.Array) and (total.ndim != 1 or len(total) != len(pairs)):
                raise InputError("give one total momentum for each event, selected as the pairs")
            totals = np.broadcast_to(totals, (len(pairs), 4))
            self.present &= np.isfinite(totals).all(axis=1)
            self.total = totals[self.present]
        self.legs = _legs(ak.flatten(pairs[self.present]))
        self.minus, self.plus = (self.legs.take(slice(side, None, 2)) for side in (0, 1))

    def per_event(self, values: Array) -> ak.Array:
        """One value for each pair; NaN becomes None."""
        return self._spread(_with_none(values))

    def per_leg(self, values: Array) -> ak.Array:
        return self._spread(ak.unflatten(_with_none(values), self._twos))

    def momenta(self, p4: Array) -> ak.Array:
        """One for each leg. An event with a NaN becomes None."""
        momenta = as_momenta(*map(ak.Array, (*p4.T[:3].copy(), geometry.mass(p4))))
        is_known = np.isfinite(p4).reshape(-1, 8).all(axis=1)
        return self._spread(ak.mask(ak.unflatten(momenta, self._twos), is_known))

    def records(self, **fields: Array) -> ak.Array:
        """One for each pair. An event with a NaN becomes None."""
        is_known = np.isfinite(list(fields.values())).all(axis=0)
        return self._spread(ak.mask(ak.zip(fields), is_known))

    @property
    def _twos(self) -> Array:
        return np.full(len(self.minus), 2)

    def _spread(self, values: ak.Array) -> ak.Array:
        index = ak.index.Index64(np.where(self.present, self.present.cumsum() - 1, -1))
        layout = ak.contents.IndexedOptionArray.simplified(index, values.layout)
        return ak.Array(layout, behavior=behavior)


def _with_none(values: Array) -> ak.Array:
    return ak.mask(values, np.isfinite(values))


def _legs(legs: ak.Array) -> Legs:
    charge, mode = numbers(legs["charge"]), numbers(legs["decay_mode"])
    charged, neutral = four_vectors(legs["charged"]), four_vectors(legs["neutral"])
    counts, prongs = ak.to_numpy(ak.num(legs["prongs"])), ak.flatten(legs["prongs"])
    rows = np.where((counts == 3)[:, None], offsets_of(counts)[:-1, None] + np.arange(3), -1)
    is_opposite = lookup(numbers(prongs["charge"]), rows, 0) == -charge[:, None]
    rows = np.take_along_axis(rows, is_opposite.argsort(axis=1, kind="stable"), axis=1)
    has_polarimeter = np.select(
        [mode == DecayMode.H, mode == DecayMode.H_PI0, mode == DecayMode.THREE_H],
        [counts == 1, (counts == 1) & neutral.any(axis=1), is_opposite.sum(axis=1) == 1],
        False,
    )
    return Legs(
        p4=four_vectors(legs),
        charge=charge,
        mode=mode,
        charged=charged,
        neutral=neutral,
        leading=four_vectors(legs["leading"]),
        pions=lookup(four_vectors(prongs), rows, 0),
        has_polarimeter=has_polarimeter,
        impact=points(legs["impact"]),
        impact_error=numbers(legs["impact_error"]),
        vertex_error=points(legs["vertex_error"]),
        flight=points(legs["decay_vertex"]) - points(legs["vertex"]),
        flight_error=numbers(legs["flight_length_error"]),
    )
