"""Real podio reads the outputs, and the frame adapter agrees with `taureco run`."""

import shutil
import subprocess

import awkward as ak
import pytest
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

if not shutil.which("podio-dump"):
    pytest.skip("podio and EDM4hep are not set up", allow_module_level=True)

import edm4hep
import podio
import ROOT
from taureco_key4hep.frames import TauFinder

import taureco

pytestmark = pytest.mark.filterwarnings("ignore::taureco.TaurecoWarning")
ROOT.gSystem.Load("libedm4hepUtils")
ROOT.gInterpreter.Declare('#include "edm4hep/utils/ParticleIDUtils.h"')
OLD = [
    "cld_fullsim_Hbb",
    "delphes_winter",
    "delphes_spring",
    "clic",
    "ild",
    "example_podio-1.2",
    "example_podio-1.7_",
]


def dump(path, *options):
    return subprocess.run(
        ["podio-dump", "-d", *options, path], capture_output=True, text=True, check=True
    ).stdout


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
    assert ak.count(expected.score) > 0


@pytest.mark.parametrize(
    ("source", "particles"),
    [(MIXED, "PandoraPFOs"), (RNTUPLE, "PandoraPFOs"), (ZH, "ReconstructedParticles")],
)
def test_values_relations_and_carried_collections(source, particles, out):
    taureco.run(source, out, chunk_size=5, truth=True)
    assert_podio_agrees(out, particles)
    before, after = (set(dump(path, "-e", "6").split("\n\n")[3:]) for path in (source, out))
    assert len(before) > 9
    assert len(before - after) <= 1  # the block with the title of the event


@needs_samples
@pytest.mark.parametrize("prefix", OLD)
def test_outputs_of_every_generation_open(prefix, out):
    (source,) = (SAMPLES / "formats").glob(f"{prefix}*")
    taureco.run(source, out, working_point="none")
    assert "TauID" in dump(out)
    names = {"delphes": "ReconstructedParticles", "example": "ReconstructedParticleCollection"}
    assert_podio_agrees(out, names.get(prefix.partition("_")[0], "PandoraPFOs"))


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
    assert_same_taus(taureco.read(tmp_path / "frames.root"), taureco.read(out))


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


def test_the_podio_loop_example():
    count = ak.count(taureco.Reconstructor().reconstruct(EXAMPLE).score)
    assert python(REPOSITORY / "examples/podio_loop.py", EXAMPLE).count("mode") == count
