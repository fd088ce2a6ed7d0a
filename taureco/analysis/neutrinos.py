"""Both full tau momenta, from the known momentum of the pair."""

import awkward as ak
import numpy as np

from taureco.analysis.cones import AZIMUTHS, Cones
from taureco.analysis.rows import Momenta, PairRows
from taureco.core.ragged import best_by, lookup


@np.errstate(divide="ignore", invalid="ignore")
def tau_momenta(pairs: ak.Array, total: Momenta) -> ak.Array:
    """The full momenta of both taus. Less the visible ones, they are the neutrinos'.

    In the pair's rest frame the taus are back to back, each with half its mass as energy E. A
    massless neutrino puts a hadronic tau on a cone about its visible momentum v:

        cos θ = (2 E E_v - m_τ² - m_v²) / (2 |p| |v|).

    Two such cones cross in two directions, and a lepton leaves a whole arc open. The result is the
    point of a cone that best fits the other side's missing mass and both sides' impact vectors or
    decay vertices, under exponential decay times. So cones that just miss each other, through
    resolution or radiation, still give a result. These formulas follow from the conservation of
    momentum alone.

    Args:
        pairs: From [`best_pair`][taureco.analysis.best_pair].
        total: The momentum of the two taus together: the
            [`collision`][taureco.analysis.collision] at the Z pole, and that less the Z in ZH.

    Returns:
        The shape of `pairs`: momenta with the tau's mass that add up to `total`. None if `total`
            is too light for two taus.

    Examples:
        >>> import awkward as ak, taureco
        >>> from taureco import analysis
        >>> events = taureco.Reconstructor().reconstruct_all("examples/events.edm4hep.root")
        >>> pairs = analysis.best_pair(events.taus, events.leptons)
        >>> taus = analysis.tau_momenta(pairs, analysis.collision(91.2))
        >>> neutrinos = taus - pairs
        >>> round(float(ak.mean((taus[:, 0] + taus[:, 1]).mass)), 1)
        91.2
    """
    rows = PairRows(pairs, total)
    hadronic = np.flatnonzero(~rows.legs.is_lepton)
    cones, each = Cones(rows, hadronic), np.arange(len(hadronic))
    azimuths = np.vstack([cones.crossings(), np.outer(AZIMUTHS, np.ones(len(hadronic)))])
    costs = np.array([cones.cost(azimuth) for azimuth in azimuths])
    best = costs.argmin(axis=0)
    both = np.hstack(cones.pair(azimuths[best, each]))
    better_cone = best_by(hadronic // 2, each, -costs[best, each], len(rows.total))
    return rows.momenta(lookup(both, better_cone, np.nan).reshape(-1, 4))
