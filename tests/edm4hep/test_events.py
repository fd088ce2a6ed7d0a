import awkward as ak
import numpy as np
import pytest
import uproot
from helpers import (
    EXAMPLE,
    MIXED,
    RNTUPLE,
    ZH,
    Editable,
    assert_same_taus,
    events_of,
    load_events,
    needs_rntuple,
)

from taureco.core.events import Helix, Kind
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Catalog, Collection
from taureco.edm4hep.content import Content
from taureco.edm4hep.events import normalise
from taureco.edm4hep.events.loaders import HELIX
from taureco.edm4hep.source.file import EventFile
from taureco.errors import InputError
from taureco.reco import geometry


def test_particles_are_those_that_uproot_reads():
    tree, particles = uproot.open(MIXED)["events"], load_events(MIXED).particles
    pz, mass = (
        ak.flatten(tree[f"PandoraPFOs.{m}"].array()).to_numpy() for m in ("momentum.z", "mass")
    )
    np.testing.assert_array_equal(particles.p4[:, 2], pz)
    np.testing.assert_allclose(geometry.mass(particles.p4), mass, atol=1e-5)


@pytest.mark.parametrize("path", [MIXED, ZH])
def test_each_charged_particle_gets_its_own_track(path):
    events = load_events(path)
    charged = events.particles.take(events.particles.charge != 0)
    _, phi, omega, _, _ = events.tracks.take(charged.track).helix
    assert (np.sign(omega) == charged.charge).all()
    assert np.quantile(np.abs(geometry.wrapped(phi - geometry.phi(charged.p4))), 0.95) < 1e-4


def test_delphes_leptons_are_recognised_without_a_code():
    tree, kind = uproot.open(ZH)["events"], load_events(ZH).particles.kind
    for name, expected in (("Muon", Kind.MUON), ("Electron", Kind.ELECTRON)):
        assert (kind == expected).sum() == ak.count(tree[f"{name}_objIdx.index"].array()) > 0
    assert set(kind) == set(Kind)


def test_a_state_at_the_first_hit_gives_the_same_impact_parameters():
    with EventFile(EXAMPLE) as file:
        members = ("location", *HELIX, *schema.xyz("referencePoint"), "covMatrix.values")
        states = file.chunk(0, file.size).read("SiTracks_Refitted", "trackStates", members)
    helix, *_ = normalise.helices(
        Helix(*states.stack(*HELIX).T),
        states.stack(*schema.xyz("referencePoint")),
        states["covMatrix.values"],
    )
    helix = np.transpose(helix)
    at_ip, at_hit = helix[states["location"] == 1], helix[states["location"] == 2]
    assert np.median(np.abs(at_ip - at_hit)[:, [0, 3]], axis=0).max() < 0.01  # mm, from 13 mm away


@needs_rntuple
def test_rntuple_gives_the_same_taus(every_jet, example_taus):
    assert_same_taus(every_jet.reconstruct(RNTUPLE), example_taus[:8])


def test_a_subset_does_not_make_the_other_tracks_unused():
    edit = Editable(MIXED)
    hard = edit.column("PandoraPFOs", "energy") > 2
    edit.add_subset("Selected_PFOs", "PandoraPFOs", hard)
    whole, subset = events_of(edit.chunk()), events_of(edit.chunk(), particles="Selected_PFOs")
    np.testing.assert_array_equal(subset.particles.object_id, whole.particles.object_id[hard])
    np.testing.assert_array_equal(subset.tracks.used, whole.tracks.used)


def test_tracks_come_from_the_collection_that_the_particles_use():
    edit, plain = Editable(MIXED), load_events(MIXED)
    real = Collection.new("Other", schema.TRACK)
    edit["Other"] = Content(real, edit["SiTracks_Refitted"].parts)
    edit["SiTracks_Refitted"] = Editable(EXAMPLE, edit.events)["SiTracks_Refitted"]  # a decoy
    edit.column("PandoraPFOs", "collectionID", "tracks")[:] = real.id
    found = events_of(edit.chunk())
    np.testing.assert_array_equal(found.tracks.helix, plain.tracks.helix)
    np.testing.assert_array_equal(found.particles.track, plain.particles.track)


def test_the_tracks_option_repairs_links_to_an_unknown_collection():
    edit = Editable()
    edit.column("PandoraPFOs", "collectionID", "tracks")[:] = 7
    assert (events_of(edit.chunk()).particles.track == -1).all()
    repaired = events_of(edit.chunk(), tracks="SiTracks_Refitted")
    np.testing.assert_array_equal(repaired.particles.track, load_events(EXAMPLE).particles.track)


def test_an_ambiguous_collection_lists_the_candidates():
    edit = Editable()
    parts = edit.pop("PandoraPFOs").parts
    edit |= {name: Content(Collection.new(name, schema.PARTICLE), parts) for name in ("A", "B")}
    with pytest.raises(InputError, match="--particles one of: A, B"):
        events_of(edit.chunk())


def test_branches_find_their_collection_despite_underscores():
    catalog = Catalog(
        Collection.new(name, "") for name in ("SiTracks", "SiTracks_Refitted", "Muon")
    )
    branches = ("_SiTracks_Refitted_tracks", "_SiTracks_tracks", "Muon_objIdx", "GPIntKeys")
    assert list(map(catalog.owner, branches)) == ["SiTracks_Refitted", "SiTracks", "Muon", None]
