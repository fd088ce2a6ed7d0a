"""All that the runtime needs to know about a model. It is stored as JSON inside the ONNX file."""

import json
from typing import Any, Literal

import numpy as np
from pydantic import Field, ValidationError

from taureco.core.decay_modes import DecayMode
from taureco.core.frozen import Frozen, describe_invalid
from taureco.core.ragged import Array
from taureco.errors import ModelError
from taureco.model.definitions import Domain, InputDefinition, Outputs, Preselection, ScorePrior
from taureco.model.features.token_lists import unknown_definitions
from taureco.reco.jet_definition import JetDefinition

FORMAT_VERSION = 2
METADATA_KEY = "taureco"


class WorkingPoint(Frozen):
    """A cut on the score, with the rates measured for it on validation jets."""

    threshold: float
    efficiency: float | None = None
    fake_rate: float | None = None  # per jet that is neither a tau nor part of one


class Tensor(Frozen):
    shape: tuple[int, ...]
    values: list[float]

    @classmethod
    def of(cls, array: Array) -> "Tensor":
        shortest = [float(str(value)) for value in array.astype(np.float32).ravel()]
        return cls(shape=array.shape, values=shortest)

    def array(self) -> Array:
        return np.array(self.values, np.float32).reshape(self.shape)


class Reference(Frozen):
    """A batch and what the graph must make of it, on any device."""

    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    tolerance: float = 2e-3


class Spec(Frozen):
    format_version: int = FORMAT_VERSION
    name: str
    jets: JetDefinition = Field(default_factory=JetDefinition)
    input: InputDefinition | None = None  # None: no network
    outputs: Outputs = Field(default_factory=Outputs)
    preselection: Preselection | None = None
    score_prior: ScorePrior = Field(default_factory=ScorePrior)
    fallback: Literal["counting", "graded_counting", "hps"] = (
        "counting"  # gives whatever the network does not
    )
    rejects_leptons: bool = False  # jets with a reconstructed electron or muon score zero
    decay_modes: tuple[DecayMode, ...] = tuple(DecayMode)
    working_points: dict[str, WorkingPoint] = Field(default_factory=dict)
    # Under `ignore_lifetime`; empty if the model was not trained for that.
    lifetime_blind_points: dict[str, WorkingPoint] = Field(default_factory=dict)
    domain: Domain = Field(default_factory=Domain)
    provenance: dict[str, Any] = Field(default_factory=dict)
    reference: Reference | None = None

    def sources(self) -> dict[str, str]:
        """Where each of the four results comes from."""
        plain = {
            "identity": "counting",
            "decay_mode": "counting",
            "charge": "QKappa" if self.fallback == "counting" else "counting",
            "kinematics": "RecoJet",
        }
        return {
            task: "network"
            if task in self.outputs.names
            else "HPS"
            if self.fallback == "hps"
            else name
            for task, name in plain.items()
        }


def parse_spec(text: str | bytes, origin: str) -> Spec:
    try:
        fields = json.loads(text)
        if fields["format_version"] > FORMAT_VERSION:
            raise ModelError(
                f"{origin}: has model format {fields['format_version']}, and this taureco reads "
                f"up to {FORMAT_VERSION}; upgrade taureco"
            )
        spec = Spec.model_validate(fields)
    except ValidationError as error:
        raise ModelError(
            f"{origin}: its spec is not understood ({describe_invalid(error)}); upgrade taureco"
        ) from error
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{origin}: its spec is damaged; export the model again") from error
    if unknown := unknown_definitions(spec.input):
        raise ModelError(
            f"{origin}: needs the unknown features {', '.join(unknown)}; upgrade taureco"
        )
    return spec
