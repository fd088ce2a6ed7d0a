"""The angle between the two decays of H to taus, which shows the Higgs boson's CP nature."""

import awkward as ak
import numpy as np

from taureco.analysis import lorentz
from taureco.analysis.cones import AZIMUTHS, Cones, probabilities
from taureco.analysis.polarimeters import Polarimeters
from taureco.analysis.rows import Legs, Momenta, PairRows
from taureco.core.decay_modes import DecayMode
from taureco.core.events import ENERGY, TAU_MASS, XYZ
from taureco.core.ragged import Array
from taureco.reco import geometry

_LEPTON_POWER = -1 / 3  # a lepton's analysing power beside a pion's, averaged over its spectrum


@np.errstate(divide="ignore", invalid="ignore")
def acoplanarity_by_impact(pairs: ak.Array) -> ak.Array:
    """φ between the impact vectors, where each side is a lone hadron or a lepton.

    In the rest frame of the two tracks, φ is the azimuth of the negative side's vector less the
    positive side's, about the negative track. With the coupling cos α + i γ₅ sin α, the taus' spin
    state is exp(-iα) |↑↓⟩ + exp(iα) |↓↑⟩, from which φ has the distribution 1 - A cos(φ - 2α). A
    lepton shows the spin the other way round, so its events are turned by π.

    It needs no total momentum, but a good primary vertex.

    Args:
        pairs: From [`best_pair`][taureco.analysis.best_pair].

    Returns:
        For each event None, or the `angle` in [0, 2π) and a `weight` that grows with its A, for
            [`fit_cp_angle`][taureco.analysis.fit_cp_angle].

    Examples:
        >>> import taureco
        >>> from taureco import analysis
        >>> taus = taureco.Reconstructor().reconstruct("examples/zh.edm4hep.root")
        >>> analysis.acoplanarity_by_impact(analysis.best_pair(taus)).fields
        ['angle', 'weight']
    """
    return _about_the_tracks(PairRows(pairs), with_rho=False)


@np.errstate(divide="ignore", invalid="ignore")
def acoplanarity_by_planes(pairs: ak.Array) -> ak.Array:
    """φ between the decay planes, where one side or both are a ρ.

    As [`acoplanarity_by_impact`][taureco.analysis.acoplanarity_by_impact], with which it shares no
    event, but a ρ's π0 takes the place of its impact vector. A ρ counts with the factor
    y = (E_π - E_π0) / (E_π + E_π0) in the laboratory, whose sign turns the event by π. The other
    side may be a lone hadron or a lepton.

    Examples:
        >>> import awkward as ak, taureco
        >>> from taureco import analysis
        >>> taus = taureco.Reconstructor().reconstruct("examples/zh.edm4hep.root")
        >>> bool(ak.all(analysis.acoplanarity_by_planes(analysis.best_pair(taus)).weight <= 1))
        True
    """
    return _about_the_tracks(PairRows(pairs), with_rho=True)


@np.errstate(divide="ignore", invalid="ignore")
def acoplanarity_by_polarimeters(pairs: ak.Array, total: Momenta) -> ak.Array:
    """φ between the polarimeter vectors h, where each side is a π, a ρ or a three-prong a1.

    As [`acoplanarity_by_impact`][taureco.analysis.acoplanarity_by_impact], but about the τ⁻ in the
    pair's rest frame. The weight is the product of the two h's lengths across that axis; with
    perfect momenta it is the event's A, for all these modes alike.

    weight × exp(iφ) is averaged over the directions that
    [`tau_momenta`][taureco.analysis.tau_momenta] chooses from, by their likelihoods and both decay
    rates. The best direction alone would be pulled into the plane of the visible momenta whenever
    radiation falsifies `total`, and would fake a term in cos φ.

    Args:
        pairs: From [`best_pair`][taureco.analysis.best_pair].
        total: The momentum of the two taus together.

    Examples:
        >>> import taureco
        >>> from taureco import analysis
        >>> taus = taureco.Reconstructor().reconstruct("examples/events.edm4hep.root")
        >>> pairs = analysis.best_pair(taus)
        >>> len(analysis.acoplanarity_by_polarimeters(pairs, analysis.collision(91.2)))
        40
    """
    rows = PairRows(pairs, total)
    chosen = np.flatnonzero(rows.minus.has_polarimeter & rows.plus.has_polarimeter)
    of_minus, of_plus = (Polarimeters(legs.take(chosen)) for legs in (rows.minus, rows.plus))
    costs, turns = [], []
    for cones in (Cones(rows, 2 * chosen), Cones(rows, 2 * chosen + 1)):
        for azimuth in AZIMUTHS:
            minus, plus = cones.pair(azimuth)
            one, other = of_minus.of(minus), of_plus.of(plus)
            rates = lorentz.product(minus, one) * lorentz.product(plus, other) / TAU_MASS**2
            costs.append(cones.cost(azimuth) - 2 * np.log(rates))
            turns.append(_turn(one, other, minus, cones.total) / rates)
    turn = np.full(len(rows.total), np.nan, complex)
    turn[chosen] = (probabilities(np.array(costs)) * turns).sum(axis=0)
    return _as_records(rows, turn)


def _about_the_tracks(rows: PairRows, with_rho: bool) -> ak.Array:
    (minus, minus_power), (plus, plus_power) = _analyser(rows.minus), _analyser(rows.plus)
    turn = _turn(minus, plus, rows.minus.charged, rows.minus.charged + rows.plus.charged)
    has_rho = (rows.minus.mode == DecayMode.H_PI0) | (rows.plus.mode == DecayMode.H_PI0)
    power = np.where(has_rho == with_rho, minus_power * plus_power, np.nan)
    return _as_records(rows, turn / np.abs(turn) * power)


def _analyser(legs: Legs) -> tuple[Array, Array]:
    """The vector that spans the decay's plane with the track, and its signed analysing power."""
    is_rho = legs.has_polarimeter & (legs.mode == DecayMode.H_PI0)
    y = (legs.charged - legs.neutral)[:, ENERGY] / legs.visible[:, ENERGY]
    power = np.select(
        [is_rho, legs.mode == DecayMode.H, legs.is_lepton], [y, 1, _LEPTON_POWER], np.nan
    )
    return np.where(is_rho[:, None], legs.neutral, lorentz.spacelike(legs.impact)), power


def _turn(minus: Array, plus: Array, axis: Array, system: Array) -> Array:
    """|minus| |plus| exp(iφ) of their parts across `axis`, all in the rest frame of `system`."""
    across = geometry.local_axes(lorentz.to_rest_frame(axis, system))
    in_plane = across[:, 0] + 1j * across[:, 1]
    one, other = (lorentz.to_rest_frame(p4, system)[:, XYZ] for p4 in (minus, plus))
    return geometry.dot(one, in_plane) * geometry.dot(other, in_plane).conj()


def _as_records(rows: PairRows, turn: Array) -> ak.Array:
    return rows.records(angle=np.angle(turn) % (2 * np.pi), weight=np.abs(turn))
