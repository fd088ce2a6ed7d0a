"""Real k4run jobs."""

import re
import shutil
import subprocess

import awkward as ak
import numpy as np
import pytest
import uproot
from helpers import EXAMPLE, MIXED, REPOSITORY, ZH, assert_same_taus
from stack_inputs import readable

import taureco
from taureco.provenance.facts import read_facts

if not shutil.which("k4run"):
    pytest.skip("Gaudi and k4FWCore are not set up", allow_module_level=True)

EXAMPLE, MIXED, ZH = map(readable, (EXAMPLE, MIXED, ZH))
OPTIONS = REPOSITORY / "key4hep_plugin/taureco_key4hep/options.py"
DEFAULT_MODEL = REPOSITORY / "taureco/model/bundled/default.onnx"
EVERYTHING = ("Taus", "TauLeptons", "TauDecayVertices", "TauPrimaryVertex", "TauTruth")
JOBS = [(MIXED, 1), (ZH, 4)]  # an input, and a number of threads
MERGER = """
from Configurables import CollectionMerger
def merger(name, inputs, output):
    takes_list = isinstance(CollectionMerger.getDefaultProperty("OutputCollection"), list)
    output = [output] if takes_list else output
    return CollectionMerger(name, InputCollections=inputs, OutputCollection=output)
"""


def k4run(options, source, output, *more):
    return k4run_with(options, "--IOSvc.Input", source, "--IOSvc.Output", output, *more)


