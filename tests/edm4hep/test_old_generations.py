"""Old files are read rightly, and their outputs lose nothing. uproot reads the outputs."""

import numpy as np
import pytest
import uproot
from old_files import CELL, ENCODING, GENERATIONS, JET_TAGS, collections, fill_parameters, old_file

import taureco
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import collection_id
from taureco.edm4hep.metadata import write_metadata
from taureco.edm4hep.source import catalog_from_branches, guessed_ids
from taureco.edm4hep.source.file import EventFile

PARTICLES = "ReconstructedParticles"


class Converted:
    def __init__(self, source, path, **options):
        options = {"model": "baseline", "working_point": "none", "warn": False} | options
        self.summary, self.path = taureco.run(source, path, **options), path
        self.file = uproot.open(path)
        with EventFile(path) as file:
            self.catalog = file.catalog

    def __getitem__(self, branch):
        return self.file["events"][branch].array().tolist()

    def links(self, branch):
        """Each event's (collection, index), or None for a null link."""
        names = {collection_id(name): name for name in collections()} | {
            collection_id("Taus"): "Taus"
        }
        return [
            [(names[number], index) if index >= 0 else None for number, index in zip(*event)]
            for event in zip(self[f"{branch}.collectionID"], self[f"{branch}.index"])
        ]

    def lists(self, name, part, values):
        ranges = zip(self[f"{name}.{part}_begin"], self[f"{name}.{part}_end"], values)
        return [[side[a:b] for a, b in zip(begins, ends)] for begins, ends, side in ranges]

    def related(self, name, part):
        return self.lists(name, part, self.links(f"_{name}_{part}"))

    def parameters(self, category):
        return [
            {
                key: values
                for kind in ("Int", "Float", "Double", "String")
                for key, values in zip(frame[f"GP{kind}Keys"], frame[f"GP{kind}Values"])
            }
            for frame in self.file[category].arrays(filter_name="GP*").tolist()
        ]


@pytest.fixture(scope="module", params=GENERATIONS)
def generation(request):
    return request.param


@pytest.fixture(scope="module")
def source(generation, tmp_path_factory):
    return old_file(tmp_path_factory.mktemp("old") / "old.root", generation)


@pytest.fixture(scope="module")
def converted(source, generation):
    chunk_size = 2 if "winter" in generation else None
    return Converted(source, source.with_name("new.root"), truth=True, chunk_size=chunk_size)


def test_it_is_read_under_todays_names(source):
    with EventFile(source) as file:
        read = file.chunk(0, 3).read
        particles = read(PARTICLES, "", ["PDG", "charge"])
        assert particles["PDG"].tolist() == [0, 22, 130, 13, -11]
        assert particles["charge"].tolist() == [1, 0, 0, -1, 1]
        assert read("Vertices", "", ["type"])["type"].tolist() == [0, 2, 2]
        assert read("EFlowPhoton", "subdetectorEnergies", [""])[""].tolist() == [6, 2]
        covariance = read("EFlowTrack", "trackStates", ["covMatrix.values"])["covMatrix.values"]
        assert covariance.shape == (3, 21)
        assert covariance[0, :15] == pytest.approx(1e-4 * np.arange(1, 16))
        assert file.catalog["Muon"].is_subset
        assert not file.is_current


def test_nothing_is_lost_and_every_type_is_of_schema_2(converted):
    assert converted.summary.not_carried == []
    assert collections().keys() <= converted.catalog.keys()
    for collection in converted.catalog.values():
        is_user_data = collection.type.startswith("podio::UserDataCollection")
        assert is_user_data or (collection.type[:9], collection.schema) == ("edm4hep::", 2)


def test_particles_keep_their_values_and_relations(converted):
    assert converted[f"{PARTICLES}.PDG"] == [[0, 22, 130], [], [13, -11]]
    tracks = [[[("EFlowTrack", 0)], [], []], [], [[("EFlowTrack", 1)], [("EFlowTrack", 0)]]]
    assert converted.related(PARTICLES, "tracks") == tracks
    assert converted.related(PARTICLES, "clusters")[0] == [[], [("EFlowPhoton", 1)], []]
    assert converted.related("Particle", "daughters")[0][0] == [("Particle", 1), ("Particle", 2)]
    assert converted.links("Muon_objIdx") == [[], [], [(PARTICLES, 0)]]
    assert converted["magFieldBz"] == [[2], [], [2]]


