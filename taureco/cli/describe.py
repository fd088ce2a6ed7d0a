"""`taureco info`: facts about a model, an event file or the installation."""

import importlib
import sys
from pathlib import Path

import fastjet

from taureco._version import __version__
from taureco.core.key4hep_stack import stack_folder, stack_version
from taureco.edm4hep.events.collection_names import CollectionNames
from taureco.edm4hep.source.file import EventFile
from taureco.errors import InputError
from taureco.model import devices
from taureco.model.bundled import NAMED_MODELS
from taureco.model.loading import load_model
from taureco.paths.identity import as_local
from taureco.provenance.facts import (
    Facts,
    file_facts,
    is_parquet,
    open_parquet,
    parquet_facts,
    tau_names,
)

Description = dict[str, object]

_LIBRARIES = ("numpy", "awkward", "uproot", "vector", "fastjet", "onnxruntime", "pydantic")
_KEY4HEP = ("podio", "edm4hep", "Gaudi", "k4FWCore")


def describe(path: str | None) -> Description:
    if path is None:
        return _installation()
    path = as_local(path)
    if path in NAMED_MODELS or Path(path).suffix in (".onnx", ".ckpt", ".pt"):
        return _model(path)
    return _parquet_file(path) if is_parquet(path) else _event_file(path)


def _installation() -> Description:
    """With paths, since a software stack's PYTHONPATH can shadow what pip installed."""
    modules = {name: importlib.import_module(name) for name in _LIBRARIES}
    facts: Description = {
        "taureco": f"{__version__} in {Path(__file__).parents[1]}",
        "python": f"{sys.version.split()[0]} in {sys.prefix}",
        "libraries": {name: f"{m.__version__} in {m.__path__[0]}" for name, m in modules.items()},
        # The wheel's own library, unless a stack's LD_LIBRARY_PATH holds another.
        "fastjet library": fastjet.fastjet_version_string(),
        "key4hep": {name: _place_of(name) for name in _KEY4HEP},
        "gpu": devices.gpu_obstacle(0) or "found",
        "models": list(NAMED_MODELS),
    }
    return facts | ({"problem": clash} if (clash := devices.wheel_clash()) else {})


def _place_of(package: str) -> str:
    """In a Key4hep release, the path holds the version too."""
    folder, version = stack_folder(package), stack_version(package)
    return "not found" if folder is None else f"{version} in {folder}" if version else str(folder)


def _model(name: str) -> Description:
    model = load_model(name, "cpu")
    spec = model.spec.model_dump(mode="json", exclude={"reference"})
    return {"name": spec["name"], "sha256": model.digest, "sources": model.spec.sources(), **spec}


def _event_file(path: str) -> Description:
    with EventFile(path) as file:
        try:
            particles = CollectionNames().resolved(file.catalog).particles
        except InputError as error:
            particles = f"none found: it {error}"
        return {
            "events": file.size,
            "storage": file.classes["events"],
            "generation": "current"
            if file.is_current
            else "before podio 1.0 or EDM4hep 0.99; outputs are converted",
            "particles": particles,
            "collections": {
                c.name: c.type + " (subset)" * c.is_subset for c in file.catalog.values()
            },
            **_how_made(file_facts(file)),
        }


def _parquet_file(path: str) -> Description:
    with open_parquet(path) as file:
        made, rows = _how_made(parquet_facts(file)), file.metadata.num_rows
        if not made:  # such as a dataset, with a jet in each row
            return {"rows": rows, "storage": "Parquet", "columns": file.schema_arrow.names}
        return {"events": rows, "storage": "Parquet", **made}


def _how_made(facts: Facts) -> Description:
    """By tau collection, what the run recorded."""
    return {
        name: {
            key.removeprefix(f"{name}__"): ", ".join(texts)
            for key, texts in facts.items()
            if key.startswith(f"{name}__")
        }
        for name in tau_names(facts)
    }


def as_text(facts: Description, indent: str = "") -> str:
    lines = []
    for key, value in facts.items():
        if isinstance(value, dict):
            lines += [f"{indent}{key}:", as_text(value, indent + "  ")]
        elif value is not None:
            lines.append(
                f"{indent}{key}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
            )
    return "\n".join(filter(None, lines))
