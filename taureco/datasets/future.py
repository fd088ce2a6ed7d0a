"""The Fuτure dataset's Parquet files, read as they are."""

import awkward as ak
import numpy as np
import pyarrow as pa
import vector

from taureco.core.arrow import from_arrow
from taureco.core.decay_modes import NO_MODE
from taureco.core.ragged import Array, offsets_of, owners_of
from taureco.datasets.labelled import LabelledJets
from taureco.edm4hep.events import normalise
from taureco.model.features.by_name import SENTINEL
from taureco.reco.jet_definition import JetDefinition
from taureco.reco.jets import SURROUNDINGS, Jets
from taureco.reco.labels import Labels
from taureco.reco.tokens import IMPACT_COLUMNS, Tokens

_IMPACT = [f"reco_cand_{name}" for name in IMPACT_COLUMNS]
COLUMNS = [
    *("reco_jet_p4", "reco_cand_p4s", "reco_cand_charges", "reco_cand_pdgs", *_IMPACT),
    *("gen_jet_p4", "gen_jet_tau_p4", "gen_jet_tau_decaymode", "gen_jet_tau_charge"),
]
# Their codes 0 to 16, as our modes.
_MODES = np.array([0, 1, 2, 2, 2, 10, 11, 11, 11, 11, 10, 11, 11, 11, 11, 15, 15, NO_MODE])


def definition() -> JetDefinition:
    return JetDefinition(conventions="authors@1")


def _numbers(array: ak.Array) -> Array:
    return ak.to_numpy(ak.fill_none(array, 0)).astype(np.float64)


def _p4(records: ak.Array) -> Array:
    """Their records come in several coordinate systems."""
    momenta = vector.array({name: _numbers(records[name]) for name in records.fields})
    return np.column_stack([momenta.x, momenta.y, momenta.z, momenta.t])


def from_table(table: pa.Table, first_row: int) -> LabelledJets:
    """The files have no event numbers, so each jet counts as an event."""
    rows = from_arrow(table.select(COLUMNS))
    owner = owners_of(offsets_of(ak.to_numpy(ak.num(rows["reco_cand_pdgs"]))))

    def flat(name: str) -> Array:
        return _numbers(ak.flatten(rows[name]))

    has_track = flat("reco_cand_dxy") != SENTINEL
    impact = {n: np.where(has_track, flat(f"reco_cand_{n}"), np.nan) for n in IMPACT_COLUMNS}
    charge, zeros = flat("reco_cand_charges"), np.zeros(len(owner))
    tokens = Tokens.of(
        _p4(ak.flatten(rows["reco_cand_p4s"])),
        charge=charge,
        kind=normalise.kinds(flat("reco_cand_pdgs"), charge, zeros, zeros > 0),
        track_count=has_track.astype(np.int8),
        **impact,
    )
    mode = _MODES[_numbers(rows["gen_jet_tau_decaymode"]).astype(int)]
    is_tau = (mode != NO_MODE).astype(np.int8)
    charges = (is_tau * np.sign(_numbers(rows["gen_jet_tau_charge"]))).astype(np.int8)
    labels = Labels(
        is_tau, mode, charges, _p4(rows["gen_jet_tau_p4"]), _p4(rows["gen_jet_p4"]), is_tau
    )
    event, surroundings = first_row + np.arange(len(rows)), np.zeros((len(rows), len(SURROUNDINGS)))
    return LabelledJets(Jets(event, _p4(rows["reco_jet_p4"]), surroundings, tokens, owner), labels)
