"""The optimal observable of a tau's polarisation."""

import awkward as ak
import numpy as np

from taureco.analysis import lorentz
from taureco.analysis.cones import AZIMUTHS, Cones, probabilities
from taureco.analysis.polarimeters import Polarimeters
from taureco.analysis.rows import Momenta, PairRows
from taureco.core.events import TAU_MASS
from taureco.core.ragged import Array
from taureco.reco import geometry


@np.errstate(divide="ignore", invalid="ignore")
def polarisation_observables(
    pairs: ak.Array, total: Momenta, use_direction: bool = True
) -> ak.Array:
    """For each side the number ω in [-1, 1] with which its decay's rate is 1 + P ω.

    P is the mean helicity of the τ⁻ in the pair's rest frame; the τ⁺ has the opposite one, and the
    same ω. So ω holds all that the decay says about P.

    For π, ρ and three-prong a1 decays, ω = h·n: the polarimeter vector along the tau's flight. h
    follows from the V-A amplitude and the hadronic current, which for the a1 is CLEO's fit (Phys.
    Rev. D 61, 012002). It depends on where the tau lies on its cone (see
    [`tau_momenta`][taureco.analysis.tau_momenta]), so ω is averaged over the cone, with the decay
    rate and each point's likelihood as weights.

    With x as the visible share of the tau's energy, a pion has ω ≈ 2x - 1, and a lepton, by
    Michel's spectrum, ω = (1 + x - 8x²) / (5 + 5x - 4x²).

    Args:
        pairs: From [`best_pair`][taureco.analysis.best_pair].
        total: The momentum of the two taus together.
        use_direction: Without it all points of the cone are equally likely, and a side's ω depends
            neither on the other side nor on impact parameters. That costs sensitivity.

    Returns:
        The shape of `pairs`; None for other modes, and for parts that are heavier than a tau.

    Examples:
        >>> import awkward as ak, taureco
        >>> from taureco import analysis
        >>> events = taureco.Reconstructor().reconstruct_all("examples/events.edm4hep.root")
        >>> pairs = analysis.best_pair(events.taus, events.leptons)
        >>> omega = analysis.polarisation_observables(pairs, analysis.collision(91.2))
        >>> of_rhos = omega[pairs.decay_mode == 1]
        >>> bool(ak.all(abs(of_rhos) <= 1))
        True
    """
    rows = PairRows(pairs, total)
    legs, totals = rows.legs, rows.total.repeat(2, axis=0)
    x = np.minimum(2 * lorentz.product(legs.p4, totals) / lorentz.product(totals, totals), 1)
    omega = np.where(legs.is_lepton, (1 + x - 8 * x**2) / (5 + 5 * x - 4 * x**2), np.nan)
    chosen = np.flatnonzero(legs.has_polarimeter & (geometry.mass(legs.visible) < TAU_MASS))
    omega[chosen] = _averaged(Cones(rows, chosen, free_energy=True), use_direction)
    return rows.per_leg(np.clip(omega, -1, 1))  # against rounding


def _averaged(cones: Cones, use_direction: bool) -> Array:
    """The rate is (p - m s)·H, with s the spin's four-vector: along the flight in the pair's frame,
    s = (γ p/m - total/M) / √(γ² - 1)."""
    weights = np.ones(len(AZIMUTHS))
    if use_direction:
        weights = probabilities(np.array([cones.cost(azimuth) for azimuth in AZIMUTHS]))
    polarimeters, mean = Polarimeters(cones.legs), np.zeros((2, len(cones.legs)))
    at_rest = cones.total / geometry.mass(cones.total)[:, None]
    for azimuth, weight in zip(AZIMUTHS, weights):
        tau = cones.tau(azimuth)
        polarimeter = polarimeters.of(tau)
        mean += weight * np.array([lorentz.product(p, polarimeter) for p in (tau, at_rest)])
    rate, energy = mean
    gamma = lorentz.product(cones.tau(0), at_rest) / TAU_MASS
    return (TAU_MASS * energy / rate - gamma) / np.sqrt(gamma**2 - 1)
