import numpy as np
import pytest
from helpers import EXAMPLE, ZH, jets_of, load_events, particle

from taureco.core.events import TAU_MASS, Events, Generated
from taureco.core.truth_codes import Channel
from taureco.reco.jet_definition import JetDefinition
from taureco.reco.labels import Identity, label_jets
from taureco.reco.tokens import Origin
from taureco.reco.truth import Products, authors_true_taus, decays, descent, true_taus
from taureco.reco.truth_record import channels_and_counts

CHARGES = {211: 1, 213: 1, 20213: 1, 24: 1, 321: 1, 11: -1, 13: -1, 15: -1}
PI0 = (111, 22, 22)


def decay(*daughters, also_linked=(), energy=None, by_geant=()):
    """A tau- at rest. A daughter is a PDG code, or a tuple of one and its own daughters.

    Particles are numbered depth first from 1. Each has px = 0.3 GeV, unless `energy` says so.
    """
    pdg, links = [15], [(0, number) for number in also_linked]

    def add(parent, item):
        code, *below = item if isinstance(item, tuple) else (item,)
        pdg.append(code)
        links.append((parent, number := len(pdg) - 1))
        for daughter in below:
            add(number, daughter)

    for daughter in daughters:
        add(0, daughter)
    parent, daughter = np.array(sorted(links)).T
    status = np.where(np.isin(np.arange(len(pdg)), parent), 2, 1)
    status[list(by_geant)] = 0
    p4 = np.array([[1.0, 0, 0, 1]]) * [[(energy or {}).get(n, 0.3)] for n in range(len(pdg))]
    p4[0] = 0, 0, 0, TAU_MASS
    charge = np.array([CHARGES.get(abs(code), 0) * np.sign(code) for code in pdg])
    zeros = np.zeros((len(pdg), 3))
    event, ids = np.zeros(len(pdg), int), np.zeros((len(pdg), 2), int)
    return Generated(event, np.array(pdg), status, charge, p4, zeros, ids, parent, daughter)


@pytest.mark.parametrize(
    ("daughters", "mode", "visible"),
    [
        ((-211,), 0, 1),
        ((-321, PI0), 1, 2),
        ((-211, (311, (310, 211, -211))), 1, 2),
        ((-211, 111, 111, 111), 2, 4),
        ((-211, -211, 211), 10, 3),
        ((-211, 111, 22), 15, 3),
        ((-211, -211, -211, 211, 211), 15, 5),
        # As Pythia 6, Whizard and Tauola write them.
        (((-213, -211, PI0),), 1, 2),
        (((-24, (-213, -211, PI0)),), 1, 2),
        (((-20213, (113, 211, -211), -211),), 10, 3),
        (((-20213, (-213, -211, PI0), PI0),), 2, 3),
        ((-211, (223, 211, -211, PI0)), 11, 4),
        ((-211, (223, PI0, 22)), 15, 3),
    ],
)
def test_decay_modes(daughters, mode, visible):
    taus = true_taus(decay(16, *daughters))
    assert (taus.decay_mode.tolist(), taus.charge.tolist()) == ([mode], [-1])
    assert taus.p4[0, 0] == pytest.approx(0.3 * visible)


def test_granddaughters_that_are_also_linked_as_daughters_count_once():
    taus = true_taus(decay(16, (-213, -211, PI0), also_linked=(3, 4, 5, 6)))
    assert taus.decay_mode.tolist() == [1]
    assert taus.p4[0, 0] == pytest.approx(0.6)


@pytest.mark.parametrize(("energy", "mode"), [(0.09, 0), (0.11, 15)])
def test_only_a_hard_photon_makes_a_decay_rare(energy, mode):
    generated = decay(16, -211, 22, energy={3: energy})
    assert true_taus(generated).decay_mode.tolist() == [mode]
    px, e = generated.p4[:, 0].copy(), generated.p4[:, 3].copy()
    generated.p4[:, 0], generated.p4[:, 3] = 2.6 * px + 2.4 * e, 2.4 * px + 2.6 * e  # a boost
    assert true_taus(generated).decay_mode.tolist() == [mode]


def test_leptonic_decays_and_copies_are_no_hadronic_taus():
    assert not len(true_taus(decay(16, 13, -14)))
    assert not len(true_taus(decay(16, (-24, 11, -12), 22)))
    assert true_taus(decay((15, 16, -211), 22)).row.tolist() == [1]


def test_geant4s_daughters_count_only_where_the_generator_gave_none():
    assert true_taus(decay(16, -211, 11, by_geant=[3])).decay_mode.tolist() == [0]
    assert true_taus(decay(16, (-213, -211, 111, 211), by_geant=[5])).decay_mode.tolist() == [1]
    assert true_taus(decay(16, -211, PI0, by_geant=range(1, 6))).decay_mode.tolist() == [1]


def test_a_record_with_a_loop_ends():
    generated = decay(16, (-213, (-213, -211, 111)))
    generated.parent, generated.daughter = np.r_[generated.parent, 3], np.r_[generated.daughter, 2]
    assert true_taus(generated).decay_mode.tolist() == [1]
    assert descent(generated, np.array([2])).tolist() == [-1, -1, 0, 0, 0, 0]


