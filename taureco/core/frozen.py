"""The base of specs and settings: immutable, and strict about unknown keys."""

from collections.abc import Mapping
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from taureco.errors import SettingsError

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
T = TypeVar("T", bound="Frozen")


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def checked(cls: type[T], values: Mapping[str, object], origin: str = "") -> T:
        """Validate what a user typed, failing in one line."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise SettingsError(f"{origin}{describe_invalid(error)}") from error


def describe_invalid(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    cause = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        cause = "unknown key; correct or remove it"
    return f"{place}: {cause}" if place else cause
