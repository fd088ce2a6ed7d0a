"""Load an output file back."""

import json
from pathlib import Path
from typing import Any

import awkward as ak
from vector.backends.awkward import behavior

from taureco.edm4hep.metadata import read_parameters
from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.source.stores import open_store
from taureco.edm4hep.taus.arrays import tau_array
from taureco.edm4hep.taus.collections import OutputNames
from taureco.errors import InputError, first_line, require
from taureco.paths.atomic import PathLike
from taureco.running.sinks import PARQUET_KEY


def read(path: PathLike, name: str = "Taus") -> Any:
    """The taus of a .root or .parquet output, as `Reconstructor.reconstruct` gives them."""
    facts, names = read_facts(path), OutputNames(name)
    parameter_names = facts.get(f"{names.ids}__ParameterNames")
    found = tau_collection_names(facts)
    if name not in found or parameter_names is None:
        remedy = f"it has {', '.join(found)}" if found else "give an output of taureco run"
        raise InputError(f"{path}: has no taus named {name!r}; {remedy}")
    if Path(path).suffix == ".parquet":
        import pyarrow.parquet as pq

        taus = ak.from_arrow(pq.ParquetFile(path).read())["taus"]
        return ak.Array(_as_vectors(taus.layout), behavior=behavior)
    with EventFile(path) as file, file.naming():
        return tau_array(file.chunk(0, file.size), names, parameter_names)


def tau_collection_names(facts: dict[str, list[str]]) -> list[str]:
    marker = "__taureco_version"
    return [key.removesuffix(marker) for key in facts if key.endswith(marker)]


def _as_vectors(layout: Any) -> Any:
    """Parquet keeps the fields of records, but not their names."""
    if layout.is_list:
        return layout.copy(content=_as_vectors(layout.content))
    if not layout.is_record:
        return layout
    name = "Momentum4D" if layout.has_field("px") else "Vector3D"
    return layout.copy(
        contents=list(map(_as_vectors, layout.contents)), parameters={"__record__": name}
    )


def read_facts(path: PathLike) -> dict[str, list[str]]:
    """The text parameters in an output's metadata."""
    if Path(path).suffix == ".parquet":
        require("parquet", "pyarrow")
        import pyarrow.parquet as pq

        try:
            return json.loads(
                (pq.read_metadata(path).metadata or {}).get(PARQUET_KEY.encode(), "{}")
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"{path}: cannot be read ({first_line(error)}); check the file"
            ) from error
    with EventFile(path) as file, file.reading():
        if not (file.is_current and "metadata" in file.classes):
            return {}
        frames = read_parameters(open_store(file.directory["metadata"]))
        return frames[0]["String"] if frames else {}
