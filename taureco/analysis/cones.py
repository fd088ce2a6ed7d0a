"""Where a hadronic tau of known energy can have flown: on a cone about its visible momentum."""

import numpy as np

from taureco.analysis import lorentz
from taureco.analysis.flight import Flights, robust
from taureco.analysis.rows import Legs, PairRows
from taureco.core.decay_modes import DecayMode
from taureco.core.events import ENERGY, TAU_MASS
from taureco.core.ragged import Array
from taureco.reco import geometry

AZIMUTHS = np.linspace(0, 2 * np.pi, 48, endpoint=False)
# How well the other side's missing mass squared is known, in GeV²: with tracks alone, where
# radiation dominates; and what each tau with photons adds.
_RESOLUTION, _RESOLUTION_WITH_PHOTONS = 0.15, 0.3


class Cones:
    """Of the `chosen` legs. In the pair's rest frame the tau has half the pair's mass as its
    energy E, and a massless neutrino puts it at this angle to the visible momentum v:

        cos θ = (2 E E_v - m_τ² - m_v²) / (2 |p| |v|).

    Where no angle fits, the tau flies along v; with `free_energy` it then takes the nearest energy
    that leaves the neutrino massless.
    """

    def __init__(self, rows: PairRows, chosen: Array, free_energy: bool = False) -> None:
        self.legs, partner = rows.legs.take(chosen), rows.legs.take(chosen ^ 1)
        self.total = rows.total[chosen // 2]
        visible = lorentz.to_rest_frame(self.legs.visible, self.total)
        size, mass = geometry.momentum(visible), geometry.mass(self.legs.visible)
        energy = geometry.mass(self.total) / 2
        if free_energy:  # in the tau's frame, v has the rapidity log(m_τ / m_v)
            reach = np.log(TAU_MASS / mass) * np.array([[-1], [1]])
            rapidities = np.maximum(np.arcsinh(size / mass) + reach, 0)
            energy = np.clip(energy, *TAU_MASS * np.cosh(rapidities))
        momentum = np.sqrt(energy**2 - TAU_MASS**2)
        cosine = (2 * energy * visible[:, ENERGY] - TAU_MASS**2 - mass**2) / (2 * momentum * size)
        along = momentum * np.clip(cosine, -1, 1)
        radius = np.sqrt(momentum**2 - along**2)[:, None]

        *sideways, axis = geometry.local_axes(visible).transpose(1, 0, 2)
        centre = np.column_stack([axis * along[:, None], energy])
        parts = centre, *(lorentz.spacelike(unit * radius) for unit in sideways)
        self._centre, self._u, self._v = (lorentz.from_rest_frame(p, self.total) for p in parts)

        self._rest = self.total - partner.visible
        self._highest_square = np.where(partner.is_lepton, TAU_MASS**2, 0)  # two neutrinos
        with_photons = sum(_has_photons(legs).astype(int) for legs in (self.legs, partner))
        self._variance = _RESOLUTION**2 + with_photons * _RESOLUTION_WITH_PHOTONS**2
        self._flights = Flights(self.legs, partner)

    def tau(self, azimuth: Array | float) -> Array:
        """Its momentum in the laboratory."""
        turn = np.reshape(azimuth, (-1, 1))
        return self._centre + self._u * np.cos(turn) + self._v * np.sin(turn)

    def pair(self, azimuth: Array | float) -> tuple[Array, Array]:
        """The momenta of the τ⁻ and the τ⁺."""
        tau = self.tau(azimuth)
        minus = np.where(self.legs.charge[:, None] < 0, tau, self.total - tau)
        return minus, self.total - minus

    def crossings(self) -> Array:
        """The two azimuths that leave the other side's neutrino massless too, or come nearest."""
        # That mass squared is rest² + m_τ² - 2 rest · tau.
        a, b, c = (lorentz.product(self._rest, p) for p in (self._u, self._v, self._centre))
        needed = (lorentz.product(self._rest, self._rest) + TAU_MASS**2) / 2 - c
        opening = np.arccos(np.clip(needed / np.maximum(np.hypot(a, b), geometry.TINY), -1, 1))
        return np.arctan2(b, a) + np.array([opening, -opening])

    def cost(self, azimuth: Array | float) -> Array:
        """-2 log(likelihood), by the other side's missing mass and by both sides' tracks."""
        tau = self.tau(azimuth)
        square = lorentz.product(self._rest - tau, self._rest - tau)
        miss = square - np.clip(square, 0, self._highest_square)
        return robust(miss**2 / self._variance) + self._flights.cost(tau, self.total - tau)


def probabilities(costs: Array) -> Array:
    """From -2 log(likelihood), as [directions, taus]."""
    likelihoods = np.exp((costs.min(axis=0) - costs) / 2)
    return likelihoods / likelihoods.sum(axis=0)


def _has_photons(legs: Legs) -> Array:
    return ~legs.is_lepton & (legs.mode != DecayMode.H) & (legs.mode != DecayMode.THREE_H)
