"""A model: jets in, predictions out, whatever runs its graph."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from taureco.core.events import Kind
from taureco.core.ragged import Array
from taureco.errors import SettingsError
from taureco.model.batching import CPU_BATCHING, Batching, Graph, run_batched
from taureco.model.decoding import decode
from taureco.model.definitions import GridInput, ListInput
from taureco.model.features.grids import grid_input
from taureco.model.features.token_lists import NetworkInput, list_input
from taureco.model.preselection import preselected
from taureco.model.spec import Spec
from taureco.reco.baselines import count_kind, counting, graded_counting
from taureco.reco.hps import hps_predictions, reconstruct_hps
from taureco.reco.jet_frame import JetFrame
from taureco.reco.jets import Jets
from taureco.reco.predictions import Predictions

_GRID_JETS = 512  # grids take 63 kB a jet
_FALLBACKS: dict[str, Callable[[Jets], Predictions]] = {
    "counting": counting,
    "graded_counting": graded_counting,
    "hps": lambda jets: hps_predictions(jets, reconstruct_hps(jets)),
}


def network_input(jets: Jets, frame: JetFrame, definition: ListInput | GridInput) -> NetworkInput:
    if isinstance(definition, ListInput):
        return list_input(jets, frame, definition)
    return grid_input(jets, reconstruct_hps(jets), definition)


@dataclass
class Model:
    spec: Spec
    graph: Graph | None = None
    batching: Batching = CPU_BATCHING
    device: str = "cpu"
    digest: str = ""
    ignores_lifetime: bool = False

    def blind_to_lifetime(self) -> "Model":
        """The model under `ignore_lifetime`, with the working points that it has for that."""
        spec = self.spec
        if spec.input is not None:  # without a network, nothing reads the impact parameters
            if not spec.lifetime_blind_points:
                raise SettingsError(
                    f"the model {spec.name} was not trained for --ignore-lifetime; "
                    "use the default one"
                )
            spec = spec.model_copy(update={"working_points": spec.lifetime_blind_points})
        return replace(self, spec=spec, ignores_lifetime=True)

    def predict(self, jets: Jets, frame: JetFrame | None = None) -> Predictions:
        spec, jets = self.spec, jets.without_lifetime() if self.ignores_lifetime else jets
        if isinstance(spec.input, GridInput) and len(jets) > _GRID_JETS:
            pieces = np.array_split(np.arange(len(jets)), -(-len(jets) // _GRID_JETS))
            return Predictions.concatenate([self.predict(jets.take(rows)) for rows in pieces])
        rows = self._shown_to_network(jets)
        is_all = len(rows) == len(jets)
        found = self._from_network(jets, frame) if is_all else self._from_network(jets.take(rows))
        if is_all and found.keys() == Predictions.__dataclass_fields__.keys():
            predictions = Predictions(**found)
        else:
            predictions = _FALLBACKS[spec.fallback](jets)
            if spec.outputs.identity:
                predictions.score[:] = predictions.tau_probability[:] = 0
            for name, values in found.items():
                getattr(predictions, name)[rows] = values
        if spec.rejects_leptons:
            has_lepton = count_kind(jets, Kind.ELECTRON, Kind.MUON) > 0
            predictions.score[has_lepton] = predictions.tau_probability[has_lepton] = 0
        return predictions

    def _shown_to_network(self, jets: Jets) -> Array:
        if isinstance(self.spec.input, GridInput):
            return np.flatnonzero(reconstruct_hps(jets).found)
        if (cuts := self.spec.preselection) is None:
            return np.arange(len(jets))
        return np.flatnonzero(preselected(jets, cuts))

    def _from_network(self, jets: Jets, frame: JetFrame | None = None) -> dict[str, Array]:
        spec = self.spec
        if self.graph is None or spec.input is None or not len(jets):
            return {}
        frame = frame or JetFrame.of(jets)
        raw = run_batched(self.graph, network_input(jets, frame, spec.input), self.batching)
        return decode(raw, spec, jets, frame)
