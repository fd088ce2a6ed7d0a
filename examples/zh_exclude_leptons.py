"""H to taus in ZH, with the Z's leptons kept out of the jets.

python examples/zh_exclude_leptons.py examples/zh.edm4hep.root

Delphes' Muon and Electron collections stand in for your own selection of the Z's leptons.
"""

import sys

import awkward as ak

import taureco

taus = taureco.Reconstructor(exclude=["Muon", "Electron"]).reconstruct(sys.argv[1])
pairs = taus[ak.num(taus) >= 2]
mass = (pairs[:, 0] + pairs[:, 1]).mass
print(f"{len(mass)} events with two taus, mean visible mass {ak.mean(mass):.1f} GeV")
