"""Place generated events in the laboratory."""

from dataclasses import dataclass, replace

import numpy as np

from taureco.core.events import ENERGY, HALF_CROSSING_ANGLE, X, Y
from taureco.simulation.generator import Primaries

VERTEX_SPREADS = {"narrow": (0.006, 3e-5, 0.4), "wide": (0.5, 0.5, 40.0)}


@dataclass(frozen=True)
class Beam:
    spread: tuple[float, ...]
    half_crossing_angle: float = HALF_CROSSING_ANGLE


def place(primaries: Primaries, events: int, beam: Beam, rng: np.random.Generator) -> Primaries:
    """Turn each event about the beam, so that a reused one differs; then boost and shift it."""
    turn = np.exp(2j * np.pi * rng.random(events))[primaries.event]
    p4, origin = primaries.p4.copy(), primaries.origin.copy()
    for vectors in (p4, origin):
        turned = (vectors[:, X] + 1j * vectors[:, Y]) * turn
        vectors[:, X], vectors[:, Y] = turned.real, turned.imag
    boost = np.tan(beam.half_crossing_angle)
    gamma = np.hypot(1, boost)
    # Flight paths lean with their momenta; the time of flight is their length over c.
    origin[:, X] = gamma * origin[:, X] + boost * np.linalg.norm(origin, axis=1)
    p4[:, X], p4[:, ENERGY] = (
        gamma * p4[:, X] + boost * p4[:, ENERGY],
        gamma * p4[:, ENERGY] + boost * p4[:, X],
    )
    origin += rng.normal(0, beam.spread, (events, 3))[primaries.event]
    return replace(primaries, p4=p4, origin=origin)


def rescale(primaries: Primaries, events: int, rng: np.random.Generator) -> Primaries:
    """Give each event its own energy, so that being at beam energy does not mark a lepton."""
    factor = np.exp(rng.uniform(np.log(0.05), np.log(4), events))[primaries.event]
    return replace(primaries, p4=primaries.p4 * factor[:, None])
