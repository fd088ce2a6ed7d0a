"""Impact parameters: rows of dxy, dz and their errors, in mm, NaN for an unusable track."""

import numpy as np

from taureco.core.events import Tracks
from taureco.core.ragged import Array
from taureco.reco.vertex import Vertices


def signed_impact(tracks: Tracks, planes: Array, vertices: Vertices) -> Array:
    """EDM4hep's d0 and z0, measured from the vertex. The errors include the vertex's."""
    slopes = planes[:, :, :3]
    impact = np.empty((len(planes), 4))
    impact[:, :2] = np.einsum("tki,ti->tk", slopes, vertices.position[tracks.event])
    impact[:, :2] += planes[:, :, 3]
    spread = np.einsum("tki,tki->tk", slopes @ vertices.covariance[tracks.event], slopes)
    impact[:, 2:] = np.sqrt(tracks.error[:, :2] ** 2 + spread)
    impact[np.isnan(impact[:, 2])] = np.nan
    return impact


def authors_impact(tracks: Tracks, vertices: Vertices) -> Array:
    """The unsigned values that the authors' models were trained on, faults included.

    Their d0 is mirrored and their error propagation is not a valid one; a model trained on
    those values needs them reproduced.
    """
    d0, phi, _, z0, slope = tracks.helix.T
    var_d0, var_z0, var_phi, var_slope, _ = tracks.error.T**2
    sin, cos = np.sin(phi), np.cos(phi)
    vertex = vertices.position[tracks.event].T
    along, start = np.array([cos, sin, slope]), np.array([d0 * sin, -d0 * cos, z0])
    norm = 1 + slope**2
    projection = ((vertex - start) * along).sum(axis=0)
    step = projection / norm
    miss = start + step * along - vertex

    turned = d0**2 * var_phi
    var_start = np.array(
        [sin**2 * var_d0 + cos**2 * turned, cos**2 * var_d0 + sin**2 * turned, var_z0]
    )
    var_along = np.array([sin**2 * var_phi, cos**2 * var_phi, var_slope])
    var_both = var_start + var_along
    var_projection = var_start * (start - along - vertex) ** 2
    var_projection += var_both * (vertex - start - along) ** 2
    var_norm = (4 * along**2 * (var_start + var_both)).sum(axis=0)
    var_step = var_projection.sum(axis=0) / norm**2 + projection**2 * var_norm / norm**4
    var_miss = along**2 * var_step + var_start + step**2 * var_along

    dxy = np.hypot(miss[0], miss[1])
    error_xy = np.sqrt((miss[:2] ** 2 * var_miss[:2]).sum(axis=0)) / np.maximum(dxy, 1e-10)
    impact = np.column_stack([dxy, np.abs(miss[2]), error_xy * (dxy > 1e-10), np.sqrt(var_miss[2])])
    impact[np.isnan(impact[:, 2])] = np.nan
    return impact
