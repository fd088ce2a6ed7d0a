"""Measure each speed target beside its baseline, and print a Markdown table.

python -m benchmarks DATA SCRATCH [GROUP...]

DATA holds cld_fullsim/test, idea_delphes/test and formats. SCRATCH needs 25 GB.
RUNTIME_PYTHON may name the Python of a plain installation, for the whole runs.
Some rows need ROOT's hadd and root, or xrootd, on the PATH.
"""

import os
import re
import shutil
import sys
import warnings
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import awkward as ak
import numpy as np
import torch
from taureco_export import export
from taureco_export.probes import probe_batch

from benchmarks.inputs import as_rntuple, hadded, padded_paper_graph, paper_checkpoint, repeated
from benchmarks.servers import LOOPBACK, delayed, xrootd_serving
from benchmarks.stages import STAGES
from benchmarks.timing import CORES, best_time, command, taureco
from taureco import Reconstructor
from taureco.datasets.labelled import LabelledJets
from taureco.edm4hep.events.gather import gather
from taureco.edm4hep.source.file import EventFile
from taureco.evaluation.samples import labelled_sample
from taureco.model.batching import run_batched
from taureco.model.loading import load_model
from taureco.model.model import network_input
from taureco.pipeline import Pipeline
from taureco.reco.jet_frame import JetFrame
from taureco.training.batches import Batches
from taureco.training.config import load_config
from taureco.training.losses import task_losses
from taureco.training.networks.calibrated import Network
from tests.support.slow_server import serving

# With the train extra installed, vector imports sympy, which adds 0.2 s to every start.
RUNTIME = os.environ.get("RUNTIME_PYTHON", sys.executable)
SECOND_PRODUCTION = "_100.edm4hep.root"  # it has other branches, so it cannot be joined
ROUND_TRIP = 0.02  # seconds
HITS = ("*Hit*", "*Collection*", "*Contributions*", "ECAL*", "HCAL*", "MUON*", "Relation*")
DROP_HITS = [f"--drop={pattern}" for pattern in HITS]
# Of the processor time. All else is done in the forks, side by side.
PARENTS_SHARE = """
import os, sys
from taureco import run
imported = sum(os.times()[:2])
run(sys.argv[1], sys.argv[2], warn=False)
parent, forks = sum(os.times()[:2]) - imported, sum(os.times()[2:4])
print(parent / (parent + forks))
"""


def row(what, measured, ratio="", target=""):
    print(f"| {what} | {measured} | {ratio} | {target} |", flush=True)


