"""The parts of a spec that say what a network reads, and how its outputs are understood."""

from typing import Annotated, Literal

from pydantic import Field

from taureco.core.frozen import Frozen, Positive


class ListInput(Frozen):
    """Jets as lists of constituents: inputs `features`, `vectors`, `mask` and `jet`."""

    kind: Literal["list"] = "list"
    features: tuple[str, ...]
    vectors: str
    jet_features: tuple[str, ...] = ()
    cap: int = Field(20, ge=1, le=256)
    unused_tracks: bool = False
    beams: bool = False  # put the two beam particles first


class Grid(Frozen):
    cells: int = Field(ge=1, le=99)
    cell_size: Positive


class GridInput(Frozen):
    """DeepTau's grids around the HPS tau: inputs `inner`, `outer` and `jet`."""

    kind: Literal["grid"] = "grid"
    version: Literal[1] = 1
    inner: Grid = Field(default_factory=lambda: Grid(cells=11, cell_size=0.02))
    outer: Grid = Field(default_factory=lambda: Grid(cells=21, cell_size=0.05))


InputDefinition = Annotated[ListInput | GridInput, Field(discriminator="kind")]


class Outputs(Frozen):
    """How to read each of the graph's outputs; None if it has no such output."""

    identity: Literal["tau@1", "tau_electron_muon@1"] | None = None
    decay_mode: Literal["six_modes@1"] | None = None
    charge: Literal["positive@1", "same_as_leading@1"] | None = None
    kinematics: Literal["log_ratios@1", "jet_frame@1"] | None = None
    tokens: Literal["own_and_prong@1"] | None = None  # two logits for each token
    score: Literal["uniform@1"] | None = None  # in place of the identity's probability

    @property
    def names(self) -> list[str]:
        return [name for name, decoder in self if decoder]


class Preselection(Frozen):
    """Jets that are plainly no tau skip the network. They score zero."""

    most_charged_hadrons: int = Field(ge=3)
    counted_above_share: float = Field(0, ge=0, lt=1)  # of the jet's energy
    lowest_energy: float = Field(0, ge=0)
    lowest_trackless_energy: float = Field(ge=0)


class ScorePrior(Frozen):
    """For a model without a `score` output: the score is the probability of a tau, with the
    backgrounds weighted like this."""

    leptons: Positive = 1
    by_mode: tuple[Positive, Positive, Positive, Positive, Positive, Positive] = (1, 1, 1, 1, 1, 1)
    soft_below: Positive = 1  # GeV; softer jets weigh (energy / soft_below) ** soft_power
    soft_power: float = Field(0, ge=0)
    crowded_above: Positive = 1  # GeV of surroundings, beyond which the weight falls no further
    crowded_power: float = Field(0, ge=0)  # jets weigh (1 + 2 * surroundings) ** -crowded_power


class Domain(Frozen):
    """The limits of the taus that a model was trained on."""

    highest_energy: Positive = 50
    largest_impact: Positive = 5  # of the least displaced track, in mm
    largest_impact_error: Positive = 2
    field: tuple[Positive, Positive] = (1, 5.5)  # in tesla, as tracks and momenta imply it
