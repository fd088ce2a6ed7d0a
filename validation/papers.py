"""The tables of docs/papers.md: the papers' systems, as models/papers/train.sh left them in FOLDER.

python validation/papers.py SAMPLES FOLDER

Each evaluation's report goes into FOLDER, with the events that are simulated for it.
"""

import argparse
import subprocess
import sys
from functools import reduce
from operator import getitem
from pathlib import Path

from common import files, load_events

from taureco.datasets.labelled import LabelledJets, labelled_jets
from taureco.evaluation.evaluate import evaluate
from taureco.evaluation.metrics import kinematics
from taureco.evaluation.report import written
from taureco.reco.jet_definition import JetDefinition

PERCENT, MILLI = 100, 1000
MODES = {"h": "0", "h π0": "1", "h ≥2π0": "2", "3h": "10", "3h ≥π0": "11"}


def fakes_at(efficiency):
    keys = "fixed_efficiencies", str(efficiency), "per_candidate"
    return f"fakes per 1000 jets at {efficiency:.0%}", keys, MILLI


ROWS_2026 = [
    fakes_at(0.8),
    *((f"F1, {name}", ("f1", mode), 1) for name, mode in MODES.items()),
    ("wrong charge of the surest 80%, %", ("wrong_charge_of_surest",), PERCENT),
    ("wrong charge of all, %", ("wrong_charge",), PERCENT),
    ("pT resolution, %", ("pt_resolution",), PERCENT),
    ("median ΔR, mrad", ("median_delta_r",), MILLI),
]
ROWS_2023 = [fakes_at(efficiency) for efficiency in (0.6, 0.8, 0.9, 0.95)]


def simulated(folder, process, events, seed, *options):
    """With other seeds than the training's."""
    path = folder / f"test-{process}-{seed}.root"
    if not path.exists():
        words = "simulate", process, "-n", events, "--seed", seed, "-o", path, *options
        subprocess.run([sys.executable, "-m", "taureco", *map(str, words)], check=True)
    return [path]


def print_table(title, folder, models, signal, background, selection, rows):
    samples = {"signal": signal, "background": background}
    report = folder / f"report-{title.lower().replace(' ', '-').replace(',', '')}"
    found = evaluate(models, samples, report, selection, "cpu", force=True, label=title)["models"]
    print(f"\n{title}: {next(iter(found.values()))['true_taus']} taus\n")
    print(f"| | {' | '.join(found)} |\n{'|---' * (len(found) + 1)}|")
    for label, keys, scale in rows:
        cells = (written(reduce(getitem, keys, metrics), scale) for metrics in found.values())
        print(f"| {label} | {' | '.join(cells)} |", flush=True)


def print_papers_jets(paths):
    """Their RecoJet: without taureco's re-pointing of neutrals to the vertex."""
    definition = JetDefinition(conventions="authors@1")
    parts = [labelled_jets(load_events(path), definition) for path in paths]
    jets = LabelledJets.concatenate(parts).in_authors_selection()
    taus = jets.take(jets.is_tau)
    found = kinematics(taus.labels.tau_p4, taus.jets.p4)
    print(f"\nThe paper's jets: pT resolution {written(found['pt_resolution'], PERCENT)}%,")
    print(f"median ΔR {written(found['median_delta_r'], MILLI)} mrad")


def paper_2026(options):
    folder, names = options.folder, ("multipartau", "singlepartau", "more-inputs")
    models = [*(str(folder / f"{name}.onnx") for name in names), "qkappa", "default"]
    taus, quarks = files(options, "CLD Z, wide"), files(options, "CLD quarks, wide")
    title = "CLD full simulation, 91 GeV"
    print_table(title, folder, models, taus, quarks, "authors", ROWS_2026)
    print_papers_jets(taus)
    taus = simulated(folder, "tautau", 8000, 211, "--vertex", "wide")
    quarks = simulated(folder, "qq", 4000, 212, "--vertex", "wide")
    print_table("CLD fast simulation, 91 GeV", folder, models, taus, quarks, "authors", ROWS_2026)


def paper_2023(options):
    folder, names = options.folder, ("particletransformer", "lorentznet", "deeptau")
    models = [*(str(folder / f"{name}.onnx") for name in names), "hps"]
    taus = simulated(folder, "zh-tautau", 8000, 213, "--energy", 380)
    quarks = simulated(folder, "qq", 50_000, 214, "--energy", 380)
    title = "CLD fast simulation, 380 GeV"
    print_table(title, folder, models, taus, quarks, "authors-2023", ROWS_2023)
    taus, quarks = (
        files(options, "CLD ZH"),
        files(options, "CLD quarks, narrow", "CLD quarks, wide"),
    )
    title = "CLD full simulation, ZH"
    print_table(title, folder, models, taus, quarks, "authors-2023", ROWS_2023)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--paper", choices=("2026", "2023"), help="only that one")
    arguments = parser.parse_args()
    for year, tables in (("2026", paper_2026), ("2023", paper_2023)):
        if arguments.paper in (None, year):
            tables(arguments)