def test_the_authors_count_direct_daughters():
    assert authors_true_taus(decay(16, (-213, -211, PI0))).decay_mode.tolist() == [0]
    assert authors_true_taus(decay(16, -211, 22, energy={3: 0.01})).decay_mode.tolist() == [15]
    assert authors_true_taus(decay(16, 13, -14)).decay_mode.tolist() == [-1]
    assert authors_true_taus(decay(16, 13, -14, 22)).decay_mode.tolist() == [15]


def labelled(generated, particles, origins=None):
    jets, definition = jets_of(particles), JetDefinition()
    events = Events(1, None, None, generated=generated, origins=origins)
    labels, lost = label_jets(events, jets, definition)
    return labels.identity[np.argsort(jets.energy)].tolist(), len(lost), jets.tokens


def test_only_the_hardest_nearby_jet_is_the_tau_and_a_muon_is_background():
    particles = [particle(0.1, phi=0.3), particle(0.4, phi=-0.2), particle(5, phi=3)]
    for daughters, identity in (((-211,), Identity.TAU), ((13, -14), Identity.MUON)):
        assert labelled(decay(16, *daughters), particles)[:2] == ([0, identity, 0], 0)
    assert labelled(decay(16, -211), particles[2:])[:2] == ([0], 1)


def test_truth_links_pick_the_jet_that_holds_the_tau_and_label_its_tokens():
    generated = decay(16, -211, PI0, 211, energy={2: 5, 3: 3})
    generated.parent, generated.daughter = (  # the last pion is not the tau's
        links[generated.daughter != 6] for links in (generated.parent, generated.daughter)
    )
    particles = [particle(5, pdg=-211), particle(3, phi=0.05), particle(1, phi=0.1, pdg=211)]
    identities, lost, tokens = labelled(generated, particles, np.array([2, 4, 6]))
    assert (identities, lost) == ([Identity.TAU], 0)
    assert tokens.origin.tolist() == [Origin.PRONG, Origin.OWN, Origin.FOREIGN]
    assert labelled(generated, particles, np.array([6, 6, 6]))[:2] == ([Identity.OTHER], 1)


@pytest.mark.parametrize(
    ("seen", "neighbour", "is_tau"), [(4, 30, True), (1, 0.5, True), (1, 30, False)]
)
def test_a_jet_is_the_taus_if_it_holds_much_of_it_or_little_else(seen, neighbour, is_tau):
    particles = [particle(seen, pdg=-211), particle(neighbour, phi=0.1)]
    identities, lost, _ = labelled(decay(16, -211, energy={2: 5}), particles, np.array([2, -1]))
    assert (identities, lost) == ([is_tau], not is_tau)


@pytest.mark.parametrize("decoy", [particle(1, pdg=-211), particle(5, phi=0.03, pdg=-211)])
def test_the_prong_is_the_track_nearest_in_angle_and_momentum(decoy):
    particles = [particle(5.2, phi=0.001, pdg=-211), decoy]
    *_, tokens = labelled(decay(16, -211, energy={2: 5}), particles, np.array([2, 2]))
    assert tokens.origin.tolist() == [Origin.PRONG, Origin.OWN]


def test_the_authors_conventions_label_by_their_own_rule():
    events = Events(1, None, None, generated=decay(16, (-213, -211, PI0)))
    for conventions, mode in (("authors@1", 0), ("taureco@2", 1)):
        jets = jets_of([particle(1, pdg=-211)])
        labels, _ = label_jets(events, jets, JetDefinition(conventions=conventions))
        assert (labels.decay_mode.tolist(), labels.paper_class.tolist()) == ([mode], [1])
    with_muon = jets_of([particle(1, pdg=-211), particle(0.2, pdg=13)])
    assert label_jets(events, with_muon, JetDefinition())[0].paper_class.tolist() == [-1]


@pytest.mark.parametrize("path", [EXAMPLE, ZH])
def test_the_links_of_real_files_point_to_particles_of_the_same_momentum(path):
    events = load_events(path, with_origins=True, generated="auto")
    charged = np.flatnonzero((events.particles.charge != 0) & (events.particles.p4[:, 3] > 2))
    ratio = events.generated.p4[events.origins[charged], 0] / events.particles.p4[charged, 0]
    assert np.mean(np.abs(ratio - 1) < 0.05) > 0.8


@pytest.mark.parametrize(
    ("daughters", "channel", "counts"),
    [
        ((11, -12, 22), Channel.ELECTRON, (0, 0, 0, 0, 1)),
        ((13, -14), Channel.MUON, (0, 0, 0, 0, 0)),
        ((-321,), Channel.K, (0, 1, 0, 0, 0)),
        (((-213, -211, PI0),), Channel.PI_PI0, (1, 0, 1, 0, 0)),
        ((-211, 111, 111, 111), Channel.PI_3PI0, (1, 0, 3, 0, 0)),
        ((-211, 211, -211, 111), Channel.THREE_PI_PI0, (3, 0, 1, 0, 0)),
        ((-211, 311), Channel.OTHER, (1, 0, 0, 1, 0)),
        ((-211, 111, 22), Channel.OTHER, (1, 0, 1, 0, 1)),
    ],
)
def test_exclusive_channels(daughters, channel, counts):
    generated = decay(16, *daughters)
    found = channels_and_counts(Products(generated, decays(generated)))
    assert [values.item() for values in found.values()] == [channel, *counts]