def test_each_particle_id_names_its_particle_and_a_shared_one_is_copied(converted):
    assert converted["ParticleIDs.type"] == [[0, 1, 2, 3, 2], [], [4]]
    assert converted["ParticleIDs.PDG"] == [[0, 211, 0, 0, 0], [], [-11]]
    owners = [("Jet", 0), (PARTICLES, 0), (PARTICLES, 0), None, ("Jet", 0)]
    assert converted.links("_ParticleIDs_particle") == [owners, [], [(PARTICLES, 1)]]
    parameters = converted.lists("ParticleIDs", "parameters", converted["_ParticleIDs_parameters"])
    assert parameters == [[JET_TAGS, [], [7], [], [7]], [], [[]]]
    assert converted.links("ParticleIDs_used_objIdx") == [[("ParticleIDs", 2)], [], []]


def test_what_tracks_held_becomes_collections(converted, generation):
    assert converted["EFlowTrack_dQdx.dQdx.value"] == [[], [], [0.5]]
    assert converted["EFlowTrack_dQdx.dQdx.error"] == [[], [], [0.125]]
    assert converted.links("_EFlowTrack_dQdx_track") == [[], [], [("EFlowTrack", 1)]]
    assert converted["EFlowTrack_radiusOfInnermostHit"] == [[12], [], [0, 0]]
    if generation == "spring2021":
        assert converted["EFlowPhoton_hitContributions"] == [[0.5], [], []]
    else:
        assert converted["EFlowTrack_dNdx.dQdx.value"] == [[1200, 3], [], [900]]
        assert converted["EFlowTrack_dNdx.dQdx.type"] == [[0, 1], [], [0]]
        tracks = [[("EFlowTrack", 0)] * 2, [], [("EFlowTrack", 1)]]
        assert converted.links("_EFlowTrack_dNdx_track") == tracks


def test_hits_are_converted(converted):
    assert converted.catalog["TrackerHits"].type == "edm4hep::TrackerHit3DCollection"
    assert converted["TrackerHits.cellID"] == [[CELL, 0], [], [0]]
    assert converted["TrackerHits.covMatrix.values[6]"][2] == [[1, 2, 3, 4, 5, 6]]
    hits = [("TrackerHits", 0), ("TrackerHits", 1)]
    assert converted.related("EFlowTrack", "trackerHits") == [[hits], [], [[], hits[:1]]]
    assert converted.related("EFlowPhoton", "hits")[0] == [[], [("CalorimeterHits", 0)]]
    assert converted["SimHits.eDep"] == [[0.25], [], []]
    assert converted.links("_SimHits_particle")[0] == [("Particle", 1)]


def test_the_relations_of_vertices_are_turned_round(converted):
    assert converted.links("_Jet_decayVertex") == [[("Vertices", 0)], [], []]
    assert converted.links(f"_{PARTICLES}_decayVertex")[0] == [None] * 3
    daughters = [(PARTICLES, 0), (PARTICLES, 1)]
    assert converted.related("Vertices", "particles") == [[daughters, []], [], [[]]]
    assert converted.links(f"_{PARTICLES}_startVertices_from") == [[("Vertices", 1)], [], []]
    assert converted.links(f"_{PARTICLES}_startVertices_to") == [[(PARTICLES, 0)], [], []]
    assert converted["Vertices_probability"] == [[0.25, 0.5], [], [0]]
    assert converted.links("_AtVertex_from")[0] == [("Vertices", 0)]
    assert converted.links("_AtVertex_to")[0] == [(PARTICLES, 1)]


def test_links_are_of_the_kind_that_podio_1_2_reads(converted):
    for name in ("MCRecoAssociations", "TauMCLink"):
        assert converted.catalog[name].type == "edm4hep::RecoMCParticleLinkCollection"
        stored = converted.file["events"][name].member("fClassName")
        assert stored == "vector<edm4hep::RecoMCParticleLinkData>"
    assert converted.links("_MCRecoAssociations_from") == [[(PARTICLES, 0)], [], [(PARTICLES, 0)]]
    assert converted.links("_MCRecoAssociations_to") == [[("Particle", 1)], [], [("Particle", 0)]]
    assert converted.links("_TauMCLink_to") == [[("Particle", 0)], [], []]


def test_parameters_of_events_runs_and_collections_are_converted(converted, generation):
    events = [{"weight": [0.5, 2], "process": ["τ pairs"]}, {}, {"seed": [7]}]
    assert converted.parameters("events") == events
    assert converted.parameters("runs") == [{"runNumber": [12], "detector": ["IDEA"]}]
    assert converted.parameters("metadata")[0]["TrackerHits__CellIDEncoding"] == [ENCODING]
    if not GENERATIONS[generation].has_frames:
        options = [{"gaudiConfigOptions": ["a = 1"]}]
        assert converted.parameters("configuration_metadata") == options


