"""The manual's figures on tau directions and on masses, from tau pair events at 91.2 GeV.

python docs/tools/analysis_figures.py HALF_CROSSING_ANGLE FILE...
"""

import sys
from itertools import pairwise

import awkward as ak
import numpy as np

import taureco
from taureco import Channel, DecayMode, analysis

events = taureco.Reconstructor(truth=True).reconstruct_all(sys.argv[2:])

pairs = analysis.best_pair(events.taus, events.leptons)
minus = analysis.tau_momenta(pairs, analysis.collision(91.2, float(sys.argv[1])))[:, 0]
true = ak.firsts(events.true_taus[events.true_taus.charge < 0]).full
is_hadronic = ak.all(pairs.decay_mode >= 0, axis=1)
for name, chosen in {"hadronic": is_hadronic, "semileptonic": ~is_hadronic}.items():
    full, visible = (
        1000 * np.median(ak.to_numpy(ak.drop_none(p4.deltaangle(true)[chosen])))
        for p4 in (minus, pairs[:, 0])
    )
    print(f"{name} pairs: median angle to the tau {full:.1f} mrad, visible {visible:.1f} mrad")

taus = events.taus[events.taus.true_kind == taureco.TrueKind.TAU.value]
channel, taus = ak.flatten(events.true_taus[taus.true_index].channel), ak.flatten(taus)
for mode, true_channel, edges in (
    (DecayMode.H_PI0, Channel.PI_PI0, (0.28, 0.65, 0.9, 1.78)),
    (DecayMode.THREE_H, Channel.THREE_PI, (0.42, 1.0, 1.35, 1.78)),
):
    own = taus[(taus.decay_mode == mode.value) & (channel == true_channel.value)]
    masses = {"network": own.mass, "parts": (own.charged + own.neutral).mass}
    if mode == DecayMode.H_PI0:
        masses["first π0"] = (own.charged + ak.firsts(own.pi0s)).mass
    for low, high in pairwise(edges):
        is_inside = (own.true.mass > low) & (own.true.mass <= high)
        print(f"{mode.label}, {low} to {high} GeV, {ak.sum(is_inside)} taus:")
        for name, mass in masses.items():
            error = 1000 * ak.to_numpy(ak.drop_none((mass - own.true.mass)[is_inside]))
            below, median, above = np.percentile(error, (16, 50, 84))
            print(f"  {name}: median error {median:+.0f} MeV, resolution {(above - below) / 2:.0f}")
