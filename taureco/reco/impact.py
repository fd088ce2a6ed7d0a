"""Tracks' distances from the primary vertex."""

from typing import NamedTuple

import numpy as np

from taureco.core.events import XYZ, Tracks, Vertices, X, Y, Z
from taureco.core.ragged import Array
from taureco.reco.vertex import CONSTANT


class Impact(NamedTuple):
    """Per track, in mm; all four are NaN for an unusable one."""

    dxy: Array
    dz: Array
    dxy_error: Array
    dz_error: Array


def _where_usable(dxy: Array, dz: Array, dxy_error: Array, dz_error: Array) -> Impact:
    return Impact(*np.where(np.isnan(dxy_error), np.nan, [dxy, dz, dxy_error, dz_error]))


def signed_impact(tracks: Tracks, planes: Array, vertices: Vertices) -> Impact:
    """EDM4hep's d0 and z0, measured from the vertex. The errors include the vertex's."""
    slopes = planes[:, :, XYZ]  # [tracks, 2, 3]: how d0 and z0 change with the vertex
    shift = np.einsum("tki,ti->kt", slopes, vertices.position[tracks.event])
    dxy, dz = shift + planes[:, :, CONSTANT].T
    spread = np.einsum("tki,tki->kt", slopes @ vertices.covariance[tracks.event], slopes)
    return _where_usable(dxy, dz, *np.sqrt(np.square([tracks.d0_error, tracks.z0_error]) + spread))


def authors_impact(tracks: Tracks, vertices: Vertices) -> Impact:
    """The unsigned values that the authors' models were trained on, faults included.

    Their d0 is mirrored and their error propagation is not a valid one; a model trained on
    those values needs them reproduced. Vectors here are [3, tracks].
    """
    d0, slope = tracks.d0, tracks.tan_lambda
    var_d0, var_phi = tracks.d0_error**2, tracks.phi_error**2
    sin, cos = np.sin(tracks.phi), np.cos(tracks.phi)
    vertex = vertices.position[tracks.event].T
    along, start = np.array([cos, sin, slope]), np.array([d0 * sin, -d0 * cos, tracks.z0])
    norm = 1 + slope**2
    projection = ((vertex - start) * along).sum(axis=0)
    step = projection / norm
    miss = start + step * along - vertex

    turned = d0**2 * var_phi
    var_start = np.array(
        [sin**2 * var_d0 + cos**2 * turned, cos**2 * var_d0 + sin**2 * turned, tracks.z0_error**2]
    )
    var_along = np.array([sin**2 * var_phi, cos**2 * var_phi, tracks.tan_lambda_error**2])
    var_both = var_start + var_along
    var_projection = var_start * (start - along - vertex) ** 2
    var_projection += var_both * (vertex - start - along) ** 2
    var_norm = (4 * along**2 * (var_start + var_both)).sum(axis=0)
    var_step = var_projection.sum(axis=0) / norm**2 + projection**2 * var_norm / norm**4
    var_miss = along**2 * var_step + var_start + step**2 * var_along

    dxy = np.hypot(miss[X], miss[Y])
    dxy_error = np.sqrt(miss[X] ** 2 * var_miss[X] + miss[Y] ** 2 * var_miss[Y])
    dxy_error = dxy_error / np.maximum(dxy, 1e-10) * (dxy > 1e-10)
    return _where_usable(dxy, np.abs(miss[Z]), dxy_error, np.sqrt(var_miss[Z]))
