import numpy as np
import pytest

from taureco.core.events import Helix, Tracks, Vertices
from taureco.reco.helices import refer_to_origin
from taureco.reco.jet_definition import JetDefinition
from taureco.reco.lifetime import fit_decay_vertices, impact_vectors
from taureco.reco.prompt_vertex import without_tau_tracks

ERRORS = np.array([0.004, 2e-4, 1e-7, 0.005, 3e-4])
CORRELATION = np.eye(5)
CORRELATION[0, 1] = CORRELATION[1, 0] = CORRELATION[3, 4] = CORRELATION[4, 3] = -0.9
COVARIANCE = CORRELATION * np.outer(ERRORS, ERRORS)


def tracks_from(points, phi, slope, omega=3e-4, rng=None):
    """Measured exactly, or with `rng` as COVARIANCE says."""
    phi, slope = np.array(phi, float), np.array(slope, float)
    count, zeros = len(phi), np.zeros(len(phi))
    points = np.broadcast_to(np.array(points, float), (count, 3))
    helix = np.array(refer_to_origin(Helix(zeros, phi, zeros + omega, zeros, slope), points)[0])
    if rng:
        helix += rng.multivariate_normal(np.zeros(5), COVARIANCE, count, method="cholesky").T
    packed = np.tile(np.pad(COVARIANCE[np.tril_indices(5)], (0, 6)), (count, 1))
    errors, ids = np.outer(ERRORS, zeros + 1), np.zeros((count, 2), int)
    return Tracks(zeros.astype(int), *helix, *errors, packed, zeros, zeros == 0, ids)


def fit(tracks, taus=1):
    rows = np.arange(len(tracks))
    return fit_decay_vertices(tracks, rows // (len(rows) // taus), rows, np.zeros((taus, 3)))


PHI, SLOPE = [0.45, 0.5, 0.58], [0.3, 0.38, 0.33]


@pytest.mark.parametrize("flight", [0.5, 15])
def test_exact_curved_tracks_meet_in_their_vertex(flight):
    point = flight * np.array([np.cos(0.5), np.sin(0.5), 0.33])
    found = fit(tracks_from(point, PHI, SLOPE, omega=np.array([1e-3, -1e-3, 2e-3])))
    np.testing.assert_allclose(found.position[0], point, atol=2e-3)
    assert (found.ndf.tolist(), found.chi2[0] < 1) == ([3], True)


def test_pulls_and_chi2_follow_the_full_covariance():
    point, taus = 10 * np.array([np.cos(0.5), np.sin(0.5), 0.33]), 2000
    found = fit(tracks_from(point, PHI * taus, SLOPE * taus, rng=np.random.default_rng(0)), taus)
    pulls = (found.position - point) / np.sqrt(found.covariance.diagonal(axis1=1, axis2=2))
    np.testing.assert_allclose(pulls.std(axis=0), 1, atol=0.08)
    assert np.median(found.chi2) == pytest.approx(2.37, rel=0.1)


def test_a_track_from_elsewhere_is_left_out():
    point = 3 * np.array([np.cos(0.5), np.sin(0.5), 0.33])
    found = fit(tracks_from([point, (0, 0.3, -0.2), point], PHI, SLOPE))
    np.testing.assert_allclose(found.position[0], point, atol=2e-3)
    assert found.ndf.tolist() == [1]


def test_two_tracks_that_miss_each_other_get_a_larger_error():
    points = np.array([[2.0, 1, 0], [2, 1, 0.2]])
    near, far = (fit(tracks_from(p, [0.4, 0.6], [0, 0])) for p in (points[0], points))
    assert far.covariance[0, 0, 0] / near.covariance[0, 0, 0] == pytest.approx(
        far.chi2[0] / 3.5, 0.02
    )


def test_one_usable_track_gives_no_vertex():
    tracks = tracks_from((1, 0, 0), PHI, SLOPE)
    tracks.d0_error[1:] = np.nan
    assert not len(fit(tracks))


def test_the_impact_vector_and_its_error_by_hand():
    tracks = tracks_from([(2, 0.1, 0), (2, 0, 0.1)], [0, 0], [0, 0], omega=1e-9)
    vertices = Vertices(np.zeros((3, 3)), np.tile(np.diag([1, 0.003**2, 0.012**2]), (3, 1, 1)))
    vectors, errors = impact_vectors(tracks, np.array([0, 1, -1]), vertices)
    np.testing.assert_allclose(vectors, [[0, 0.1, 0], [0, 0, 0.1], [0, 0, 0]], atol=1e-6)
    np.testing.assert_allclose(errors, [0.005, 0.013, 0], atol=1e-5)


@pytest.mark.parametrize(
    ("phi", "slope", "is_refitted"),
    [([1, 3], [0.5, -1], True), ([1], [0.5], False), (PHI, SLOPE, False)],
    ids=["two leptons", "one", "a missed tau"],
)
def test_the_primary_vertex_comes_from_the_prompt_tracks_alone(phi, slope, is_refitted):
    of_tau = tracks_from((1, 0.1, 0.9), [0], [0.4])
    tracks = Tracks.concatenate([of_tau, tracks_from((0, 0, 0.3), phi, slope, omega=2e-5)])
    before = Vertices(np.array([[0, 0, 0.35]]), np.eye(3)[None] * 0.01)
    after = without_tau_tracks(tracks, np.array([0]), before, JetDefinition().beam_spots)
    assert after.position[0, 2] == pytest.approx(0.3 if is_refitted else 0.35, abs=1e-4)
    assert (after.covariance[0, 2, 2] < 0.01**2) == is_refitted
