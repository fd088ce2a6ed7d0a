import numpy as np
import pytest
from helpers import EXAMPLE, MIXED, ZH, Editable, events_of, load_events

from taureco.core.events import Tracks, Vertices
from taureco.reco import geometry
from taureco.reco.candidates import build_jets
from taureco.reco.impact import authors_impact, signed_impact
from taureco.reco.jet_definition import BeamSpot, JetDefinition
from taureco.reco.truth import match, true_taus
from taureco.reco.vertex import fit_vertices, track_planes

PRIORS = JetDefinition().beam_spots


def tracks_from(vertex, count):
    rng = np.random.default_rng(1)
    phi, slope = rng.uniform(-3, 3, count), rng.uniform(-1, 1, count)
    d0 = vertex[1] * np.cos(phi) - vertex[0] * np.sin(phi)
    z0 = vertex[2] - slope * (vertex[0] * np.cos(phi) + vertex[1] * np.sin(phi))
    helix, errors = (d0, phi, np.full(count, 1e-4), z0, slope), np.full((5, count), 0.005)
    return Tracks(np.zeros(count, int), *helix, *errors, *unused_columns(count))


def unused_columns(count):
    return np.zeros((count, 21)), np.zeros(count), np.ones(count, bool), np.zeros((count, 2))


def one_track(helix, errors=(0.005,) * 5):
    return Tracks(np.zeros(1, int), *np.c_[[*helix, *errors]], *unused_columns(1))


def fit(tracks, events=1, priors=PRIORS):
    return fit_vertices(tracks, track_planes(tracks.helix), tracks.has_errors, events, priors)


@pytest.mark.parametrize("vertex", [(0.003, 0, 0.5), (0.6, -0.4, 55)])
def test_both_vertex_spreads_are_found_despite_outliers(vertex):
    tracks = tracks_from(vertex, 20)
    tracks.d0[:3] += 2, -0.5, 8
    tracks.z0[:3] += 30, 1, -60
    np.testing.assert_allclose(fit(tracks).position[0], vertex, atol=0.003)


def test_without_tracks_the_vertex_is_the_beam_spot():
    found = fit(tracks_from((0, 0, 0), 0), priors=[BeamSpot(size=(0.1, 0.2, 3), centre=(1, 2, 3))])
    np.testing.assert_allclose(found.position, [[1, 2, 3]])
    np.testing.assert_allclose(found.covariance[0], np.diag([0.01, 0.04, 9]))


@pytest.mark.parametrize(
    ("path", "name", "limit"),
    [(EXAMPLE, "MCParticles", 0.06), (ZH, "Particle", 0.02), (MIXED, "MCParticles", 0.3)],
)
def test_real_events_have_a_small_error_of_the_claimed_size(path, name, limit):
    edit = Editable(path)
    stable = np.flatnonzero(edit.column(name, "generatorStatus") == 1)
    first = stable[np.unique(edit.ids(name)[0][stable], return_index=True)[1]]  # beam radiation
    found = fit(load_events(path).tracks, edit.events)
    error = np.abs(found.position[:, 2] - edit.column(name, "vertex.z")[first])
    assert np.median(error) < limit
    assert 0.2 < np.median(error / np.sqrt(found.covariance[:, 2, 2])) < 1.5


def test_impact_parameters_are_signed_and_carry_the_vertex_error():
    tracks = one_track((0.1, 0, 1e-4, 2.0, 1.0))
    vertex = Vertices(np.array([[0.5, 0.3, 1.0]]), np.diag([0, 0.012**2, 0])[None])
    found = signed_impact(tracks, track_planes(tracks.helix), vertex)
    np.testing.assert_allclose(np.ravel(found), [-0.2, 1.5, 0.013, 0.005])


def test_the_authors_impact_parameters_on_their_test_point():
    tracks = one_track((0.05, 0.7, 1e-4, 0.12, 0.5), (0.003, 1e-4, 0, 0.004, 1e-4))
    found = authors_impact(tracks, Vertices(np.array([[0.004, 0, 0.1]]), np.zeros((1, 3, 3))))
    np.testing.assert_allclose(
        np.ravel(found), [0.04819873, 0.01722375, 0.00312985, 0.00432266], rtol=3e-6
    )


def test_repointing_restores_directions_under_the_wide_spread():
    def median_miss(conventions):
        events = load_events(MIXED, generated="auto")
        jets, taus = (
            build_jets(events, JetDefinition(conventions=conventions)),
            true_taus(events.generated),
        )
        taus = taus.take(np.isin(taus.decay_mode, (1, 2)))
        return np.median(
            geometry.delta_r(jets.p4[match(taus.event, taus.p4, jets.event, jets.p4)[0]], taus.p4)
        )

    assert median_miss("taureco@2") < 0.5 * median_miss("authors@1")


def test_only_showers_are_repointed():
    events = load_events(MIXED)
    particles = events.particles
    with_track, without = np.flatnonzero(particles.track >= 0)[:2]
    particles.charge[with_track], particles.track_count[without] = 0, 0  # a V0, and a lost track
    tokens = build_jets(events, JetDefinition()).tokens
    tokens = tokens.take(tokens.particle >= 0)
    is_turned = (tokens.p4[:, :3] != particles.p4[tokens.particle, :3]).any(axis=1)
    assert (is_turned == (tokens.charge == 0) & (tokens.track_count == 0)).all()


def test_the_inputs_vertex_is_used_only_on_request_and_gaps_are_counted():
    edit = Editable(events=3)
    rows = edit["PrimaryVertices"].parts[""]
    rows.offsets[:] = [0, 2, 2, 3]  # two vertices, none, one
    rows["type"][:], rows["position.z"][:] = [0, 2, 0], [5, 6, 7]
    fitted = build_jets(events_of(edit.chunk()), JetDefinition()).vertices.position[:, 2]
    events = events_of(edit.chunk(), vertices="PrimaryVertices")
    assert build_jets(events, JetDefinition()).vertices.position[:, 2].tolist() == [6, fitted[1], 7]
    assert np.abs(fitted).max() < 2
    assert events.oddities["events without a vertex in the input (fitted instead)"] == 1
