"""How events are made into jets. Part of every model's spec, and of every dataset's header."""

from typing import Literal

from pydantic import Field, FiniteFloat

from taureco.core.frozen import Frozen, Positive


class BeamSpot(Frozen):
    """A Gaussian prior on the primary vertex, in mm."""

    size: tuple[Positive, Positive, Positive]
    centre: tuple[FiniteFloat, FiniteFloat, FiniteFloat] = (0, 0, 0)


class JetDefinition(Frozen):
    algorithm: Literal["ee_genkt"] = "ee_genkt"
    radius: float = Field(0.4, gt=0, le=3)
    power: FiniteFloat = -1
    energy: Literal["from_mass"] = "from_mass"
    # taureco@1: fitted vertex, re-pointed neutrals, signed impact parameters, unused tracks,
    # hardest first. authors@1: the file's vertex, their unsigned impact parameters, input order.
    conventions: Literal["taureco@1", "authors@1"] = "taureco@1"
    halo: float = Field(0, ge=0, le=1.5)  # also keep other particles within this angle
    # Each event takes the one that explains its tracks best: FCC-ee's, or a generator's smear.
    beam_spots: tuple[BeamSpot, ...] = Field(
        default_factory=lambda: (BeamSpot(size=(0.01, 0.001, 0.7)), BeamSpot(size=(0.5, 0.5, 40))),
        min_length=1,
    )
