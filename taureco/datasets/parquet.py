"""taureco's own dataset layout: one row per jet, with list columns for its tokens."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from taureco.core.ragged import Array, owners_of, sum_by
from taureco.datasets.labelled import LabelledJets
from taureco.reco import geometry
from taureco.reco.jet_definition import JetDefinition
from taureco.reco.jets import SURROUNDINGS, Jets, Role, Tokens
from taureco.reco.truth import Labels

FORMAT_VERSION = 1
METADATA_KEY = b"taureco"
_P4 = ("px", "py", "pz", "mass")  # single precision would lose the mass if the energy were stored
_IMPACT = ("dxy", "dz", "dxy_error", "dz_error")
_CLUSTER = ("cluster_energy", "ecal_share")
_CURVATURE = ("curvature", "curvature_error")
_TOKEN_CODES = ("charge", "kind", "role", "track_count", "located")
_LABEL_CODES = ("identity", "decay_mode", "tau_charge", "paper_class")
_SURROUNDINGS = tuple(f"surroundings_{number}" for number in range(SURROUNDINGS))


def _named(prefix: str) -> list[str]:
    return [f"{prefix}_{name}" for name in _P4]


def _stored_p4(p4: Array) -> Array:
    mass = geometry.mass(p4)
    return np.column_stack([p4[:, :3], np.where(mass > 1e-4, mass, 0)])


def to_table(labelled: LabelledJets, definition: JetDefinition) -> Any:
    def floats(names: Any, values: Array) -> dict[str, Array]:
        return dict(zip(names, values.T.astype(np.float32, order="C")))

    def codes(names: Any, table: Tokens | Labels) -> dict[str, Array]:
        return {name: np.minimum(getattr(table, name), 127).astype(np.int8) for name in names}

    jets, labels, tokens = labelled.jets, labelled.labels, labelled.jets.tokens
    listed = floats(_P4, _stored_p4(tokens.p4)) | codes(_TOKEN_CODES, tokens)
    listed |= floats(_IMPACT, tokens.impact) | floats(_CLUSTER, tokens.cluster)
    listed |= {name: getattr(tokens, name).astype(np.float32) for name in _CURVATURE}
    offsets = jets.offsets.astype(np.int32)
    columns = {
        "event": jets.event,
        **codes(_LABEL_CODES, labels),
        **floats(_named("tau"), _stored_p4(labels.tau_p4)),
        **floats(_named("gen_jet"), _stored_p4(labels.gen_jet_p4)),
        **floats(_SURROUNDINGS, jets.surroundings),
        **{name: pa.ListArray.from_arrays(offsets, values) for name, values in listed.items()},
    }
    header = {"format_version": FORMAT_VERSION, "jets": definition.model_dump()}
    return pa.table(columns, metadata={METADATA_KEY: json.dumps(header)})


def from_table(table: Any) -> LabelledJets:
    def column(name: str) -> Array:
        values = table[name].combine_chunks()
        values = values.flatten() if pa.types.is_list(values.type) else values
        return values.to_numpy(zero_copy_only=False, writable=True)

    def floats(names: Any) -> Array:
        return np.column_stack([column(name) for name in names]).astype(np.float64)

    def p4(names: Any) -> Array:
        stored = floats(names)
        return geometry.with_mass(stored, stored[:, 3])

    owner = owners_of(table["px"].combine_chunks().offsets.to_numpy())
    no_rows = np.full(len(owner), -1)
    tokens = Tokens(
        p4=p4(_P4),
        charge=column("charge").astype(np.float64),
        kind=column("kind"),
        role=column("role"),
        impact=floats(_IMPACT),
        cluster=floats(_CLUSTER),
        track_count=column("track_count"),
        located=column("located") > 0,
        particle=no_rows,
        track=no_rows,
        **{name: column(name).astype(np.float64) for name in _CURVATURE},
    )
    jet_p4 = sum_by(owner, tokens.p4 * (tokens.role == Role.CONSTITUENT)[:, None], len(table))
    labels = Labels(
        tau_p4=p4(_named("tau")),
        gen_jet_p4=p4(_named("gen_jet")),
        **{name: column(name) for name in _LABEL_CODES},
    )
    return LabelledJets(Jets(column("event"), jet_p4, floats(_SURROUNDINGS), tokens, owner), labels)
