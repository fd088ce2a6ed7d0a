"""coffea's FCC and EDM4hep events, put back into the branches that coffea made them from.

For files from before podio 0.17, coffea only renames: `Jet#2` to `Jetidx2`, and `tracks_begin` to
`tracks.begin`. For later ones it also nests each relation and vector member into its objects.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import awkward as ak
import numpy as np

from taureco.core.ragged import Array, Rows, lookup, offsets_of, owners_of, sum_by
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Chunk, branch_name
from taureco.edm4hep.relations import Pool, read_links, targets
from taureco.edm4hep.source.branch_arrays import Branches, branch_chunk
from taureco.reco import geometry

RECORD_NAME = "NanoEvents"
_RENAMED = {"E": "energy", "px": "momentum.x", "py": "momentum.y", "pz": "momentum.z"}
_ARRAY_LENGTH = re.compile(r"(_\d+_|\[\d+\])$")
_SPAN_END = re.compile(r"\.(begin|end)$")
# The nested parts that taureco reads. A relation is there once for each possible target, alike.
_NESTED = re.compile(
    r"(tracks|clusters|particles|daughters)_idx_.+_(index|collectionID)"
    r"|(trackStates|subdetectorEnergies)(?:\.(.+))?"
)


def nanoevents_chunk(events: ak.Array) -> Chunk:
    chunk = branch_chunk(len(events), _branches(events))

    def read(collection: str, part: str, members: Sequence[str]) -> Rows:
        rows = chunk.read(collection, part, members)
        if "energy" in members and "energy" not in rows.columns:
            rows.columns["energy"] = _particle_energies(chunk, collection)
        return rows

    return replace(chunk, read=read)


def _branches(events: ak.Array) -> Branches:
    """Only the form is looked at, so nothing is read from the file."""
    branches: Branches = {}
    for column in events.layout.form.columns():
        field, _, path = column.partition(".")
        name = re.sub(r"idx(\d)$", r"#\1", field)
        members = branches.setdefault(name, {})
        fetch = partial(events.__getitem__, tuple(column.split(".")))
        member = _RENAMED.get(path) or _SPAN_END.sub(r"_\1", _ARRAY_LENGTH.sub("", path))
        if nested := _NESTED.fullmatch(member):
            _add_nested(branches, name, nested[1] or nested[3], nested[2] or nested[4] or "", fetch)
        else:
            members[member] = fetch

    # coffea leaves a relation out if the file has no collection that it could point to.
    for name, members in list(branches.items()):
        for part in ("tracks", "clusters") if "goodnessOfPID" in members else ():
            if schema.span(part)[0] not in members:
                for member in schema.LINK:
                    _add_nested(branches, name, part, member, partial(_no_links, members["mass"]))
    return branches


def _no_links(any_member: Callable[[], ak.Array]) -> ak.Array:
    return any_member()[:, :, None][:, :, :0]


def _add_nested(
    branches: Branches, name: str, part: str, member: str, fetch: Callable[[], ak.Array]
) -> None:
    """`fetch` gives a list for each object of each event."""

    def side() -> ak.Array:
        flat = ak.flatten(fetch(), axis=2)
        return ak.values_astype(flat, np.int64) if member in schema.LINK else flat

    def edges(is_end: bool) -> ak.Array:
        lengths = ak.num(fetch(), axis=2)
        objects = ak.to_numpy(ak.num(lengths))
        starts = offsets_of(ak.to_numpy(ak.flatten(lengths)))
        event_start = starts[offsets_of(objects)[:-1]].repeat(objects)
        return ak.unflatten((starts[1:] if is_end else starts[:-1]) - event_start, objects)

    member = "covMatrix.values" if member == "covMatrix" else member
    branches.setdefault(branch_name(name, part), {})[member] = side
    begin, end = schema.span(part)
    branches[name].setdefault(begin, partial(edges, False))
    branches[name].setdefault(end, partial(edges, True))


def _particle_energies(chunk: Chunk, name: str) -> Array:
    """coffea drops the stored energy. A neutral particle's is that of its clusters."""
    momentum = schema.xyz("momentum")
    particles = chunk.read(name, "", (*momentum, "mass", "charge", *schema.span("clusters")))
    event = owners_of(particles.offsets)
    links = read_links(chunk, name, particles, event, "clusters")
    showers = np.zeros(len(event))
    for collection in targets(chunk, links, schema.CLUSTER):
        clusters = chunk.read(collection.name, "", ("energy",))
        rows = Pool({collection.id: clusters.offsets}).rows(links)
        showers += sum_by(links.owner, lookup(clusters["energy"], rows, 0), len(event))
    from_mass = np.hypot(geometry.momentum(particles.stack(*momentum)), particles["mass"])
    return np.where((particles["charge"] == 0) & (showers > 0), showers, from_mass)
