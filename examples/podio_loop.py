"""Taus in your own podio event loop. Needs a Key4hep release.

python examples/podio_loop.py examples/events.edm4hep.root
"""

import sys

from podio.reading import get_reader
from taureco_key4hep.frames import TauFinder

finder = TauFinder()
reader = get_reader(sys.argv[1])
for number, frame in enumerate(reader.get("events")):
    made = finder.find(frame)
    for identified in made["TauID"]:
        tau = identified.getParticle()
        energy, charge = tau.getEnergy(), tau.getCharge()
        print(
            f"event {number}: {energy:.1f} GeV, charge {charge:+.0f}, mode {identified.getType()}"
        )
