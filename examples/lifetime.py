"""The tau lifetime at the Z pole, from three-prong decay vertices.

python examples/lifetime.py runs/analysis
"""

import awkward as ak
import numpy as np
from matplotlib.figure import Figure
from simulated import options, simulated

import taureco
from taureco import analysis

parser = options(__doc__, events=100_000)
parser.add_argument("--measure", nargs="+", help="CLD full simulation, with the narrow beam spot")
given = parser.parse_args()
GENERATED = 87.11  # Pythia's cτ in µm
# For speed, every tau decays to three pions, and without spin.
SETTINGS = "TauDecays:mode = 0", "15:onMode = off", "15:onIfMatch = 16 211 211 211"


def sample(events, seed):
    settings = " ".join(f"--pythia '{setting}'" for setting in SETTINGS)
    return simulated(given.folder, f"tautau -n {events} --seed {seed} {settings}")


def selected(taus):
    """Three tracks that meet in a point. No cut looks at how far away that is."""
    is_sound = (taus.decay_vertex_ndf == 3) & (taus.decay_vertex_chi2 < 20)
    return taus[is_sound & (taus.flight_length_error < 1)]


# Radiation takes some of the beam's momentum; independent simulated events say how much.
with_truth = taureco.Reconstructor(ignore_lifetime=True, truth=True)
found = with_truth.reconstruct_all(sample(given.events // 10, seed=2))
index = selected(found.taus).true_index
momentum = ak.mean(found.true_taus[index[index >= 0]].full.p)
print(f"mean tau momentum {momentum:.2f} GeV")

samples = {"fast simulation": sample(given.events, seed=1)}
if given.measure:
    samples["full simulation"] = given.measure
figure = Figure((4.6 * len(samples), 3.4), layout="constrained")
for axes, (name, files) in zip(figure.subplots(1, len(samples), squeeze=False)[0], samples.items()):
    taus = selected(taureco.Reconstructor(ignore_lifetime=True).reconstruct(files))
    lengths = 1000 * ak.flatten(analysis.proper_lengths(taus, momentum), axis=None)
    result = analysis.fit_lifetime(lengths, longest=400)
    print(f"{name}: {len(lengths)} taus, cτ = {result:.2f} µm, generated {GENERATED}")

    counts, edges, _ = axes.hist(lengths, np.arange(-60, 401, 20), histtype="step", label="taus")
    shares = -np.diff(np.exp(-edges[edges >= 0] / result.value))
    centres = edges[edges > 0] - 10
    axes.plot(centres, counts.sum() * shares / shares.sum(), label=f"cτ = {result:.1f} µm")
    axes.set(xlabel="proper length [µm]", ylabel="taus", yscale="log", title=name)
    axes.legend()
figure.savefig(given.folder / "lifetime.png")
