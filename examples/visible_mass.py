"""The visible mass of Z to tau pairs, with uproot alone.

taureco run examples/events.edm4hep.root -o taus.root
python examples/visible_mass.py taus.root mass.png
"""

import sys

import awkward as ak
import uproot
import vector
from matplotlib.figure import Figure

events = uproot.open(sys.argv[1])["events"]
names = {
    "px": "momentum.x",
    "py": "momentum.y",
    "pz": "momentum.z",
    "mass": "mass",
    "charge": "charge",
}
taus = vector.zip({name: events[f"Taus.{member}"].array() for name, member in names.items()})

pairs = taus[ak.num(taus) == 2]
pairs = pairs[pairs.charge[:, 0] != pairs.charge[:, 1]]
mass = (pairs[:, 0] + pairs[:, 1]).mass
print(f"{len(mass)} opposite-sign pairs, mean visible mass {ak.mean(mass):.1f} GeV")

figure = Figure(layout="constrained")
axes = figure.subplots()
axes.hist(mass, bins=20, range=(0, 100))
axes.set(xlabel="visible mass [GeV]", ylabel="events")
figure.savefig(sys.argv[2])
