"""The tau collections as an awkward array, whether they were just made or read from a file."""

from collections.abc import Sequence
from typing import Any

import awkward as ak
import numpy as np

from taureco.core.ragged import Array, expand, first_by, lookup, offsets_from_owners, owners_of
from taureco.core.vectors import behavior
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Chunk
from taureco.edm4hep.relations import read_links
from taureco.edm4hep.taus.collections import OutputNames

_STORED_P4 = (*schema.xyz("momentum"), "mass")
_P4 = ("px", "py", "pz", "mass")  # the energy follows; the other way round would lose the mass
_INTEGERS = ("flags", "true_decay_mode", "true_charge")


def _record(fields: dict[str, Any], name: str | None) -> Any:
    contents = [
        ak.contents.NumpyArray(np.ascontiguousarray(v)) if isinstance(v, np.ndarray) else v
        for v in fields.values()
    ]
    return ak.contents.RecordArray(contents, list(fields), parameters={"__record__": name})


def _lists(offsets: Array, content: Any) -> Any:
    return ak.contents.ListOffsetArray(ak.index.Index64(offsets), content)


def tau_array(chunk: Chunk, names: OutputNames, parameter_names: Sequence[str]) -> Any:
    members = (
        *_STORED_P4,
        "charge",
        "goodnessOfPID",
        *schema.span("particles"),
        *schema.span("tracks"),
    )
    taus = chunk.read(names.taus, "", members)
    event = owners_of(taus.offsets)
    count = len(event)
    table = chunk.read(names.ids, "parameters", ("",))[""].reshape(count, len(parameter_names))
    parameters = dict(zip(parameter_names, np.ascontiguousarray(table.T)))

    fields: dict[str, Any] = {
        name: taus[stored].astype(np.float32) for name, stored in zip(_P4, _STORED_P4)
    }
    fields["charge"] = taus["charge"].astype(np.int32)
    fields["score"] = taus["goodnessOfPID"].astype(np.float32)
    fields["decay_mode"] = chunk.read(names.ids, "", ("type",))["type"].astype(np.int32)
    for prefix in ("jet", "charged", "neutral", "leading", "true"):
        if parameters.pop(f"{prefix}_energy", None) is not None:
            fields[prefix] = _record(
                {n: parameters.pop(f"{prefix}_{n}") for n in _P4}, "Momentum4D"
            )
    for prefix in ("impact", "vertex"):
        fields[prefix] = _record({n: parameters.pop(f"{prefix}_{n}") for n in "xyz"}, "Vector3D")

    begin, end = (parameters.pop(name).astype(np.int64) for name in schema.span("pi0s"))
    pi0s = chunk.read(names.pi0s, "", _STORED_P4)
    owner, rows = expand(pi0s.offsets[event] + begin, end - begin)
    momenta = {name: pi0s[stored][rows].astype(np.float32) for name, stored in zip(_P4, _STORED_P4)}
    fields["pi0s"] = _lists(offsets_from_owners(owner, count), _record(momenta, "Momentum4D"))

    particles, tracks = (
        read_links(chunk, names.taus, taus, event, part) for part in ("particles", "tracks")
    )
    indices = ak.contents.NumpyArray(particles.index.astype(np.int32))
    fields["particles"] = _lists(offsets_from_owners(particles.owner, count), indices)
    link = first_by(tracks.owner, np.arange(len(tracks.owner)), count)
    fields["track"] = lookup(tracks.index.astype(np.int32), link, -1)
    for name, values in parameters.items():
        is_boolean = name.startswith("passes_")
        fields[name] = (
            values > 0 if is_boolean else values.astype(np.int32) if name in _INTEGERS else values
        )
    return ak.Array(_lists(taus.offsets, _record(fields, "Momentum4D")), behavior=behavior)
