"""The tau polarisation at the Z pole, with its systematic uncertainty.

python examples/polarisation.py runs/analysis
"""

import awkward as ak
import numpy as np
import uproot
from matplotlib.figure import Figure
from simulated import options, simulated

import taureco
from taureco import analysis

parser = options(__doc__, events=8000)
parser.add_argument("--measure", nargs="+", help="CLD full simulation, with the narrow beam spot")
given = parser.parse_args()
reconstructor = taureco.Reconstructor()
CHANNELS = {"π": (0, 0.58), "ρ": (1, 0.58), "a1": (10, 0.58), "e, μ": (-1, 0.22)}  # mode, ideal S


def sample(events, polarisation, seed):
    return simulated(
        given.folder, f"tautau -n {events} --polarisation {polarisation} --seed {seed}"
    )


def observables(events):
    found = reconstructor.reconstruct_all(events)
    pairs = analysis.best_pair(found.taus, found.leptons)
    return analysis.polarisation_observables(pairs, analysis.collision(91.2)), pairs.decay_mode


plus, plus_mode = observables(sample(3 * given.events, 1, seed=1))
minus, minus_mode = observables(sample(3 * given.events, -1, seed=2))


def measured(events):
    return analysis.fit_polarisation(observables(events)[0], plus, minus)


data = {true: sample(given.events, true, seed) for seed, true in enumerate((-1, -0.15, 1), 3)}
results = {true: measured(path) for true, path in data.items()}
for true, result in results.items():
    print(f"generated {true:+.2f}, measured {result:+.3f}")
if given.measure:
    print(f"full simulation: {measured(given.measure):+.3f}")

# Systematic uncertainty: change the data, reconstruct it again, and keep the templates.
events = uproot.open(data[-0.15])["events"].arrays()
scale = ak.where(events["ReconstructedParticles.PDG"] == 22, 1.01, 1)
members = "energy", "momentum.x", "momentum.y", "momentum.z"
for name, factors in {
    "photon energies +1%": {f"ReconstructedParticles.{member}": scale for member in members},
    "track errors +10%": {"_Tracks_trackStates.covMatrix.values[21]": 1.1**2},
}.items():
    varied = events
    for branch, factor in factors.items():
        varied = ak.with_field(varied, events[branch] * factor, branch)
    print(f"{name}: shift {measured(varied).value - results[-0.15].value:+.4f}")

figure = Figure((9.2, 3), layout="constrained")
for axes, (name, (mode, ideal)) in zip(figure.subplots(1, 4), CHANNELS.items()):
    templates = {"P = +1": plus[plus_mode == mode], "P = −1": minus[minus_mode == mode]}
    sensitivity = analysis.polarisation_sensitivity(*templates.values())
    print(f"{name}: sensitivity {sensitivity:.2f}, ideal {ideal}")
    for label, omega in templates.items():
        axes.hist(
            ak.flatten(omega, axis=None), np.linspace(-1, 1, 21), histtype="step", label=label
        )
    axes.set(xlabel="ω", title=f"{name}\nS = {sensitivity:.2f}, ideal {ideal}")
figure.axes[0].set(ylabel="taus")
figure.axes[-1].legend(loc="upper left", handlelength=0.6, fontsize="small")
figure.savefig(given.folder / "polarisation.png")
