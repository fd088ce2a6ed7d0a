"""Prongs, vertices, leptons and truth, through files and arrays."""

import awkward as ak
import numpy as np
import pytest
import uproot
from helpers import EXAMPLE, MIXED, ZH, assert_same_taus, particle

import taureco
from taureco import Channel, DecayMode, TrueKind


@pytest.fixture(scope="module")
def events():
    return taureco.Reconstructor(truth=True).reconstruct_all(ZH)


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    taureco.run(ZH, path := tmp_path_factory.mktemp("related") / "taus.root", truth=True)
    return path


def test_files_of_both_formats_hold_what_arrays_hold(events, output, tmp_path):
    pytest.importorskip("pyarrow")
    taureco.run(ZH, tmp_path / "taus.parquet", truth=True)
    for path in (output, tmp_path / "taus.parquet"):
        for name, field in (("Taus", "taus"), ("TauLeptons", "leptons"), ("TauTruth", "true_taus")):
            assert_same_taus(taureco.read(path, name), events[field], 0)


def test_prongs_add_up_to_the_tau_and_point_to_their_tracks(events):
    taus, tree = events.taus, uproot.open(ZH)["events"]
    three = ak.flatten(taus[taus.decay_mode == DecayMode.THREE_H])
    assert ak.num(three.prongs).tolist() == [3] * len(three) != []
    assert ak.all(ak.sum(three.prongs.charge, axis=1) == three.charge)
    np.testing.assert_allclose(ak.sum(three.prongs.px, axis=1), three.charged.px, atol=1e-4)
    prongs = ak.flatten(taus.prongs, axis=2)
    assert ak.all(tree["ReconstructedParticles.momentum.x"].array()[prongs.particle] == prongs.px)
    first_link = tree["ReconstructedParticles.tracks_begin"].array()[prongs.particle]
    assert ak.all(tree["_ReconstructedParticles_tracks.index"].array()[first_link] == prongs.track)
    assert ak.all(ak.firsts(taus.prongs.track, axis=2) == taus.track)


def test_decay_vertices_are_near_the_true_ones_and_belong_to_their_taus(events, output):
    taus = events.taus[events.taus.flight_length_error > 0]
    assert ak.all(taus.decay_mode >= DecayMode.THREE_H)
    matched = taus[taus.true_index >= 0]
    miss = (matched.decay_vertex - events.true_taus[matched.true_index].decay_vertex).mag
    assert np.median(ak.flatten(miss)) < 0.25
    link = uproot.open(output)["events"]["_Taus_decayVertex.index"].array()
    assert ak.all((link >= 0) == (events.taus.flight_length_error > 0))
    vertices = taureco.read(output, "TauDecayVertices")[link[link >= 0]]
    assert ak.all(vertices.x == taus.decay_vertex.x)
    assert ak.all(vertices.chi2 == taus.decay_vertex_chi2)
    primary = taureco.read(output, "TauPrimaryVertex")[:, 0]
    assert ak.all(primary.z == events.taus.vertex.z)
    assert ak.max(abs(primary.covariance[:, 2, 2] ** 0.5 - events.taus.vertex_error.z)) < 1e-6


def test_the_primary_vertex_does_not_depend_on_the_working_point(events):
    every = taureco.Reconstructor(working_point="none").reconstruct(ZH)
    assert ak.all(every.vertex.z[:, 0] == events.taus.vertex.z)


def test_leptonic_decays_become_leptons_that_share_nothing_with_a_tau():
    events = taureco.Reconstructor(truth=True).reconstruct_all([EXAMPLE, MIXED, ZH])
    true = events.true_taus[(events.true_taus.decay_mode < 0) & (events.true_taus.energy > 5)]
    assert ak.mean(true.lepton_index >= 0) > 0.8
    true = true[true.lepton_index >= 0]
    leptons = events.leptons[true.lepton_index]
    assert ak.all(leptons.pdg == -true.charge * ak.where(true.channel == Channel.MUON, 13, 11))
    assert np.median(ak.flatten(abs(leptons.energy / true.energy - 1))) < 0.02
    for event in events:
        assert not {*ak.flatten(event.taus.particles)} & {*ak.flatten(event.leptons.particles)}


def test_a_lepton_gains_the_photons_within_its_cone():
    track = {"d0": 0.05, "z0": 0.0, "d0_error": 0.003, "z0_error": 0.003}
    none = dict.fromkeys(track, np.nan)
    event = [particle(30, pdg=13, **track), *(particle(0.5, phi=p, **none) for p in (0.09, 0.12))]
    ((muon,),) = taureco.Reconstructor().reconstruct_all(ak.Array([event])).leptons
    assert (muon.pdg, muon.charge, sorted(muon.particles)) == (13, -1, [0, 1])
    assert (muon.bare.energy, muon.energy) == pytest.approx((30, 30.5), abs=1e-3)


def test_every_generator_tau_is_recorded_and_linked_both_ways(events):
    true, taus = events.true_taus, events.taus
    assert ak.all(ak.sum(true.mother_pdg == 25, axis=1) == 2)
    assert ak.max(abs(true.full.mass - 1.777)) < 0.01
    assert ak.max(abs((true.charged + true.neutral).px - true.px)) < 1e-3
    flight = true.decay_vertex - true.vertex
    assert np.median(ak.flatten((flight.unit() - true.full.to_Vector3D().unit()).mag)) < 1e-3
    pdg = uproot.open(ZH)["events"]["Particle.PDG"].array()
    assert ak.all(pdg[true.generated_index] == -15 * true.charge)
    assert ak.all((true.decay_mode == DecayMode.H_PI0)[true.channel == Channel.PI_PI0])
    found = true[true.tau_index >= 0]
    assert ak.all(taus[found.tau_index].true_kind == TrueKind.TAU)
    assert ak.all(true[taus[found.tau_index].true_index].px == found.px)


def test_a_fake_says_what_it_was():
    taus = taureco.Reconstructor(working_point="none", truth=True).reconstruct(MIXED)
    pairs, quarks = (ak.flatten(part[part.energy > 5]) for part in (taus[:24], taus[24:]))
    assert ak.mean(quarks.true_kind == TrueKind.HADRONS) > 0.8
    for probability, kind in (
        ("anti_muon", TrueKind.TAU_MUON),
        ("anti_electron", TrueKind.TAU_ELECTRON),
    ):
        assert (
            ak.mean(pairs.true_kind[(pairs[probability] < 0.01) & (pairs.leading.p > 5)] == kind)
            > 0.7
        )


def test_every_particle_is_in_one_tau_or_in_the_rest_and_some_neighbours_are_given_back(output):
    taus, rest = taureco.read(output), taureco.read(output, "TauRest")
    both = ak.sort(ak.concatenate([ak.flatten(taus.particles, axis=2), rest.index], axis=1))
    energy = uproot.open(ZH)["events"]["ReconstructedParticles.energy"].array()
    assert both.tolist() == ak.local_index(energy).tolist()
    own = ak.unflatten(
        energy[ak.flatten(taus.particles, axis=2)], ak.ravel(ak.num(taus.particles, 2)), axis=1
    )
    left_out = ak.flatten(taus.jet.energy - ak.sum(own, axis=2))
    assert ak.min(left_out) > -0.1  # Delphes stores kaons with their own mass in the energy
    assert ak.count_nonzero(left_out > 0.5) >= 2
