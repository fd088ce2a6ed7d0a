import numpy as np
import pytest
from helpers import MIXED, jets_of, load_events, particle

from taureco.model.batching import Batching, plan
from taureco.model.definitions import ListInput
from taureco.model.features.by_name import PAPER_FEATURES
from taureco.model.features.token_lists import list_input
from taureco.reco.baselines import counting, graded_counting, q_kappa
from taureco.reco.candidates import build_jets
from taureco.reco.clustering import cluster
from taureco.reco.jet_definition import JetDefinition
from taureco.reco.jet_frame import JetFrame
from taureco.reco.tokens import Role


def features(jets, names, **options):
    definition = ListInput(features=names, vectors="cartesian@1", **options)
    return list_input(jets, JetFrame.of(jets), definition).per_token["features"]


def test_table_1_on_a_hand_worked_jet():
    jets = jets_of([particle(1, phi=-0.1), particle(3, phi=0.05, pdg=-211)])
    jet_x, jet_y = np.cos(0.1) + 3 * np.cos(0.05), 3 * np.sin(0.05) - np.sin(0.1)
    d_phi, energy = 0.05 - np.arctan2(jet_y, jet_x), np.hypot(3, 0.13957)
    logs = np.log([3, energy, 3 / np.hypot(jet_x, jet_y), energy / (1 + energy)])
    pion, photon = features(jets, tuple(PAPER_FEATURES))
    np.testing.assert_allclose(
        pion, [0, d_phi, *logs, d_phi, -1, 0, 0, 0, 1, 0, 0, 0, 0, 0], atol=1e-6
    )
    assert photon[7:13].tolist() == [0, 0, 0, 1, 0, 0]


@pytest.mark.parametrize("flight", [2.0, -2.0])
def test_the_lifetime_sign_says_on_which_side_the_decay_is(flight):
    def prong(phi):  # from a decay that far along x
        return particle(
            5, phi=phi, pdg=211, d0=-flight * np.sin(phi), z0=0.0, d0_error=0.003, z0_error=0.003
        )

    assert (
        np.sign(features(jets_of([prong(0.1), prong(-0.1)]), ("dxy@1",))) == np.sign(flight)
    ).all()


def test_the_cap_keeps_the_hardest():
    jets = jets_of([particle(pt) for pt in (2, 9, 4, 7)])
    np.testing.assert_allclose(np.exp(features(jets, ("log_pt@1",), cap=2)), [[9], [7]], rtol=1e-6)


def test_both_fastjet_interfaces_find_the_same_jets():
    particles = load_events(MIXED).particles
    together = cluster(particles.p4, particles.event, 0.4, -1)
    for event in range(32):
        rows = particles.event == event
        alone = cluster(particles.p4[rows], particles.event[rows], 0.4, -1)
        np.testing.assert_array_equal(alone, together[rows] - together[rows].min())


def test_the_radius_is_an_angle():
    assert len(jets_of([particle(5, 0.3), particle(5, 0.69)])) == 1
    assert len(jets_of([particle(5, 0.3), particle(5, 0.71)])) == 2


def test_unused_tracks_join_jets_without_changing_their_momentum():
    events = load_events(MIXED)
    jets = build_jets(events, JetDefinition(conventions="taureco@1"))
    spare = jets.tokens.take(jets.tokens.role == Role.UNUSED_TRACK)
    assert len(spare) > 10
    assert not events.tracks.used[spare.track].any()
    assert jets.p4[:, 3].sum() == pytest.approx(events.particles.p4[:, 3].sum())


def test_a_halo_adds_the_neighbours_particles_and_not_the_jets_own_again():
    event = [particle(9), particle(1, phi=0.1), particle(5, phi=0.6), particle(2, phi=2)]
    jets = jets_of(event, event, halo=0.7)
    found = [sorted(zip(j.tokens.role, j.tokens.energy.round())) for j in map(jets.take, np.c_[:6])]
    expected = [[(0, 1), (0, 9), (2, 5)], [(0, 2)], [(0, 5), (2, 1), (2, 9)]]
    assert sorted(found) == sorted(expected * 2)


def test_only_nearby_jets_count_as_surroundings():
    jets = jets_of([particle(5), particle(5, phi=0.6)], [particle(5), particle(5, phi=1.3)])
    assert (jets.surroundings[:2, [0, 3]] > 0).all()
    assert not jets.surroundings[2:].any()


def test_counting_and_jet_charge():
    jets = jets_of(
        [particle(9, pdg=211), particle(4, pdg=-211), particle(1, pdg=-211), particle(2)]
    )
    assert q_kappa(jets) == pytest.approx((3 - 2 - 1) / 4)
    assert counting(jets).decay_mode.tolist() == [11]


def test_the_baseline_adds_up_charges_and_ranks_a_hard_near_miss_above_a_soft_track():
    three_prongs = [particle(20, pdg=211), particle(4, pdg=-211), particle(1, pdg=-211)]
    jets = jets_of(three_prongs, three_prongs[:2], [particle(2, pdg=211)], [particle(40, pdg=13)])
    found = graded_counting(jets)
    assert found.charge.tolist() == [-1, 1, 1, -1]
    assert counting(jets).charge[0] == 1
    np.testing.assert_allclose(found.score, [25 / 35, 0.35 * 24 / 34, 2 / 12, 0.35**3 * 0.8], 0.005)


def test_batches_hold_every_jet_once_with_next_to_no_padding():
    lengths = np.random.default_rng(0).geometric(0.3, 20_000).clip(max=20)
    batches = list(plan(lengths, Batching(tokens=512, free_padding=32)))
    assert sorted(np.concatenate([rows for rows, _ in batches])) == list(range(len(lengths)))
    assert all(
        lengths[rows].max() <= length and len(rows) * length <= 512 for rows, length in batches
    )
    assert sum(len(rows) * length for rows, length in batches) < 1.01 * lengths.sum()
    assert len(list(plan(np.array([1, 5, 3]), Batching(512, 32)))) == 1
