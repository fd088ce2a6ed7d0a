"""Real podio reads the outputs, and the frame adapter agrees with `taureco run`."""

import gc
import shutil
import subprocess

import awkward as ak
import pytest
import uproot
from current_files import BASELINE, current_file
from every_type import EVERY_TYPE
from helpers import (
    EXAMPLE,
    MIXED,
    REPOSITORY,
    RNTUPLE,
    SAMPLES,
    ZH,
    assert_same_taus,
    needs_samples,
    python,
)
from old_files import CELL, ENCODING, GENERATIONS, JET_TAGS, old_file
from stack_inputs import IS_RECENT_PODIO, readable

if not shutil.which("podio-dump"):
    pytest.skip("podio and EDM4hep are not set up", allow_module_level=True)

import edm4hep
import podio
import ROOT
from taureco_key4hep.frames import TauFinder

import taureco
from taureco.edm4hep.source.file import EventFile

pytestmark = pytest.mark.filterwarnings("ignore::taureco.TaurecoWarning")
ROOT.gSystem.Load("libedm4hepUtils")
ROOT.gInterpreter.Declare('#include "edm4hep/utils/ParticleIDUtils.h"')
EXAMPLE, MIXED, ZH = map(readable, (EXAMPLE, MIXED, ZH))
needs_recent_podio = pytest.mark.skipif(
    not IS_RECENT_PODIO, reason="this podio cannot read the input"
)
SAMPLE_PREFIXES = [
    "delphes_winter",
    "delphes_spring",
    "clic",
    "ild",
    "example_podio-1.1",
    *(
        pytest.param(prefix, marks=needs_recent_podio)
        for prefix in ("cld_fullsim_Hbb", "example_podio-1.2", "example_podio-1.7_")
    ),
]


def events(path):
    """Each event's collections, all of which podio must be able to build."""
    reader = podio.reading.get_reader(str(path))
    with EventFile(path) as file:
        # EDM4hep 1.0 gave up two types, which it skips in the input too.
        names = [c.name for c in file.catalog.values() if "edm4hep::Generator" not in c.type]
    for frame in reader.get("events"):
        yield {name: frame.get(name) for name in names}


def dump(path, *options):
    return subprocess.run(
        ["podio-dump", "-d", *options, path], capture_output=True, text=True, check=True
    ).stdout


def _prong(prong):
    related = (
        next((o.id().index for o in r), -1) for r in (prong.getTracks(), prong.getParticles())
    )
    return prong.getMomentum().x, prong.getCharge(), *related


def assert_podio_follows_leptons_and_truth(path):
    leptons, true = (taureco.read(path, name).tolist() for name in ("TauLeptons", "TauTruth"))
    for event, leptons_here, true_here in zip(events(path), leptons, true, strict=True):
        for identified, values in zip(event["TauLeptonID"], leptons_here, strict=True):
            lepton = identified.getParticle()
            assert (lepton.getPDG(), lepton.getMomentum().x) == (values["pdg"], values["px"])
            assert [p.id().index for p in lepton.getParticles()] == values["particles"]
            assert lepton.getTracks(0).id().index == values["track"]
        for identified, values in zip(event["TauTruthID"], true_here, strict=True):
            places = ("Taus", values["tau_index"]), ("TauLeptons", values["lepton_index"])
            expected = [event[name][index] for name, index in places if index >= 0]
            assert list(identified.getParticle().getParticles()) == expected
    assert any(true)


def assert_podio_agrees(path, particles):
    reader, expected = podio.reading.get_reader(str(path)), taureco.read(path)
    metadata = reader.get("metadata")[0]
    stored = edm4hep.utils.PIDHandler.getAlgoInfo(metadata._frame, "TauID")
    meta = stored.value()  # a reference: the optional must outlive it
    assert len(reader.get("events")) == len(expected)
    for frame, taus in zip(reader.get("events"), expected.tolist()):
        handler, inputs = edm4hep.utils.PIDHandler(), frame.get(particles)
        handler.addColl(frame.get("TauID"), meta)
        place = handler.getParamIndex(meta.algoType(), "anti_muon").value()
        for tau, values in zip(frame.get("Taus"), taus, strict=True):
            found = handler.getPID(tau, meta.algoType())
            identified = found.value()
            assert (tau.getMomentum().x, tau.getCharge()) == (values["px"], values["charge"])
            assert (identified.getType(), identified.getParameters(place)) == (
                values["decay_mode"],
                values["anti_muon"],
            )
            assert [p.getEnergy() for p in tau.getParticles()] == [
                inputs[i].getEnergy() for i in values["particles"]
            ]
            assert all(track.trackStates_size() for track in tau.getTracks())
            vertex = tau.getDecayVertex()
            assert vertex.isAvailable() == (values["flight_length_error"] > 0)
            if vertex.isAvailable():
                assert vertex.isSecondary()
                assert vertex.getPosition().z == values["decay_vertex"]["z"]
                assert [_prong(p) for p in vertex.getParticles()] == [
                    (p["px"], p["charge"], p["track"], p["particle"]) for p in values["prongs"]
                ]
        (primary,) = frame.get("TauPrimaryVertex")
        assert primary.isPrimary()
        for values in taus:
            assert primary.getCovMatrix()[5] == pytest.approx(
                values["vertex_error"]["z"] ** 2, 1e-5
            )
    assert ak.count(expected.score) > 0


