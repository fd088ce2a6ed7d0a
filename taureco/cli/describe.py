"""`taureco info`: facts about a model, an event file or the installation."""

import importlib
import sys
from pathlib import Path
from typing import Any

from taureco._version import __version__
from taureco.edm4hep.events.collection_names import CollectionNames
from taureco.edm4hep.source.file import EventFile
from taureco.errors import InputError
from taureco.model import devices
from taureco.model.bundled import NAMED_MODELS
from taureco.model.loading import load_model
from taureco.running.read_back import read_facts, tau_collection_names

_LIBRARIES = ("numpy", "awkward", "uproot", "vector", "fastjet", "onnxruntime", "pydantic")


def describe(path: str | None) -> dict[str, Any]:
    if path is None:
        return _installation()
    is_model = path in NAMED_MODELS or Path(path).suffix in (".onnx", ".ckpt", ".pt")
    return _model(path) if is_model else _event_file(path)


def _installation() -> dict[str, Any]:
    """With paths, since a software stack's PYTHONPATH can shadow what pip installed."""
    modules = {name: importlib.import_module(name) for name in _LIBRARIES}
    facts = {
        "taureco": f"{__version__} in {Path(__file__).parent}",
        "python": f"{sys.version.split()[0]} in {sys.prefix}",
        "libraries": {name: f"{m.__version__} in {m.__path__[0]}" for name, m in modules.items()},
        "gpu": devices.gpu_obstacle(0) or "found",
        "models": list(NAMED_MODELS),
    }
    return facts | ({"problem": clash} if (clash := devices.wheel_clash()) else {})


def _model(name: str) -> dict[str, Any]:
    model = load_model(name, "cpu")
    spec = model.spec.model_dump(mode="json", exclude={"reference"})
    return {"name": spec["name"], "sha256": model.digest, "sources": model.spec.sources(), **spec}


def _event_file(path: str) -> dict[str, Any]:
    with EventFile(path) as file:
        try:
            particles = CollectionNames().resolved(file.catalog).particles
        except InputError as error:
            particles = f"none found: it {error}"
        facts = {
            "events": file.size,
            "storage": file.classes["events"],
            "generation": "current"
            if file.is_current
            else "before podio 1.0 or EDM4hep 0.99; outputs are converted",
            "particles": particles,
            "collections": {
                c.name: c.type + " (subset)" * c.is_subset for c in file.catalog.values()
            },
        }
    ours = read_facts(path)
    for name in tau_collection_names(ours):
        prefix = f"{name}__"
        facts[prefix.rstrip("_")] = {
            k.removeprefix(prefix): ", ".join(v) for k, v in ours.items() if k.startswith(prefix)
        }
    return facts


def as_text(facts: dict[str, Any], indent: str = "") -> str:
    lines = []
    for key, value in facts.items():
        if isinstance(value, dict):
            lines += [f"{indent}{key}:", as_text(value, indent + "  ")]
        elif value is not None:
            lines.append(
                f"{indent}{key}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
            )
    return "\n".join(filter(None, lines))
