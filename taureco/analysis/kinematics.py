"""Masses and lengths that take a line of algebra each."""

import math

import awkward as ak
import numpy as np
import vector

from taureco.analysis.rows import Momenta, PairRows
from taureco.core.events import HALF_CROSSING_ANGLE, TAU_MASS, X, Y
from taureco.core.ragged import Array
from taureco.reco import geometry


def collision(
    energy: float, half_crossing_angle: float = HALF_CROSSING_ANGLE
) -> vector.MomentumObject4D:
    """The beams' total momentum in the laboratory: mass √s, and px = √s tan(half crossing angle).

    Args:
        energy: √s in GeV.
        half_crossing_angle: In rad. `taureco simulate` and CLD's full simulation have FCC-ee's
            15 mrad. Give 0 for a sample without that boost.

    Examples:
        >>> from taureco import analysis
        >>> round(analysis.collision(91.2).px, 3)
        1.368
    """
    return vector.obj(px=energy * math.tan(half_crossing_angle), py=0.0, pz=0.0, mass=energy)


def recoil_mass(seen: ak.Array, total: Momenta) -> ak.Array:
    """The mass of all that is not `seen`: m² = (total - seen)². It is negative if m² is.

    Args:
        seen: One momentum for each event, such as the Z's.
        total: The [`collision`][taureco.analysis.collision].

    Examples:
        >>> import vector
        >>> from taureco import analysis
        >>> z = vector.Array([{"px": 0.0, "py": 51.59, "pz": 0.0, "mass": 91.19}])
        >>> round(float(analysis.recoil_mass(z, analysis.collision(240))[0]))
        125
    """
    energy, x, y, z = (getattr(seen, name) - getattr(total, name) for name in "txyz")
    square = energy**2 - x**2 - y**2 - z**2
    return np.sign(square) * np.sqrt(abs(square))


@np.errstate(divide="ignore", invalid="ignore")
def collinear_mass(pairs: ak.Array, total: Momenta) -> ak.Array:
    """The pair's mass if each tau flew along its visible momentum v: m = m(v₁ + v₂) / √(x₁ x₂).

    The shares x solve v₁/x₁ + v₂/x₂ = total in the plane across the beam, where radiation along
    the beam does not matter. Taus that are back to back in that plane, as at the Z pole, have no
    useful solution.

    Args:
        pairs: From [`best_pair`][taureco.analysis.best_pair].
        total: The momentum of the two taus together: the collision's, less all else.

    Returns:
        One mass for each event; None if a share is not positive.

    Examples:
        >>> import taureco
        >>> from taureco import analysis
        >>> events = taureco.Reconstructor().reconstruct_all("examples/zh.edm4hep.root")
        >>> z, leptons = analysis.z_to_leptons(events.leptons)
        >>> pairs = analysis.best_pair(events.taus, leptons)
        >>> analysis.collinear_mass(pairs, analysis.collision(240, 0).subtract(z)).typestr
        '30 * ?float64'
    """
    rows = PairRows(pairs, total)
    minus, plus = rows.minus.p4, rows.plus.p4
    area = _area(minus, plus)
    shares = np.array([area / _area(rows.total, plus), area / _area(minus, rows.total)])
    shares[~np.isfinite(shares) | (shares <= 0)] = np.nan
    return rows.per_event(geometry.mass(minus + plus) / np.sqrt(shares.prod(axis=0)))


def _area(a: Array, b: Array) -> Array:
    return a[:, X] * b[:, Y] - a[:, Y] * b[:, X]


def proper_lengths(taus: ak.Array, momentum: ak.Array | float) -> ak.Array:
    """c times the time that each tau lived, in mm: flight length × tau mass / momentum.

    The beam spot must be narrow. In a wide one the taus' own tracks pull the primary vertex after
    them, and the flights come out too short.

    Args:
        taus: Taus or pairs.
        momentum: The size of the full momentum, neutrino included: one number, or one for each
            tau. At the Z pole its mean is below the beam's, because of radiation.

    Returns:
        The shape of `taus`, with None for a tau without a decay vertex.

    Examples:
        >>> import awkward as ak
        >>> from taureco import analysis
        >>> taus = ak.zip({"flight_length": [[2.0, 0.0]], "flight_length_error": [[0.2, 0.0]]})
        >>> analysis.proper_lengths(taus, 2 * 1.77686).tolist()
        [[1.0, None]]
    """
    lengths = taus["flight_length"] * (TAU_MASS / momentum)
    return ak.mask(lengths, taus["flight_length_error"] > 0)