@pytest.mark.parametrize(
    ("source", "particles"),
    [
        (MIXED, "PandoraPFOs"),
        pytest.param(RNTUPLE, "PandoraPFOs", marks=needs_recent_podio),
        (ZH, "ReconstructedParticles"),
    ],
)
def test_values_relations_and_carried_collections(source, particles, out):
    taureco.run(source, out, chunk_size=5, truth=True)
    assert_podio_agrees(out, particles)
    assert_podio_follows_leptons_and_truth(out)
    original = EXAMPLE if source == RNTUPLE else source  # not every podio is built for RNTuple
    before, after = (set(dump(path, "-e", "6").split("\n\n")[3:]) for path in (original, out))
    assert len(before) > 9
    assert len(before - after) <= 1  # the block with the title of the event


@needs_samples
@pytest.mark.parametrize("prefix", SAMPLE_PREFIXES)
def test_outputs_of_every_generation_open(prefix, out):
    (source,) = (SAMPLES / "formats").glob(f"{prefix}*")
    taureco.run(source, out, working_point="none", truth=prefix != "ild")
    assert "TauID" in dump(out)
    if prefix != "ild":
        links = taureco.read(out, "TauMCLink").true.tolist()
        found = [[link.getTo().id().index for link in event["TauMCLink"]] for event in events(out)]
        assert found == links
    names = {"delphes": "ReconstructedParticles", "example": "ReconstructedParticleCollection"}
    assert_podio_agrees(out, names.get(prefix.partition("_")[0], "PandoraPFOs"))


@needs_samples
def test_a_real_old_file_keeps_its_tags_dndx_and_hits(out):
    source = SAMPLES / "formats/delphes_winter2023.root"
    taureco.run(source, out, chunk_size=37)
    tree = uproot.open(source)["events"]
    names = "Jet#3.index ParticleIDs.parameters_begin ParticleIDs.parameters_end ParticleIDs_0"
    more = "EFlowTrack_2.value EFlowTrack#0.index TrackerHits.position.z"
    stored = zip(*(tree[name].array().tolist() for name in (*names.split(), *more.split())))
    for event, (listed, begin, end, tags, dndx, links, z) in zip(events(out), stored, strict=True):
        for jet, index in zip(event["Jet"], listed, strict=True):
            assert event["ParticleIDs"][index].getParticle() == jet
            assert (
                list(event["ParticleIDs"][index].getParameters()) == tags[begin[index] : end[index]]
            )
        found = [(m.getTrack(), m.getDQdx().value) for m in event["EFlowTrack_dNdx"]]
        assert found == list(zip(event["EFlowTrack"], dndx))
        found = [hit.getPosition().z for t in event["EFlowTrack"] for hit in t.getTrackerHits()]
        assert found == [z[index] for index in links]


@pytest.mark.parametrize("generation", GENERATIONS)
def test_converted_values_and_relations(generation, tmp_path, out):
    taureco.run(old_file(tmp_path / "old.root", generation), out, truth=True, **BASELINE)
    assert [len(event["Muon"]) for event in events(out)] == [0, 0, 1]
    reading = events(out)
    event = next(reading)
    (jet,), pion, ids = event["Jet"], event["ReconstructedParticles"][0], event["ParticleIDs"]
    assert (ids[0].getParticle(), list(ids[0].getParameters())) == (jet, JET_TAGS)
    assert [used.getParticle() for used in event["ParticleIDs_used"]] == [pion]
    hits = pion.getTracks(0).getTrackerHits()
    assert [(hit.getCellID(), hit.getPosition().x) for hit in hits] == [(CELL, 12), (0, 2000)]
    if generation != "spring2021":
        measured = [(m.getDQdx().type, m.getDQdx().value) for m in event["EFlowTrack_dNdx"]]
        assert measured == [(0, 1200), (1, 3)]
    assert list(event["EFlowTrack_radiusOfInnermostHit"]) == [12]
    assert jet.getDecayVertex().getParticles(0) == pion
    assert event["ReconstructedParticles_startVertices"][0].getFrom().isPrimary()
    assert event["MCRecoAssociations"][0].getTo() == event["SimHits"][0].getParticle()
    assert event["TauMCLink"][0].getTo().getPDG() == -15
    reader = podio.reading.get_reader(str(out))
    assert reader.get("events")[0].get_parameter("weight") == [0.5, 2]
    assert reader.get("runs")[0].get_parameter("detector") == "IDEA"
    assert reader.get("metadata")[0].get_parameter("TrackerHits__CellIDEncoding") == ENCODING