def k4run_with(*words):
    return subprocess.run(
        ["k4run", *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )


def changed(tmp_path, before, algorithms):
    """The ready options file, with more code and another list of algorithms."""
    text = OPTIONS.read_text().replace('[TauReco("TauReco")]', algorithms)
    (tmp_path / "job.py").write_text(text.replace("if threads > 1:", f"{before}\nif threads > 1:"))
    return tmp_path / "job.py"


def in_fixed_order(path, name="Taus"):
    """Threads reorder events, and event numbers need not be unique."""
    tree = uproot.open(path)["events"]
    energy = tree[
        "PandoraPFOs.energy" if "PandoraPFOs" in tree else "ReconstructedParticles.energy"
    ].array()
    return taureco.read(path, name)[np.argsort(ak.sum(energy, axis=1).to_numpy(), kind="stable")]


@pytest.mark.parametrize(("source", "threads"), JOBS)
def test_k4run_gives_the_taus_of_taureco_run(source, threads, tmp_path, out):
    job = k4run(
        OPTIONS,
        source,
        tmp_path / "k4.root",
        "--threads",
        threads,
        "--TauReco.Truth",
        "true",
        "--TauReco.WorkingPoint",
        "none",
    )
    assert job.returncode == 0, job.stdout
    taureco.run(source, out, truth=True, working_point="none")
    for name in EVERYTHING:
        assert_same_taus(in_fixed_order(tmp_path / "k4.root", name), in_fixed_order(out, name))
    assert read_facts(tmp_path / "k4.root")["Taus__settings"] == read_facts(out)["Taus__settings"]
    listing = subprocess.run(
        ["podio-dump", tmp_path / "k4.root"], capture_output=True, text=True, check=True
    ).stdout
    assert "Taus " in listing
    assert "TauID " in listing


@pytest.mark.parametrize("threads", [1, 4])
def test_cpp_algorithms_feed_it_and_see_its_taus(threads, tmp_path, out):
    algorithms = """[
        merger("Leptons", ["Muon", "Electron"], "Leptons"),
        TauReco("A", Exclude=["Leptons"]),
        TauReco("B", Model="hps", Output="HpsTaus", Jets="Jet"),
        merger("Later", ["Taus"], "Seen"),
    ]"""
    job = k4run(
        changed(tmp_path, MERGER, algorithms),
        ZH,
        out,
        "--threads",
        threads,
    )
    assert job.returncode == 0, job.stdout
    assert (
        ak.num(uproot.open(out)["events/Seen_objIdx.index"].array()).tolist()
        == ak.num(taureco.read(out)).tolist()
    )
    for name, options in (
        ("Taus", {"exclude": ["Muon", "Electron"]}),
        ("HpsTaus", {"model": "hps", "jets": "Jet"}),
    ):
        taureco.run(ZH, tmp_path / f"{name}.root", **options)
        assert_same_taus(in_fixed_order(out, name), in_fixed_order(tmp_path / f"{name}.root"))


def test_a_subclass_adds_a_collection_and_its_failure_keeps_the_events_done(tmp_path, out):
    subclass = """
import edm4hep
from taureco_key4hep.gaudi import TauAlgorithm
class Tired(TauAlgorithm):
    def execute(self, event):
        assert self.finder.summary.events < 5, "enough"
        super().execute(event)
        hard = edm4hep.ReconstructedParticleCollection()
        hard.setSubsetCollection()
        for tau in event.get("Taus"):
            if tau.getEnergy() > 20:
                hard.push_back(tau)
        event.put(hard, "Hard")
class Mine(TauReco):
    Algorithm = Tired
"""
    job = k4run(changed(tmp_path, subclass, '[Mine("Mine")]'), EXAMPLE, out)
    assert job.returncode != 0
    assert "enough" in job.stdout
    assert_same_taus(taureco.read(out), taureco.Reconstructor().reconstruct(EXAMPLE)[:5])
    hard = ak.sum(taureco.read(out).energy > 20, axis=1)
    assert ak.num(uproot.open(out)["events/Hard_objIdx.index"].array()).tolist() == hard.tolist()
    assert ak.sum(hard) > 0


@pytest.mark.parametrize(
    ("before", "algorithms", "cause"),
    [
        ("", '[TauReco(Particles="PFOs")]', "give Particles one of: PandoraPFOs"),
        (
            'IOSvc("IOSvc").CollectionNames = ["PandoraPFOs", "PandoraClusters"]',
            "[TauReco()]",
            "tracks that the input lacks",
        ),
    ],
)
def test_a_missing_or_unread_collection_is_a_clear_failure(
    before, algorithms, cause, tmp_path, out
):
    job = k4run(changed(tmp_path, before, algorithms), EXAMPLE, out)
    assert job.returncode != 0
    assert cause in job.stdout


def test_an_unknown_event_store_is_refused_by_name(tmp_path):
    (tmp_path / "job.py").write_text("""
from Configurables import EvtStoreSvc
from k4FWCore import ApplicationMgr
from taureco_key4hep.gaudi import TauReco
ApplicationMgr(TopAlg=[TauReco()], ExtSvc=[EvtStoreSvc("EventDataSvc")], EvtSel="NONE", EvtMax=1)
""")
    job = k4run_with(tmp_path / "job.py")
    assert job.returncode != 0
    assert re.search(
        r"^TauReco +ERROR the event store EvtStoreSvc is not", job.stdout, re.MULTILINE
    )


def test_the_k4run_example(out):
    job = k4run(REPOSITORY / "examples/k4run_options.py", ZH, out)
    assert job.returncode == 0, job.stdout
    assert_same_taus(
        taureco.read(out),
        taureco.Reconstructor(working_point="medium", exclude="Muon").reconstruct(ZH),
    )


def test_k4datasvc_and_podiooutput_get_the_taus_of_the_cld_sequence(tmp_path, out):
    if not hasattr(pytest.importorskip("Configurables"), "k4DataSvc"):
        pytest.skip("this k4FWCore has no k4DataSvc")
    (tmp_path / "job.py").write_text(f"""
import runpy
from Configurables import PodioInput, PodioOutput, k4DataSvc
from k4FWCore import ApplicationMgr
sequence = runpy.run_path("{REPOSITORY}/examples/TauFinding.py")["TauFindingSequence"]
ApplicationMgr(
    TopAlg=[PodioInput("In"), *sequence, PodioOutput("Out", filename="{tmp_path}/k4.root")],
    ExtSvc=[k4DataSvc("EventDataSvc", input="{MIXED}")], EvtSel="NONE", EvtMax=-1,
)
""")
    job = k4run_with(tmp_path / "job.py", "--TauReco.Truth", "true")
    assert job.returncode == 0, job.stdout
    taureco.run(MIXED, out, truth=True)
    for name in EVERYTHING:
        assert_same_taus(taureco.read(tmp_path / "k4.root", name), taureco.read(out, name))


def test_properties_messages_and_output_commands(tmp_path, out):
    before = """
from pathlib import Path
IOSvc("IOSvc").outputCommands = ["drop *", "keep Tau*"]
"""
    algorithms = f"""[
        TauReco("Loud", Model=Path("{DEFAULT_MODEL}"), Exclude="Muon",
                BeamSpot=[0.006, 0.00003, 0.4], IgnoreLifetime=True),
        TauReco("Quiet", Model="hps", Output="HpsTaus", OutputLevel=4),
    ]"""
    job = k4run(changed(tmp_path, before, algorithms), ZH, tmp_path / "k4.root")
    assert job.returncode == 0, job.stdout
    assert re.search(r"^Loud +INFO 30 events", job.stdout, re.MULTILINE)
    assert re.search(r"^Loud +WARNING TauRest is left out", job.stdout, re.MULTILINE)
    assert not re.search(r"^Quiet +INFO", job.stdout, re.MULTILINE)
    branches = uproot.open(tmp_path / "k4.root")["events"].keys(recursive=False)
    assert "TauRest_objIdx" not in branches
    taureco.run(ZH, out, exclude="Muon", beam_spot=(0.006, 0.00003, 0.4), ignore_lifetime=True)
    assert read_facts(tmp_path / "k4.root")["Taus__settings"] == read_facts(out)["Taus__settings"]
    subprocess.run(["podio-dump", tmp_path / "k4.root"], capture_output=True, check=True)
