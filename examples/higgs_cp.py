"""The Higgs boson's mass and CP angle, in ZH with Z to muons and H to taus.

python examples/higgs_cp.py runs/analysis
"""

import awkward as ak
import numpy as np
from matplotlib.figure import Figure
from simulated import options, simulated

import taureco
from taureco import analysis

given = options(__doc__, events=4000).parse_args()
reconstructor, beams = taureco.Reconstructor(), analysis.collision(240)
figure = Figure((9.2, 3.4), layout="constrained")
mass_axes, angle_axes = figure.subplots(1, 2)
masses = {"recoil": [], "collinear": [], "visible": []}

for seed, true in enumerate((0, 45, 90), 1):
    command = f"zh-tautau -n {given.events} --z-decay mumu --cp-angle {true} --seed {seed}"
    found = reconstructor.reconstruct_all(simulated(given.folder, command))
    z, leptons = analysis.z_to_leptons(found.leptons)
    pairs = analysis.best_pair(found.taus, leptons)
    is_chosen = ak.fill_none(abs(z.mass - 91.2) < 10, False) & ~ak.is_none(pairs)
    z, pairs = z[is_chosen], pairs[is_chosen]
    higgs = beams.subtract(z)
    masses["recoil"].append(analysis.recoil_mass(z, beams))
    masses["collinear"].append(analysis.collinear_mass(pairs, higgs))
    masses["visible"].append((pairs[:, 0] + pairs[:, 1]).mass)

    methods = {
        "impact": analysis.acoplanarity_by_impact(pairs),
        "planes": analysis.acoplanarity_by_planes(pairs),
        "polarimeters": analysis.acoplanarity_by_polarimeters(pairs, higgs),
    }
    for name, acoplanarity in methods.items():
        value, error = np.degrees(analysis.fit_cp_angle(acoplanarity))
        value = (value - true + 90) % 180 + true - 90  # α and α + 180° are the same coupling
        print(f"generated {true}°, by {name} {value:.1f} ± {error:.1f}°")
    best = ak.drop_none(methods["polarimeters"])
    style = {"density": True, "histtype": "step", "label": f"α = {true}°"}
    angle_axes.hist(np.degrees(best.angle), np.arange(0, 361, 30), weights=best.weight, **style)

for name, parts in masses.items():
    mass = ak.to_numpy(ak.drop_none(ak.concatenate(parts)))
    counts, edges, _ = mass_axes.hist(mass, np.arange(0.5, 170), histtype="step", label=name)
    low, median, high = np.percentile(mass, (16, 50, 84))
    peak = edges[counts.argmax()] + 0.5
    print(f"{name} mass: peak {peak:.0f}, median {median:.1f}, 68% in {low:.1f} to {high:.1f} GeV")
mass_axes.set(xlabel="mass [GeV]", ylabel="events", yscale="log", ylim=(3, None))
mass_axes.legend(loc="upper left")
angle_axes.set(xlabel="φ between the polarimeters [°]", ylabel="weighted share per degree")
angle_axes.legend(loc="lower center", ncols=3)
figure.savefig(given.folder / "higgs_cp.png")