def test_joined_files_of_podio_1_1(tmp_path, out):
    sources = [
        current_file(tmp_path / f"{n}.root", frames={"runs": n}, metadata=[{"sumW": [float(n)]}])
        for n in (5, 700)
    ]
    taureco.run(sources, out, truth=True, **BASELINE)
    assert [event["TauMCLink"][0].getTo().getPDG() for event in events(out)] == [-15] * 4
    reader = podio.reading.get_reader(str(out))
    assert [run.get("RunHeader")[0].getRunNumber() for run in reader.get("runs")] == [5, 700]
    assert reader.get("metadata")[0].get_parameter("sumW") == 705


def test_the_committed_file_of_every_type():
    """Member number m of object number i is 10 i + m."""
    sizes = [{len(found) for found in event.values()} for event in events(EVERY_TYPE)]
    assert sizes == [{1, 2}, {0}, {1}]
    reading = events(EVERY_TYPE)
    event = next(reading)
    particle = event["ReconstructedParticle"][1]
    assert (particle.getPDG(), particle.getMomentum().z, particle.getMass()) == (10, 14, 19)
    assert event["Subset"][0] == event["ParticleID"][0].getParticle() == particle
    assert particle.getTracks(1).getTrackStates(1).covMatrix[20] == 40
    assert event["RecDqdx"][1].getDQdx().value == 11
    assert event["TrackerHitPlane"][1].getV().b == 19
    assert event["RecoMCParticleLink"][1].getTo().getMomentum().x == 22
    assert list(event["EventHeader"][1].getWeights()) == [0, 10]
    reader = podio.reading.get_reader(str(EVERY_TYPE))
    assert reader.get("events")[0].get_parameter("text") == ["τ", "x" * 300]


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (MIXED, {"truth": True, "vertices": "auto"}),
        (ZH, {"exclude": "Muon"}),
        (ZH, {"jets": "Jet", "model": "hps"}),
    ],
)
def test_the_frame_adapter_gives_the_same_file(source, options, tmp_path, out):
    options |= {"working_point": "none"}
    finder, writer = TauFinder(**options), podio.root_io.Writer(str(tmp_path / "frames.root"))
    reader, metadata = podio.reading.get_reader(str(source)), podio.Frame()
    for frame in reader.get("events"):
        finder.add_to(frame)
        writer.write_frame(frame, "events")
    finder.add_metadata_to(metadata)
    writer.write_frame(metadata, "metadata")
    writer._writer.finish()
    taureco.run(source, out, **options)
    for name in ("Taus", "TauLeptons", "TauDecayVertices", *["TauTruth"] * ("truth" in options)):
        assert_same_taus(taureco.read(tmp_path / "frames.root", name), taureco.read(out, name))


def test_bare_collections_work_and_missing_tracks_are_an_error(example_taus):
    reader = podio.reading.get_reader(str(EXAMPLE))
    frame = reader.get("events")[0]
    given = {
        name: frame.get(name) for name in ("PandoraPFOs", "PandoraClusters", "SiTracks_Refitted")
    }
    made = TauFinder(working_point="none").find(given)
    assert [tau.getGoodnessOfPID() for tau in made["Taus"]] == pytest.approx(
        example_taus[0].score.tolist(), abs=1e-4
    )
    del given["SiTracks_Refitted"]
    with pytest.raises(
        taureco.TaurecoError, match=r"tracks that the input lacks.*allow_missing=True"
    ):
        TauFinder().find(given)


def test_what_was_found_outlives_the_loop():
    def energies(ids):
        return [part.getEnergy() for one in ids for part in one.getParticle().getParticles()]

    finder, reader, kept, inside = TauFinder(), podio.reading.get_reader(str(EXAMPLE)), [], []
    for number in range(8):
        made = finder.find(frame := reader.get("events")[number])
        kept.append(made["TauID"])
        inside += energies(made["TauID"])
    del made, frame
    gc.collect()
    assert sum(inside) > 100
    assert [energy for ids in kept for energy in energies(ids)] == inside


def test_the_podio_loop_example():
    count = ak.count(taureco.Reconstructor().reconstruct(EXAMPLE).score)
    assert python(REPOSITORY / "examples/podio_loop.py", EXAMPLE).count("mode") == count