def test_what_has_no_place_is_named_if_it_holds_anything(tmp_path, out):
    content = collections()
    content["EFlowPhoton"][1][0][0]["particleIDs"] = [("ParticleIDs", 3)]
    content["TrackerHits"][1][2][0]["rawHits"] = [{"index": 1}]
    converted = Converted(old_file(tmp_path / "old.root", content=content), out)
    assert converted.summary.not_carried == ["EFlowPhoton.particleIDs", "TrackerHits.rawHits"]


def test_event_parameters_beside_a_skimmed_tree_are_not_guessed_at(tmp_path, out, monkeypatch):
    def with_a_further_event(tree, name, frames):
        fill_parameters(tree, name, [{"seed": [1]}, *frames])

    monkeypatch.setattr("old_files.fill_parameters", with_a_further_event)
    converted = Converted(old_file(tmp_path / "old.root", "before frames"), out)
    assert converted.summary.not_carried == ["the object evt_metadata"]
    assert converted.parameters("events") == [{}] * 3


def test_slimming_one_side_branch_does_not_shift_the_others(tmp_path, out):
    source = old_file(tmp_path / "old.root", without=["EFlowTrack_0", "EFlowPhoton_0"])
    converted = Converted(source, out)
    assert converted.related("EFlowTrack", "trackerHits")[2] == [[], [("TrackerHits", 0)]]
    assert converted.related("EFlowPhoton", "hits")[0] == [[], [("CalorimeterHits", 0)]]
    assert converted["_EFlowPhoton_subdetectorEnergies"][0] == [6, 2]


def test_a_collection_may_be_named_like_a_side_branch(tmp_path, out):
    content = collections()
    content |= {"Jet_2": content["Jet"], "Jet_0": content["magFieldBz"]}
    converted = Converted(old_file(tmp_path / "old.root", content=content), out)
    assert (converted["Jet_2.mass"], converted["Jet_0"]) == ([[1], [], []], [[2], [], [2]])


def test_without_a_table_an_id_first_met_late_is_still_found(tmp_path, out, monkeypatch):
    for module in (guessed_ids, catalog_from_branches):
        monkeypatch.setattr(module, "EVENTS_AT_ONCE", 1)
    content = {name: (kind, events[::-1]) for name, (kind, events) in collections().items()}
    content["Generated"] = ("subset", [[], [], [("Particle", 2)]])
    converted = Converted(old_file(tmp_path / "old.root", "winter2023 slimmed", content), out)
    assert converted.related(PARTICLES, "clusters")[2] == [[], [("EFlowPhoton", 1)], []]
    assert converted.catalog["Generated"].type == schema.MC_PARTICLE


def test_files_merged_with_contradicting_ids_are_refused(tmp_path, monkeypatch):
    def twice(tree, metadata):
        write_metadata(tree, metadata)
        catalog = metadata.categories["events"]
        first, second, *_ = catalog.values()
        catalog[first.name] = type(first)(first.name, second.id, "")
        write_metadata(tree, metadata)

    monkeypatch.setattr("old_files.write_metadata", twice)
    with pytest.raises(taureco.TaurecoError, match=f"same ID to Jet and {PARTICLES}"):
        EventFile(old_file(tmp_path / "merged.root"))


@pytest.mark.parametrize(
    ("options", "suffixes"),
    [
        ({"keep": "EFlowTrack"}, {"", "_dNdx", "_dQdx", "_radiusOfInnermostHit"}),
        ({"drop": "EFlowTrack"}, set()),
        ({"keep": "EFlowTrack_dNdx"}, {"_dNdx"}),
        ({"drop": "EFlowTrack_d*"}, {"", "_radiusOfInnermostHit"}),
    ],
)
def test_new_collections_follow_the_one_that_they_came_out_of(options, suffixes, tmp_path, out):
    converted = Converted(old_file(tmp_path / "old.root"), out, **options)
    found = {
        name.removeprefix("EFlowTrack") for name in converted.catalog if "Track_" in name + "_"
    }
    assert (found, converted.summary.not_carried) == (suffixes, [])


def test_old_files_with_different_ids_are_joined(tmp_path, out):
    reordered = dict(reversed(collections().items()))
    sources = [old_file(tmp_path / "a.root"), old_file(tmp_path / "b.root", content=reordered)]
    converted = Converted(sources, out)
    assert converted.links("Muon_objIdx") == [[], [], [(PARTICLES, 0)]] * 2
    assert len(converted.parameters("runs")) == 2


def test_an_old_file_that_lacks_a_branch_is_not_joined(tmp_path, out):
    slimmed = old_file(tmp_path / "b.root", without=["MCRecoAssociations#1"])
    with pytest.raises(taureco.TaurecoError, match="lacks MCRecoAssociations#1"):
        Converted([old_file(tmp_path / "a.root"), slimmed], out)
