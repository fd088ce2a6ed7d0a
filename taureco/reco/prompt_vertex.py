"""A better primary vertex for events that have prompt tracks beside their taus."""

from collections.abc import Sequence

import numpy as np

from taureco.core.events import Tracks, Vertices
from taureco.core.ragged import Array, mask_of, sum_by
from taureco.reco import geometry, track_selection
from taureco.reco.helices import tangent
from taureco.reco.impact import signed_impact
from taureco.reco.jet_definition import BeamSpot
from taureco.reco.vertex import fit_vertices, track_planes

_FEWEST_TRACKS = 2
_LARGEST_CHI2 = 9  # of a track that is taken to come from the vertex
_MOST_COLLIMATED = 0.95  # the length of the tracks' mean direction; a missed tau's is above it


def without_tau_tracks(
    tracks: Tracks, tau_tracks: Array, vertices: Vertices, beam_spots: Sequence[BeamSpot]
) -> Vertices:
    """Refit where at least two other tracks meet in a point. Other events keep their vertex."""
    is_other = ~mask_of(tau_tracks, len(tracks)) & tracks.used & tracks.has_errors
    is_other &= mask_of(tracks.event[tau_tracks], len(vertices))[tracks.event]
    if np.count_nonzero(is_other) < _FEWEST_TRACKS:
        return vertices
    is_other &= track_selection.for_vertex(tracks)
    has_enough = np.bincount(tracks.event, is_other, len(vertices)) >= _FEWEST_TRACKS
    others, events = tracks.take(is_other & has_enough[tracks.event]), np.flatnonzero(has_enough)
    others.event = events.searchsorted(others.event)
    planes = track_planes(others.helix)
    fitted = fit_vertices(others, planes, others.used, len(events), beam_spots, are_prompt=True)

    dxy, dz, dxy_error, dz_error = signed_impact(others, planes, fitted)
    fits = others.take((dxy / dxy_error) ** 2 + (dz / dz_error) ** 2 < _LARGEST_CHI2)
    count = np.bincount(fits.event, minlength=len(events))
    pointing = sum_by(fits.event, geometry.direction(tangent(fits.helix)), len(events))
    is_prompt = (count >= _FEWEST_TRACKS) & (geometry.momentum(pointing) < _MOST_COLLIMATED * count)
    position, covariance = vertices.position.copy(), vertices.covariance.copy()
    position[events[is_prompt]] = fitted.position[is_prompt]
    covariance[events[is_prompt]] = fitted.covariance[is_prompt]
    return Vertices(position, covariance)
