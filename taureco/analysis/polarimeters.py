"""How a hadronic decay shows the tau's spin.

With two-component spinors, a τ⁻ of spin state χ decays through the hadronic current J, to a
left-handed neutrino of momentum N, at the rate

    χ† A† (N⁰ - N·σ) A χ = χ† (H⁰ + H·σ) χ,    where A = J⁰ + J·σ.

That defines the four-vector H. In the tau's rest frame the rate is H⁰ (1 + h·spin), with the unit
vector h = H / H⁰. For a τ⁺, CP gives the same with J* for J, and with the spin reversed.
"""

from typing import NamedTuple

import numpy as np

from taureco.analysis import lorentz
from taureco.analysis.rows import Legs
from taureco.core.decay_modes import DecayMode
from taureco.core.events import PION_MASS
from taureco.core.ragged import Array
from taureco.reco import geometry

# In the order of a row: x, y, z, and the unit matrix for the energy.
_PAULI = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]], [[1, 0], [0, 1]]])
_NEUTRINO = _PAULI * np.array([-1, -1, -1, 1])[:, None, None]
# H[h] is the sum of J*[a] J[b] N[n] times this, as [(a, b), (h, n)].
_TRACES = np.einsum("hij,ajk,nkl,bli->abhn", _PAULI, _PAULI, _NEUTRINO, _PAULI).reshape(16, 16) / 2


class _Resonance(NamedTuple):
    """A state of two pions within the a1, with the size and phase of its coupling."""

    mass: float
    width: float
    spin: int
    size: float
    phase: float

    def amplitude(self, square: Array) -> Array:
        """A Breit-Wigner whose width runs with the pions' momentum."""
        threshold = 4 * PION_MASS**2
        momentum = np.sqrt(np.maximum(square - threshold, 0) / (self.mass**2 - threshold))
        width = self.width * self.mass / np.sqrt(square) * momentum ** (2 * self.spin + 1)
        shape = self.mass**2 / (self.mass**2 - square - 1j * self.mass * width)
        return self.size * np.exp(1j * self.phase) * shape


# CLEO's fit (Phys. Rev. D 61, 012002), with the values that Pythia 8 uses.
_RHO, _RHO_1450 = (0.7743, 0.1491, 1), (1.370, 0.386, 1)
_S_WAVE = _Resonance(*_RHO, 1, 0), _Resonance(*_RHO_1450, 0.12, 3.110)
_D_WAVE = _Resonance(*_RHO, 0.37, -0.471), _Resonance(*_RHO_1450, 0.87, 1.665)
_SCALARS = _Resonance(0.860, 0.880, 0, 2.1, 0.723), _Resonance(1.186, 0.350, 0, 0.77, -1.696)
_F2 = _Resonance(1.275, 0.185, 2, 0.71, 1.759)


class Polarimeters:
    """Of legs that have one. H is linear in N, so the rest is computed once."""

    def __init__(self, legs: Legs) -> None:
        current = _current(legs)
        current = np.where(legs.charge[:, None] < 0, current, current.conj())
        products = current.conj()[:, :, None] * current[:, None, :]
        self._by_neutrino = (products.reshape(-1, 16) @ _TRACES).real.reshape(-1, 4, 4)
        self._visible = legs.visible

    def of(self, tau: Array) -> Array:
        """H, if the taus have this momentum. A massless neutrino keeps h a unit vector."""
        return np.einsum(
            "nij,nj->ni", self._by_neutrino, geometry.with_mass(tau - self._visible, 0)
        )


def _current(legs: Legs) -> Array:
    """Up to a factor: the pion's momentum; or, across the visible momentum, the difference of the
    rho's two pions, or the a1's sum over its two neutral pairs."""
    visible, current = legs.visible, legs.charged.astype(complex)
    rho, a1 = legs.mode == DecayMode.H_PI0, legs.mode == DecayMode.THREE_H
    current[rho] -= legs.neutral[rho]
    one, other, opposite = legs.pions[a1].transpose(1, 0, 2)
    current[a1] = _a1_term(one, other, opposite) + _a1_term(other, one, opposite)
    current[rho | a1] = lorentz.transverse_to(current[rho | a1], visible[rho | a1])
    return current


def _a1_term(lone: Array, like: Array, opposite: Array) -> Array:
    """The part of the current in which `like` and `opposite` are a resonance."""
    pair, difference = like + opposite, like - opposite
    square, tilt = lorentz.product(pair, pair), lorentz.product(lone, difference)
    s_wave, d_wave, scalar = (
        sum(resonance.amplitude(square) for resonance in group)
        for group in (_S_WAVE, _D_WAVE, _SCALARS)
    )
    f2 = _F2.amplitude(square)
    # What makes the f2's tensor traceless.
    trace = (4 * PION_MASS**2 - square) * lorentz.product(pair, pair + lone) / (3 * square)
    along_lone = 2 * scalar - 2 * tilt * d_wave + trace * f2
    return difference * (s_wave - tilt * f2)[:, None] + lone * along_lone[:, None]
