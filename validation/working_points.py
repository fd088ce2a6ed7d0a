"""How even the working points are, and how many leptons pass them."""

from itertools import pairwise

import awkward as ak
import numpy as np
from common import (
    MAIN_MODES,
    accepted,
    arguments,
    files,
    passes,
    percent,
    print_table,
    with_candidates,
)

import taureco
from taureco import TrueKind
from taureco.core.working_points import WORKING_POINTS

DETECTORS = {
    "CLD": ("CLD Z, narrow", "CLD Z, wide", "CLD ZH", "CLD 240 and 365 GeV"),
    "IDEA": ("IDEA Z", "IDEA ZH"),
}
ENERGY_EDGES = (0, 5, 10, 20, 30, 40, 60, 200)
LEPTONS = (TrueKind.TAU_ELECTRON, TrueKind.TAU_MUON, TrueKind.ELECTRON, TrueKind.MUON)


def groups(true):
    energy, mode = ak.to_numpy(true.energy), ak.to_numpy(true.decay_mode)
    yield "all", energy > 0
    for number in MAIN_MODES:
        yield taureco.DecayMode(number).label, mode == number
    for low, high in pairwise(ENERGY_EDGES):
        yield f"{low} to {high} GeV", (energy > low) & (energy <= high)
    for low, high in pairwise((5, 20, 35, 200)):
        yield f"h, {low} to {high} GeV", (mode == 0) & (energy > low) & (energy <= high)


def leptons(events):
    taus = ak.flatten(events.taus[accepted(events.taus) & events.taus.passes_loose])
    true = events.true_taus[accepted(events.true_taus)]
    soft = ak.count_nonzero((true.channel == taureco.Channel.MUON) & (true.energy < 3))
    passing = ak.count_nonzero((taus.true_kind == TrueKind.TAU_MUON) & (taus.leading.energy < 3))
    return {
        "leptons among `loose` taus of mode 0, %": percent(
            np.isin(ak.to_numpy(taus.true_kind[taus.decay_mode == 0]), LEPTONS)
        ),
        "τ → μ below 3 GeV that pass `loose`": f"{passing} of {soft}",
    }


if __name__ == "__main__":
    options = arguments(__doc__)
    finder = taureco.Reconstructor(options.model, working_point="none", truth=True)
    table, with_leptons = {}, {}
    for detector, samples in DETECTORS.items():
        true, found = with_candidates(finder.reconstruct_all(files(options, *samples)))
        table[f"{detector} taus"] = {name: str(chosen.sum()) for name, chosen in groups(true)}
        for point in WORKING_POINTS:
            kept = passes(found, point)
            table[f"{detector} {point}"] = {
                n: percent(kept[chosen], 0) for n, chosen in groups(true)
            }
        pairs = files(
            options, *(sample for sample in samples if " Z" in sample and "ZH" not in sample)
        )
        with_leptons[f"{detector} Z"] = leptons(finder.reconstruct_all(pairs))
    print_table("Efficiency, %", table)
    print_table("", with_leptons)
