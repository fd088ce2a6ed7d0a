"""The arrays that a network reads, made from jets as its spec says."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from taureco.core.ragged import Array, counts_of
from taureco.model.definitions import GridInput, ListInput
from taureco.model.features.by_name import JET_FEATURES, TOKEN_FEATURES, VECTORS, Feature
from taureco.model.features.quantities import Quantities
from taureco.reco.jet_frame import JetFrame
from taureco.reco.jets import Jets
from taureco.reco.tokens import Role

_BEAMS = np.array([[0, 0, 1, 2**0.5], [0, 0, -1, 2**0.5]], np.float32)
_BEAM_FEATURES = {"is_beam@1": (1, 1), "charge_with_beams@1": (1, -1)}  # all others are zero


@dataclass
class NetworkInput:
    offsets: Array
    per_token: dict[str, Array] = field(default_factory=dict)
    per_jet: dict[str, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        return counts_of(self.offsets)

    def token_rows(self, jets: Array, length: int) -> tuple[Array, Array]:
        """[jets, length]: the token in each place of a padded batch, and whether it is real."""
        starts = self.offsets[jets, None]
        mask = np.arange(length) < self.offsets[jets + 1, None] - starts
        return starts + np.arange(length) * mask, mask

    def padded(self, jets: Array, length: int) -> dict[str, Array]:
        """A graph's inputs. Padding repeats a jet's first token, so that it is always finite."""
        batch = {name: values[jets] for name, values in self.per_jet.items()}
        if self.per_token:
            rows, mask = self.token_rows(jets, length)
            batch |= {name: values.take(rows, axis=0) for name, values in self.per_token.items()}
            batch["mask"] = mask.astype(np.float32)
        return batch


def unknown_definitions(definition: ListInput | GridInput | None) -> list[str]:
    if not isinstance(definition, ListInput):
        return []
    asked = (definition.features, definition.jet_features, [definition.vectors])
    known = (TOKEN_FEATURES, JET_FEATURES, VECTORS)
    return [name for names, table in zip(asked, known) for name in names if name not in table]


def visible_tokens(jets: Jets, definition: ListInput) -> Jets:
    highest_role = Role.UNUSED_TRACK if definition.unused_tracks else Role.CONSTITUENT
    return jets.with_tokens(jets.tokens.role <= highest_role).capped(definition.cap)


def list_input(jets: Jets, frame: JetFrame, definition: ListInput) -> NetworkInput:
    jets = visible_tokens(jets, definition)
    quantities = Quantities(jets, frame)
    features = _table(TOKEN_FEATURES, definition.features, quantities)
    vectors = VECTORS[definition.vectors](quantities).astype(np.float32, order="C")
    offsets = jets.offsets
    if definition.beams:
        before = offsets[:-1].repeat(2)
        of_beams = np.transpose([_BEAM_FEATURES.get(name, (0, 0)) for name in definition.features])
        features = np.insert(features, before, np.tile(of_beams, (len(jets), 1)), axis=0)
        vectors = np.insert(vectors, before, np.tile(_BEAMS, (len(jets), 1)), axis=0)
        offsets = offsets + 2 * np.arange(len(offsets))
    result = NetworkInput(offsets, {"features": features, "vectors": vectors})
    if definition.jet_features:
        result.per_jet["jet"] = _table(JET_FEATURES, definition.jet_features, quantities)
    return result


def _table(known: dict[str, Feature], names: Sequence[str], quantities: Quantities) -> Array:
    return np.ascontiguousarray(np.array([known[name](quantities) for name in names], np.float32).T)