class Benchmarks:
    def __init__(self, data, scratch):
        self.data, self.scratch, self.out = data, scratch, scratch / "out.root"
        self.samples = {
            f"{detector} {process}": sorted(
                path
                for path in data.glob(f"{folder}/test/{prefix}*.root")
                if not path.name.endswith(SECOND_PRODUCTION)
            )
            for detector, folder in (("CLD", "cld_fullsim"), ("IDEA", "idea_delphes"))
            for process, prefix in (("tau pairs", "ztautau"), ("quarks", "zqq"), ("ZH", "zh"))
        }

    @cached_property
    def padded_rates(self):
        graph, definition = padded_paper_graph()
        rates = {}
        for size in (1, 4, 8, 16, 32, 64, 256):
            batch, calls = probe_batch(definition, [20] * size), max(128 // size, 1)
            rates[size] = (
                size * calls / best_time(lambda b=batch, n=calls: [graph(b) for _ in range(n)])
            )
        row(
            "B: the paper's network, padded to 20",
            f"{max(rates.values()):,.0f} jets/s; {rates[1]:,.0f} at batch 1",
        )
        return rates

    def against_b(self, what, rate, target):
        ratio = rate / max(self.padded_rates.values())
        row(what, f"{rate:,.0f} jets/s", f"{ratio:.1f} × B", target)

    def jets(self, definition, *samples):
        paths = [path for sample in samples for path in self.samples[sample]]
        labelled = LabelledJets.concatenate(list(labelled_sample(paths, definition, "test")))
        return labelled.take(labelled.jets.lengths > 0)

    def large(self, sample, events):
        return repeated(
            self.samples[sample], events, self.scratch / f"{sample.replace(' ', '-')}-{events}.root"
        )

    def copies(self, path, count):
        """A glob of them. One file under many names would be read once."""
        for number in range(count):
            shutil.copy(path, self.scratch / f"{path.stem}-copy{number}.root")
        return self.scratch / f"{path.stem}-copy*.root"

    def run(self, path, *options, out=None, **how):
        out = out or self.out
        usage = command(
            RUNTIME, "-m", "taureco", "run", path, "-o", out, *options, remove=out, **how
        )
        return usage, int(re.search(r"(\d+) jets", usage.output)[1])

    def inference(self):
        checkpoint = paper_checkpoint(self.scratch / "paper.ckpt")
        models = {"default model": ("default", "60 × B")}
        for name, int8, target in (
            ("paper-size model", False, "6 × B"),
            ("paper-size model, int8", True, "10 × B"),
        ):
            path = export(checkpoint, self.scratch / f"paper-{int8}.onnx", int8=int8, force=True)
            models[name] = str(path), target
        for name, (path, target) in models.items():
            model = load_model(path, "cpu")
            jets = self.jets(model.spec.jets, "CLD tau pairs", "CLD quarks").jets
            inputs = network_input(jets, JetFrame.of(jets), model.spec.input)
            seconds = best_time(lambda m=model, i=inputs: run_batched(m.graph, i, m.batching))
            self.against_b(f"Inference alone, {name}", len(jets) / seconds, target)
        hps = load_model("hps")
        jets = self.jets(hps.spec.jets, "CLD tau pairs", "CLD quarks").jets
        row(
            "HPS",
            f"{len(jets) / best_time(lambda: hps.predict(jets)):,.0f} jets/s",
            "",
            "100,000 jets/s",
        )

    def whole_runs(self):
        for sample in self.samples:
            events = 100_000 if "tau" in sample else 30_000
            usage, jets = self.run(self.large(sample, events))
            target = "55 × B" if "CLD" in sample else "75 × B"
            self.against_b(f"Whole run, {events:,} events, {sample}", jets / usage.seconds, target)
        for sample, events in (("CLD tau pairs", 100_000), ("IDEA quarks", 30_000)):
            usage, jets = self.run(self.large(sample, events), "--model", "baseline", repeats=2)
            self.against_b(f"The same without any network, {sample}", jets / usage.seconds, "")
        usage, jets = self.run(self.merged())
        self.against_b(
            "100,000 CLD tau pairs, merged from files of 100 events", jets / usage.seconds, "45 × B"
        )

    def scaling(self):
        path = self.large("CLD tau pairs", 100_000)
        one, two = self.run(path)[0], self.run(path, cores=2)[0]
        row(
            "Two cores",
            f"{two.seconds:.2f} s against {one.seconds:.2f} s",
            f"{one.seconds / two.seconds:.2f} ×",
            "1.85 ×",
        )
        script = "-c", PARENTS_SHARE, path, self.out
        share = float(command(RUNTIME, *script, cores=2, repeats=1, remove=self.out).output)
        row("The parent's share of that run, start-up aside", f"{share:.1%}", "", "under 10%")
        huge = self.large("CLD tau pairs", 1_000_000)
        more, _ = self.run(huge, repeats=1)
        row(
            "Peak memory, 100,000 and 1,000,000 events",
            f"{one.megabytes:.0f} MB and {more.megabytes:.0f} MB",
            "",
            "265 MB",
        )
        row("Whole run, 1,000,000 CLD tau pair events", f"{1e6 / more.seconds:,.0f} events/s")
        huge.unlink()
        imports = command(RUNTIME, "-c", "import uproot, fastjet, onnxruntime", repeats=7).seconds
        single = self.run(self.large("CLD tau pairs", 1), repeats=7)[0].seconds
        row(
            "A one-event file",
            f"{single:.2f} s; the imports take {imports:.2f} s",
            f"{single / imports:.2f} ×",
            "at most 2 ×",
        )

    def official(self, drop=()):
        source = self.data / "formats/cld_fullsim_Hbb_jettags.edm4hep.root"
        return repeated([source], 1500, self.scratch / f"official{len(drop)}.root", drop)

    def remote_files(self):
        cases = {
            "20,000 CLD tau pairs": (self.large("CLD tau pairs", 20_000), ()),
            "1,500 official events, hits dropped": (self.official(), DROP_HITS),
        }
        os.sched_setaffinity(0, CORES[-1:])  # the servers get the other core
        with ExitStack() as servers:
            urls = {"HTTP": servers.enter_context(serving(self.scratch, ROUND_TRIP)).url}
            if shutil.which("xrootd"):
                port = servers.enter_context(xrootd_serving(self.scratch))
                port = servers.enter_context(delayed(port, ROUND_TRIP))
                urls["xrootd"] = f"root://{LOOPBACK}:{port}/{self.scratch}/"
            for what, (path, options) in cases.items():
                local = self.run(path, *options, repeats=2)[0].seconds
                for protocol, url in urls.items():
                    remote = self.run(url + path.name, *options, repeats=2)[0].seconds
                    measured = f"{remote:.2f} s; from disk {local:.2f} s"
                    target = "" if options else "at most 2 ×"
                    row(f"{what}, over {protocol}", measured, f"{remote / local:.2f} ×", target)
        os.sched_setaffinity(0, CORES[:1])

    def official_files(self):
        full, slim = self.official(), self.official(HITS)
        copy = command("cp", "--reflink=never", full, self.out, remove=self.out).seconds
        kept = self.run(full)[0].seconds
        size = full.stat().st_size / 1e6
        row(
            "1,500 official CLD events with hits, one a basket, kept",
            f"{size / kept:,.0f} MB/s; cp {size / copy:,.0f} MB/s",
            f"{copy / kept:.0%} of cp",
            "700 MB/s",
        )
        dropped = self.run(full, *DROP_HITS)[0].seconds
        plain = self.run(slim)[0].seconds
        row(
            "The same, hits dropped",
            f"{dropped:.2f} s; a slim file {plain:.2f} s",
            f"{dropped / plain:.2f} ×",
            "at most 1.3 ×",
        )

    def single_events(self):
        reconstructor = Reconstructor(device="cpu", threads=1)
        pipeline = Pipeline(reconstructor.settings)
        for sample in ("CLD tau pairs", "CLD quarks"):
            with EventFile(self.samples[sample][0]) as file:
                inputs = pipeline.inputs(file.catalog)
                events = [gather(file.chunk(entry, entry + 1), inputs) for entry in range(150)]
            allowed = sum(pipeline.process_events(e)[1].jets for e in events) / self.padded_rates[1]
            seconds = best_time(lambda es=events: [reconstructor.reconstruct(e) for e in es])
            row(
                f"One event a call, Python API, {sample}",
                f"{1e3 * seconds / 150:.2f} ms",
                f"{seconds / allowed:.2f} of B at batch 1",
                "0.2",
            )

    def winter2023(self):
        old = self.data / "formats/delphes_winter2023.root"
        return hadded(old, 100, self.scratch / "winter2023.root")

    def rntuple(self):
        return as_rntuple(self.large("CLD tau pairs", 20_000), self.scratch / "rntuple.root")

    def merged(self):
        return repeated([self.large("CLD tau pairs", 100)], 100_000, self.scratch / "merged.root")

    def formats(self):
        parquet = self.scratch / "out.parquet"
        usage, jets = self.run(self.large("CLD tau pairs", 100_000), out=parquet)
        assert len(ak.from_parquet(parquet)) == 100_000
        self.against_b("Whole run, Parquet output", jets / usage.seconds, "")
        small = self.large("CLD tau pairs", 100)
        one, many = self.run(small)[0], self.run(self.copies(small, 51))[0]
        further = (many.seconds - one.seconds) / 50
        row("Each further file of 100 CLD tau pair events", f"{1e3 * further:.0f} ms", "", "15 ms")
        old = self.data / "formats/delphes_winter2023.root"
        usage, jets = self.run(self.copies(old, 20), repeats=1)
        self.against_b(
            "Whole run, 20 winter2023 files of 100 events, converted", jets / usage.seconds, ""
        )
        if not shutil.which("hadd"):
            row("Large winter2023 and RNTuple files", "not measured: ROOT is not on the PATH")
            return
        winter, ntuple = self.winter2023(), self.rntuple()
        for what, path, options, target in (
            ("a winter2023 file of 10,000 events, converted", winter, (), "40 × B"),
            ("the same, `--format flat`", winter, ("--format", "flat"), "75 × B"),
            ("20,000 CLD tau pairs in an RNTuple, converted", ntuple, (), "25 × B"),
            ("the same, `--drop '*'`", ntuple, ("--drop", "*"), ""),
        ):
            usage, jets = self.run(path, *options, repeats=2)
            self.against_b(f"Whole run, {what}", jets / usage.seconds, target)

    def stages(self):
        cases = {
            "CLD tau pairs": [self.large("CLD tau pairs", 100_000)],
            "CLD quarks": [self.large("CLD quarks", 30_000)],
            "CLD tau pairs, merged": [self.merged()],
            "IDEA tau pairs": [self.large("IDEA tau pairs", 100_000)],
            "IDEA quarks": [self.large("IDEA quarks", 30_000)],
            "51 files of 100 events": [self.copies(self.large("CLD tau pairs", 100), 51)],
        }
        if shutil.which("hadd"):
            cases["winter2023, converted"] = [self.winter2023()]
            cases["winter2023, flat"] = [self.winter2023(), "--format", "flat"]
            cases["RNTuple"] = [self.rntuple()]
        print(f"\n| % of a whole run | {' | '.join(STAGES)} |\n{'|---' * (len(STAGES) + 1)}|")
        for what, words in cases.items():
            script = RUNTIME, "-m", "benchmarks.stages", "run", *words, "-o", self.out
            print(f"| {what} | {command(*script, repeats=1, remove=self.out).output.strip()} |")

    def tools(self):
        dataset, report = self.scratch / "dataset", self.scratch / "report"
        path = self.large("CLD tau pairs", 100_000)
        seconds = taureco("prepare", path, "-o", dataset, remove=dataset, repeats=1).seconds
        row("`prepare`, CLD tau pairs", f"{1e5 / seconds:,.0f} events/s", "", "2,000 events/s")
        seconds = taureco("evaluate", path, "-o", report, remove=report, repeats=1).seconds
        row("`evaluate`, CLD tau pairs", f"{1e5 / seconds:,.0f} events/s")
        for process, options in (("tautau", ("--vary", "--reuse", 5)), ("qq", ())):
            usage = taureco(
                "simulate",
                process,
                "-n",
                20_000,
                *options,
                "-o",
                self.out,
                remove=self.out,
                repeats=1,
            )
            row(
                f"`simulate {' '.join(map(str, (process, *options)))}`",
                f"{2e4 / usage.seconds:,.0f} events/s",
            )
        model = self.scratch / "default.onnx"
        row(
            "`export default`",
            f"{taureco('export', 'default', '-o', model, remove=model, repeats=1).seconds:.1f} s",
        )

    def training(self):
        torch.set_num_threads(1)
        for preset, size in (("compact", 1024), ("multipartau", 256)):
            config = load_config(preset, overrides=["reweight=none"])
            labelled = self.jets(load_model("default").spec.jets, "CLD tau pairs", "CLD quarks")
            rows = np.random.default_rng(0).permutation(len(labelled))[:size]
            labelled = labelled.take(rows)
            batches, network = Batches(config, None), Network(config)
            order = batches.in_packed_order(labelled, np.arange(len(labelled)))
            batch = batches.batch(labelled.take(order))
            inputs = network_input(labelled.jets, JetFrame.of(labelled.jets), config.input)
            tensors = inputs.padded(order, config.input.cap)
            padded = {n: torch.from_numpy(v) for n, v in tensors.items()}

            def step(forward, targets=batch.targets, config=config):
                sum(task_losses(forward(), targets, config).values()).backward()

            def on_padded(network=network, padded=padded):
                outputs = network.on_padded(padded)
                if "tokens" in outputs:  # the targets have a row for each real token
                    outputs["tokens"] = outputs["tokens"][padded["mask"] > 0]
                return outputs

            packed = best_time(lambda n=network, b=batch: step(lambda: n(b.layout(), b.inputs)))
            wasteful = best_time(lambda forward=on_padded: step(forward))
            row(
                f"Training step, {preset}",
                f"{size / packed:,.0f} jets/s; padded {size / wasteful:,.0f}",
                f"{wasteful / packed:.1f} ×",
                "3 ×",
            )

    def streaming(self):
        tiny = [
            f"--set=network.{key}"
            for key in ("width=4", "layers=1", "pair_width=1", "head_width=4")
        ]
        quarks, run, peaks = self.large("CLD quarks", 30_000), self.scratch / "run", []
        for events in (100_000, 1_000_000):
            taus, dataset = self.large("CLD tau pairs", events), self.scratch / f"streamed-{events}"
            split = "--validation", 1000 / events, "--test", 0
            taureco("prepare", taus, quarks, "-o", dataset, *split, remove=dataset, repeats=1)
            options = "--epochs", 1, "--batch-size", 8192, *tiny
            usage = taureco("train", dataset, "-o", run, *options, remove=run, repeats=1)
            peaks.append(usage.megabytes)
        row(
            "Peak memory of `train`, on 100,000 and 1,000,000 tau pairs and 30,000 quark events",
            "{:.0f} MB and {:.0f} MB".format(*peaks),
            "",
            "8 GB, flat",
        )


GROUPS = (
    "inference",
    "whole_runs",
    "scaling",
    "official_files",
    "remote_files",
    "single_events",
    "formats",
    "tools",
    "training",
    "streaming",
    "stages",
)

if __name__ == "__main__":
    if len(sys.argv) < 3 or not set(sys.argv[3:]) <= set(GROUPS):
        sys.exit(f"{__doc__}\nGROUP is one of {', '.join(GROUPS)}.")
    warnings.simplefilter("ignore")
    os.environ.pop("OMP_NUM_THREADS", None)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # else each run would compile its sources
    os.sched_setaffinity(0, CORES[:1])
    Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
    benchmarks = Benchmarks(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
    print("| One core, unless said | Measured | Ratio | Target |\n|---|---|---|---|")
    for group in sys.argv[3:] or GROUPS:
        getattr(benchmarks, group)()
