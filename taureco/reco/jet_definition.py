"""How events are made into jets. Part of every model's spec, and of every dataset's header."""

from typing import Literal

from pydantic import Field, FiniteFloat, model_validator

from taureco.core.frozen import Frozen, Positive

# A released one never changes, since models were trained on it.
#   authors@1  the file's vertex, their unsigned impact parameters, input order
#   taureco@1  fitted vertex, re-pointed neutrals, signed impact parameters, unused tracks,
#              hardest first
#   taureco@2  as @1, but showers have their stored energy, a particle has the track that fits it
#              best, background tracks are left out, and the user's jets are clustered again
Conventions = Literal["taureco@2", "taureco@1", "authors@1"]
CONVENTIONS_BY_OPTION = {"taureco": "taureco@2", "taureco@1": "taureco@1", "authors": "authors@1"}


class BeamSpot(Frozen):
    """A Gaussian prior on the primary vertex, in mm."""

    size: tuple[Positive, Positive, Positive]
    centre: tuple[FiniteFloat, FiniteFloat, FiniteFloat] = (0, 0, 0)


_FCC_EE = {"size": (0.01, 0.001, 0.7)}
_OFF_CENTRE = {"size": (0.08, 0.08, 2)}
_GENERATOR_SMEAR = {"size": (0.5, 0.5, 40)}


class JetDefinition(Frozen):
    algorithm: Literal["ee_genkt"] = "ee_genkt"
    radius: float = Field(0.4, gt=0, le=3)
    power: FiniteFloat = -1
    conventions: Conventions = "taureco@2"
    halo: float = Field(0, ge=0, le=1.5)  # also keep other particles within this angle
    # Each event takes the one that explains its tracks best.
    beam_spots: tuple[BeamSpot, ...] = Field((), min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _completed(cls, values: object) -> object:
        if not isinstance(values, dict):
            return values
        is_current = values.get("conventions", "taureco@2") == "taureco@2"
        usual = (_FCC_EE, *[_OFF_CENTRE] * is_current, _GENERATOR_SMEAR)
        # Format 1 had an `energy` key with one possible value; the conventions now say it.
        return {"beam_spots": usual} | {k: v for k, v in values.items() if k != "energy"}

    @property
    def option(self) -> str:
        """The value of --conventions that gives these."""
        return next(k for k, v in CONVENTIONS_BY_OPTION.items() if v == self.conventions)

    @property
    def is_authors(self) -> bool:
        return self.conventions == "authors@1"

    @property
    def is_current(self) -> bool:
        return self.conventions == "taureco@2"
