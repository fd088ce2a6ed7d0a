"""A sequence for CLDConfig. Copy it to its HighLevelReco folder; see docs/key4hep.md."""

from taureco_key4hep.gaudi import TauReco

# The loader looks for a list named after this file.
TauFindingSequence = [TauReco("TauReco", Particles="PandoraPFOs")]
