"""The options that the command line, the Python API and Gaudi share."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import Field, PositiveInt, ValidationError, field_validator, model_validator

from taureco.core.advice import flag_of
from taureco.core.frozen import Frozen, describe_invalid
from taureco.core.working_points import (
    DEFAULT_WORKING_POINT,
    WORKING_POINT_CHOICES,
    WORKING_POINT_HELP,
)
from taureco.edm4hep.events.collection_names import AUTOMATIC, CollectionNames
from taureco.errors import SettingsError
from taureco.model.bundled import NAMED_MODELS
from taureco.reco.jet_definition import BeamSpot, JetDefinition

Names = str | Sequence[str]
BeamSpotLike = str | Sequence[float] | BeamSpot


class Settings(Frozen):
    """The checked options of a [`Reconstructor`][taureco.Reconstructor], under the same names."""

    model: str = Field("default", description="An ONNX file, or default, hps, baseline or qkappa")
    working_point: str = Field(DEFAULT_WORKING_POINT, description=WORKING_POINT_HELP)
    device: str = Field("auto", description="auto, cpu or cuda[:N]")
    threads: PositiveInt | None = None
    name: str = Field("Taus", description="Name of the tau collection")
    particles: str = Field(AUTOMATIC, description="Input particle collection")
    tracks: str | None = Field(None, description="Take the particles' tracks from this collection")
    vertices: str | None = Field(None, description="Use this primary vertex instead of fitting one")
    jets: str | None = Field(None, description="Use these jets instead of clustering")
    exclude: tuple[str, ...] = Field((), description="Remove these collections' particles first")
    beam_spot: BeamSpot | None = Field(None, description="Sizes in mm, then optionally the centre")
    ignore_lifetime: bool = Field(False, description="Select taus without their impact parameters")
    truth: bool = Field(False, description="Add links to generator taus, and their properties")
    mc_particles: str = Field(AUTOMATIC, description="Generator particle collection")

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, object]) -> "Settings":
        """Pick the settings out of all the arguments of a function."""
        return cls.checked({name: arguments[name] for name in cls.model_fields})

    @classmethod
    def checked(cls, values: Mapping[str, object], origin: str = "") -> "Settings":
        """Errors name the command line's option, which each interface rewords as its own."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            place, _, cause = (message := describe_invalid(error)).partition(": ")
            if (setting := place.partition(".")[0]) in cls.model_fields:
                message = f"{flag_of(setting)}: {cause}"
            raise SettingsError(origin + message) from error

    @field_validator("model", mode="before")
    @classmethod
    def _path_as_text(cls, value: object) -> object:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @field_validator("working_point")
    @classmethod
    def _is_working_point(cls, value: str) -> str:
        if value not in WORKING_POINT_CHOICES:
            raise ValueError(f"use one of {', '.join(WORKING_POINT_CHOICES)}")
        return value

    @field_validator("exclude", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value

    @field_validator("particles", "tracks", "vertices", "jets", "mc_particles")
    @classmethod
    def _is_not_empty(cls, value: str | None) -> str | None:
        if value == "":
            raise ValueError("is empty; name a collection")
        return value

    @field_validator("beam_spot", mode="before")
    @classmethod
    def _from_numbers(cls, value: object) -> object:
        numbers = value.split(",") if isinstance(value, str) else value
        if not isinstance(numbers, list | tuple):
            return value
        if len(numbers) not in (3, 6):
            raise ValueError(
                "give three sizes in mm, then optionally the three coordinates of the centre"
            )
        return {"size": numbers[:3], "centre": numbers[3:] or (0, 0, 0)}

    @field_validator("name")
    @classmethod
    def _is_identifier(cls, value: str) -> str:
        if not (value.isascii() and value.isidentifier() and value[0].isalpha()):
            raise ValueError("use letters, digits and underscores, starting with a letter")
        return value

    @field_validator("device")
    @classmethod
    def _is_device(cls, value: str) -> str:
        kind, colon, number = value.partition(":")
        if value not in ("auto", "cpu", "cuda") and not (
            kind == "cuda" and colon and number.isdecimal()
        ):
            raise ValueError("use auto, cpu, cuda or cuda:N")
        return value

    @model_validator(mode="after")
    def _uses_every_option(self) -> "Settings":
        if self.mc_particles != AUTOMATIC and not self.truth:
            raise ValueError("--mc-particles has no effect alone; add --truth")
        return self

    def with_absolute_model(self) -> "Settings":
        """For another process, which may have another working directory."""
        if self.model in NAMED_MODELS:
            return self
        return self.model_copy(update={"model": str(Path(self.model).absolute())})

    @property
    def inputs(self) -> CollectionNames:
        generated = self.mc_particles if self.truth else None
        return CollectionNames(
            particles=self.particles,
            tracks=self.tracks,
            vertices=self.vertices,
            jets=self.jets,
            exclude=self.exclude,
            generated=generated,
        )

    def jet_definition(self, of_model: JetDefinition) -> JetDefinition:
        if self.beam_spot is None:
            return of_model
        return of_model.model_copy(update={"beam_spots": (self.beam_spot,)})

    def recorded(self) -> str:
        """Those that affect the result, as JSON. The model is recorded by its hash."""
        return self.model_dump_json(exclude={"model", "device", "threads"})
