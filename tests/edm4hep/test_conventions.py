"""What Pandora and Delphes store in their own ways."""

import awkward as ak
import numpy as np
import pytest
from helpers import MIXED, ZH, Editable, events_of, jets_of, particle

import taureco
from taureco.edm4hep.content import link_columns
from taureco.edm4hep.events import normalise
from taureco.model.domain_flags import Flag
from taureco.reco.candidates import build_jets
from taureco.reco.jet_definition import JetDefinition
from taureco.reco.tokens import Role


@pytest.mark.parametrize(("path", "name"), [(MIXED, "PandoraPFOs"), (ZH, "ReconstructedParticles")])
def test_neutrals_have_the_energy_that_the_file_stores(path, name):
    edit = Editable(path)
    tokens = build_jets(events_of(edit.chunk()), JetDefinition()).tokens
    neutral = tokens.take(tokens.charge == 0)
    np.testing.assert_allclose(neutral.energy, edit.column(name, "energy")[neutral.particle], 1e-4)


def test_released_conventions_still_add_the_neutron_mass():
    edit = Editable(MIXED)
    jets = build_jets(events_of(edit.chunk()), JetDefinition(conventions="taureco@1"))
    assert jets.energy.sum() > edit.column("PandoraPFOs", "energy").sum() + 10


@pytest.mark.parametrize("softer_by", [0.5, 1.5, 20])
def test_a_particle_gets_the_track_that_fits_it_whatever_the_order(softer_by):
    edit = Editable(ZH, events=1)
    plain = events_of(edit.chunk()).particles
    charged = np.flatnonzero(plain.track >= 0)
    hard, decoy = charged[np.argsort(plain.p4[charged, 3])[[-1, 0]]]
    for name in ("phi", "tanLambda", "omega"):
        values = edit.column("EFlowTrack", name, "trackStates")
        states = edit.column("EFlowTrack", "trackStates_begin")[plain.track[[decoy, hard]]]
        values[states[0]] = values[states[1]] * (softer_by if name == "omega" else 1)
    ids = edit.ids("EFlowTrack")[1][plain.track[[decoy, hard]]]
    edit["ReconstructedParticles"].add_many("tracks", np.array([hard, hard]), link_columns(ids))
    events = events_of(edit.chunk())
    for conventions, wanted in (("taureco@2", hard), ("taureco@1", decoy)):
        tokens = build_jets(events, JetDefinition(conventions=conventions)).tokens
        assert tokens.track[tokens.particle == hard].tolist() == [plain.track[wanted]]


@pytest.mark.parametrize("mass", [-5, np.nan, 1e30])
def test_an_impossible_mass_counts_as_zero(mass):
    p4, _ = normalise.four_momenta(np.array([[3.0, 0, 4]]), np.array([mass]))
    assert p4.tolist() == [[3, 0, 4, 5]]


def test_soft_tracks_far_from_the_vertex_change_neither_it_nor_the_jets():
    events = events_of(Editable(MIXED).chunk())
    expected, rng = build_jets(events, JetDefinition()), np.random.default_rng(0)
    tracks = events.tracks
    extra = tracks.take(np.arange(len(tracks)).repeat(5))
    extra.used[:], extra.omega[:] = False, 2e-3  # 0.3 GeV
    extra.z0 += rng.uniform(200, 240, len(extra))
    both = type(tracks).concatenate([tracks, extra])
    order = np.argsort(both.event, kind="stable")
    events.tracks, place = both.take(order), np.r_[np.argsort(order), -1]
    events.particles.track = place[events.particles.track]
    found = build_jets(events, JetDefinition())
    np.testing.assert_allclose(found.vertices.position, expected.vertices.position, atol=1e-9)
    assert (found.tokens.role == Role.UNUSED_TRACK).sum() == (~expected.is_constituent).sum()


def test_particles_without_any_type_are_flagged():
    pion = particle(20, pdg=211)
    taus = taureco.Reconstructor(working_point="none")
    with pytest.warns(taureco.TaurecoWarning, match="no PDG code and no mass"):
        found = taus.reconstruct(ak.Array([[pion]] + [[pion | {"pdg": 0, "mass": 0.0}]] * 3))
    assert (ak.flatten(found.flags) & Flag.NO_PARTICLE_TYPE.value > 0).tolist() == [0, 1, 1, 1]
    assert jets_of([particle(5, pdg=22) | {"pdg": 0}]).tokens.is_identified.all()
