"""A model: jets in, predictions out, whatever runs its graph."""

from dataclasses import dataclass, replace

import numpy as np

from taureco.events import Kind
from taureco.model.batching import CPU_BATCHING, Batching, Graph, run_batched
from taureco.model.spec import Spec
from taureco.ragged import Array
from taureco.reco.baselines import count_kind, counting
from taureco.reco.decoding import Predictions, decode
from taureco.reco.definitions import GridInput, ListInput
from taureco.reco.frame import JetFrame
from taureco.reco.grids import grid_input
from taureco.reco.hps import hps_predictions, reconstruct_hps
from taureco.reco.inputs import NetworkInput, list_input
from taureco.reco.jets import Jets

_GRID_JETS = 512  # grids take 63 kB a jet


def network_input(
    jets: Jets, frame: JetFrame, definition: ListInput | GridInput
) -> tuple[NetworkInput, Array | None]:
    """The inputs, and the jets that they are for, unless they are for all."""
    if isinstance(definition, ListInput):
        return list_input(jets, frame, definition), None
    taus = reconstruct_hps(jets)
    return grid_input(jets, taus, definition), np.flatnonzero(taus.found)


@dataclass
class Model:
    spec: Spec
    graph: Graph | None = None
    batching: Batching = CPU_BATCHING
    device: str = "cpu"
    digest: str = ""

    def predict(self, jets: Jets, frame: JetFrame | None = None) -> Predictions:
        spec = self.spec
        if isinstance(spec.input, GridInput) and len(jets) > _GRID_JETS:
            pieces = np.array_split(np.arange(len(jets)), -(-len(jets) // _GRID_JETS))
            return Predictions.concatenate([self.predict(jets.take(rows)) for rows in pieces])
        found = self._from_network(jets, frame or JetFrame.of(jets))
        if found.keys() == Predictions.__dataclass_fields__.keys():
            predictions = Predictions(**found)
        elif spec.fallback == "hps":
            predictions = replace(hps_predictions(jets, reconstruct_hps(jets)), **found)
        else:
            predictions = replace(counting(jets), **found)
        if spec.rejects_leptons:
            predictions.score *= count_kind(jets, Kind.ELECTRON, Kind.MUON) == 0
        return predictions

    def _from_network(self, jets: Jets, frame: JetFrame) -> dict[str, Array]:
        if self.graph is None or self.spec.input is None:
            return {}
        inputs, rows = network_input(jets, frame, self.spec.input)
        if not len(inputs):
            return {}
        found = decode(run_batched(self.graph, inputs, self.batching), self.spec.outputs, jets, frame)
        if rows is not None:  # a tagger on top of HPS: without an HPS tau the score is zero
            score, found["score"] = found["score"], np.zeros(len(jets))
            found["score"][rows] = score
        return found
