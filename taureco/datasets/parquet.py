"""taureco's own dataset layout: one row per jet, with list columns for its tokens."""

import json
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from taureco.core.events import XYZ
from taureco.core.ragged import Array, owners_of, sum_by
from taureco.datasets.labelled import LabelledJets
from taureco.reco import geometry
from taureco.reco.jet_definition import JetDefinition
from taureco.reco.jets import SURROUNDINGS, Jets
from taureco.reco.labels import Labels
from taureco.reco.tokens import IMPACT_COLUMNS, Role, Tokens

FORMAT_VERSION = 2
METADATA_KEY = b"taureco"
_P4 = ("px", "py", "pz", "mass")  # single precision would lose the mass if the energy were stored
_TOKEN_FLOATS = (*IMPACT_COLUMNS, "cluster_energy", "ecal_share", "curvature", "curvature_error")
_TOKEN_CODES = ("charge", "kind", "role", "track_count", "origin")
_TOKEN_FLAGS = ("located", "is_identified")
_LABEL_CODES = ("identity", "decay_mode", "tau_charge", "paper_class")
# Format 1 numbered these columns, and had neither `origin` nor `is_identified`.
_FORMAT_1_NAMES = {f"surroundings_{number}": name for number, name in enumerate(SURROUNDINGS)}


def _named(prefix: str) -> list[str]:
    return [f"{prefix}_{name}" for name in _P4]


def _stored_p4(p4: Array) -> Array:
    mass = geometry.mass(p4)
    return np.column_stack([p4[:, XYZ], np.where(mass > 1e-4, mass, 0)])


def to_table(labelled: LabelledJets, definition: JetDefinition) -> pa.Table:
    def floats(names: Iterable[str], values: Array) -> dict[str, Array]:
        return dict(zip(names, values.T.astype(np.float32, order="C")))

    def codes(names: Iterable[str], table: Tokens | Labels) -> dict[str, Array]:
        return {name: np.minimum(getattr(table, name), 127).astype(np.int8) for name in names}

    jets, labels, tokens = labelled.jets, labelled.labels, labelled.jets.tokens
    listed = floats(_P4, _stored_p4(tokens.p4)) | codes((*_TOKEN_CODES, *_TOKEN_FLAGS), tokens)
    listed |= {name: getattr(tokens, name).astype(np.float32) for name in _TOKEN_FLOATS}
    offsets = jets.offsets.astype(np.int32)
    columns = {
        "event": jets.event,
        **codes(_LABEL_CODES, labels),
        **floats(_named("tau"), _stored_p4(labels.tau_p4)),
        **floats(_named("gen_jet"), _stored_p4(labels.gen_jet_p4)),
        **floats(SURROUNDINGS, jets.surroundings),
        **{name: pa.ListArray.from_arrays(offsets, values) for name, values in listed.items()},
    }
    header = {"format_version": FORMAT_VERSION, "jets": definition.model_dump()}
    return pa.table(columns, metadata={METADATA_KEY: json.dumps(header)})


def from_table(table: pa.Table) -> LabelledJets:
    names = [_FORMAT_1_NAMES.get(name, name) for name in table.column_names]
    table = table.rename_columns(names)

    def column(name: str) -> Array:
        values = table[name].combine_chunks()
        values = values.flatten() if pa.types.is_list(values.type) else values
        return values.to_numpy(zero_copy_only=False, writable=True)

    def floats(names: Iterable[str]) -> Array:
        return np.column_stack([column(name) for name in names]).astype(np.float64)

    def p4(names: Iterable[str]) -> Array:
        *momentum, mass = floats(names).T
        return geometry.with_mass(np.transpose(momentum), mass)

    owner = owners_of(table["px"].combine_chunks().offsets.to_numpy())
    columns = {name: column(name) for name in _TOKEN_CODES if name in names}
    columns |= {name: column(name) > 0 for name in _TOKEN_FLAGS if name in names}
    columns |= {name: column(name).astype(np.float64) for name in ("charge", *_TOKEN_FLOATS)}
    tokens = Tokens.of(p4(_P4), **columns)
    jet_p4 = sum_by(owner, tokens.p4 * (tokens.role == Role.CONSTITUENT)[:, None], len(table))
    labels = Labels(
        tau_p4=p4(_named("tau")),
        gen_jet_p4=p4(_named("gen_jet")),
        **{name: column(name) for name in _LABEL_CODES},
    )
    return LabelledJets(Jets(column("event"), jet_p4, floats(SURROUNDINGS), tokens, owner), labels)
