"""How close `taureco simulate` is to full simulation: overlays, and a classifier's AUC.

python validation/compare_simulation.py FOLDER_OF_CLD_FILES FIGURE.png   (needs scikit-learn)
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_score

from taureco.core.events import Kind
from taureco.core.ragged import lookup, sum_by
from taureco.datasets.labelled import LabelledJets
from taureco.evaluation.samples import labelled_sample
from taureco.model.features.token_lists import list_input
from taureco.reco import geometry
from taureco.reco.baselines import count_kind
from taureco.reco.jet_definition import JetDefinition
from taureco.reco.jet_frame import JetFrame
from taureco.simulation.simulate import Sample, simulate
from taureco.training.config import load_config

INPUT = load_config("compact").input
# Without the errors that the track fit claims, which follow the detector's layers in detail.
COARSE = INPUT.model_copy(update={"features": tuple(f for f in INPUT.features if "error" not in f)})


def jets_of(paths, are_taus):
    labelled = LabelledJets.concatenate(list(labelled_sample(paths, JetDefinition(), "train")))
    wanted = labelled.is_tau if are_taus else labelled.is_background
    return labelled.take(wanted & (labelled.jets.p4[:, 3] > 2))


def summary(jets, definition):
    """The default model's inputs: of the jet, of its two hardest tokens, and summed."""
    inputs = list_input(jets, JetFrame.of(jets), definition)
    features, starts = inputs.per_token["features"], inputs.offsets[:-1]
    second = lookup(features, np.where(inputs.lengths > 1, starts + 1, -1), np.nan)
    totals = np.add.reduceat(features, starts)
    return np.column_stack([inputs.per_jet["jet"], features[starts], second, totals])


def auc(full, fast, definition):
    rows = np.vstack([summary(sample.jets, definition) for sample in (full, fast)])
    classifier = HistGradientBoostingClassifier(random_state=0)
    return cross_val_score(
        classifier, rows, np.arange(len(rows)) < len(full), scoring="roc_auc"
    ).mean()


def observables(taus):
    jets, tokens = taus.jets, taus.jets.tokens
    leading = tokens.take(JetFrame.of(jets).leading)
    counts = np.arange(-0.5, 8)
    return {
        "jet pT / true pT": (
            geometry.pt(jets.p4) / geometry.pt(taus.labels.tau_p4),
            np.linspace(0.6, 1.5, 31),
        ),
        "jet mass [GeV]": (geometry.mass(jets.p4), np.linspace(0, 5, 26)),
        "charged hadrons": (count_kind(jets, Kind.CHARGED_HADRON), counts),
        "photons": (count_kind(jets, Kind.PHOTON), counts),
        "neutral hadrons": (count_kind(jets, Kind.NEUTRAL_HADRON), counts),
        "unused tracks": (sum_by(jets.owner, ~jets.is_constituent, len(jets)), counts),
        "leading track, |dxy| / error": (
            np.abs(leading.dxy / leading.dxy_error),
            np.linspace(0, 40, 21),
        ),
        "leading track, cluster E / p": (
            leading.cluster_energy / leading.energy,
            np.linspace(0, 2.5, 26),
        ),
    }


def main(folder, target):
    figure = Figure((13, 5.5), layout="constrained")
    panels = figure.subplots(2, 4).ravel()
    for colour, vertex in (("C0", "narrow"), ("C1", "wide")):
        for process, pattern, events in (("tautau", "ztautau", 6000), ("qq", "zqq", 1500)):
            with tempfile.TemporaryDirectory() as scratch:
                path = Path(scratch) / "events.root"
                simulate(
                    Sample(process=process, events=events, vertex=vertex, reuse=2, seed=77), path
                )
                fast = jets_of([path], process == "tautau")
            full = jets_of(sorted(Path(folder).glob(f"{pattern}_{vertex}*")), process == "tautau")
            print(f"{process}, {vertex} vertex: AUC {auc(full, fast, INPUT):.2f}", end="; ")
            print(f"without track errors {auc(full, fast, COARSE):.2f}")
            if process == "qq":
                continue
            for axes, (label, (values, edges)), (ours, _) in zip(
                panels, observables(full).items(), observables(fast).values()
            ):
                counts = np.histogram(values, edges)[0]
                centres = (edges[1:] + edges[:-1]) / 2
                axes.errorbar(
                    centres,
                    counts / len(full),
                    counts**0.5 / len(full),
                    fmt=".",
                    color=colour,
                    label=f"full, {vertex}",
                )
                axes.stairs(
                    np.histogram(ours, edges)[0] / len(fast),
                    edges,
                    color=colour,
                    label=f"simulate, {vertex}",
                )
                axes.set(xlabel=label, yscale="log", ylim=(3e-4, 1.5))
    panels[0].set(ylabel="share of tau jets")
    panels[4].set(ylabel="share of tau jets")
    panels[5].legend(fontsize="small")
    figure.savefig(target, dpi=80)


if __name__ == "__main__":
    main(*sys.argv[1:])
