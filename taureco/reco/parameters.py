"""The named numbers that go with each object that is written."""

from taureco.core.events import Tracks, Vertices
from taureco.core.ragged import Array, offsets_from_owners
from taureco.reco import geometry
from taureco.reco.lifetime import impact_vectors

Columns = dict[str, Array]
_P4_FIELDS = ("px", "py", "pz", "energy", "mass")


def momentum(prefix: str, p4: Array) -> Columns:
    return {f"{prefix}_{n}": column for n, column in zip(_P4_FIELDS, (*p4.T, geometry.mass(p4)))}


def vector(prefix: str, vectors: Array) -> Columns:
    return {f"{prefix}_{axis}": column for axis, column in zip("xyz", vectors.T)}


def impact_and_vertex(tracks: Tracks, rows: Array, vertices: Vertices) -> Columns:
    impact, error = impact_vectors(tracks, rows, vertices)
    return {
        **vector("impact", impact),
        **vector("vertex", vertices.position),
        "impact_error": error,
        **vector("vertex_error", vertices.covariance.diagonal(axis1=1, axis2=2) ** 0.5),
    }


def span(name: str, owner: Array, event: Array) -> Columns:
    """Each object's range in another collection of its event, whose `owner`s are sorted."""
    edges = offsets_from_owners(owner, len(event))
    event_start = edges[event.searchsorted(event)]
    return {f"{name}_begin": edges[:-1] - event_start, f"{name}_end": edges[1:] - event_start}
