import numpy as np
import pytest
from helpers import (
    DATA,
    MIXED,
    SAMPLES,
    load_events,
    needs_samples,
    prepare_examples,
    succeed,
)

pytest.importorskip("pyarrow")

import pyarrow as pa
import pyarrow.parquet as pq

from taureco.datasets import future
from taureco.datasets.dataset import SPLITS, Dataset
from taureco.datasets.labelled import LabelledJets, labelled_jets
from taureco.model.loading import load_model
from taureco.reco.tokens import IMPACT_COLUMNS


def whole(path):
    return LabelledJets.concatenate(list(Dataset(path)))


def test_no_event_is_in_two_splits_and_jobs_change_nothing(dataset, tmp_path):
    events = [set(whole(dataset / f"{split}.parquet").jets.event) for split in SPLITS]
    assert sum(map(len, events)) == len(set.union(*events)) == 40 + 32 + 30
    assert min(map(len, events)) > 10
    prepare_examples(tmp_path, jobs=2)
    assert (tmp_path / "train.parquet").read_bytes() == (dataset / "train.parquet").read_bytes()


@pytest.mark.parametrize("stored", [None, DATA / "format1.parquet"])
def test_a_model_sees_in_a_dataset_what_it_sees_in_the_events(stored, tmp_path):
    succeed("prepare", MIXED, "-o", tmp_path, "--validation", 0, "--test", 0, "-j", 1)
    model = load_model(str(DATA / "format1.onnx") if stored else "default")
    direct = labelled_jets(load_events(MIXED, True, generated="auto"), model.spec.jets)
    read = whole(stored or tmp_path / "train.parquet")
    np.testing.assert_array_equal(read.labels.identity, direct.labels.identity)
    found, expected = (model.predict(x.take(x.jets.lengths > 0).jets) for x in (read, direct))
    for name, values in vars(found).items():
        np.testing.assert_allclose(
            values, getattr(expected, name), rtol=2e-3, atol=2e-3, err_msg=name
        )


@needs_samples
@pytest.mark.parametrize("name", ["ztautau_narrow_001", "zqq_narrow_001"])
def test_the_authors_conventions_give_their_jets_and_labels(name):
    events = load_events(
        SAMPLES / f"cld_fullsim/train/{name}.edm4hep.root", generated="auto", vertices="auto"
    )
    ours, theirs = (
        labelled_jets(events, future.definition()),
        whole(SAMPLES / f"future/{name}.parquet"),
    )
    ours = ours.take(ours.labels.paper_class >= 0)
    assert len(ours) == len(theirs)
    np.testing.assert_array_equal(ours.jets.owner, theirs.jets.owner)
    np.testing.assert_array_equal(ours.jets.tokens.kind, theirs.jets.tokens.kind)
    np.testing.assert_allclose(ours.jets.tokens.p4, theirs.jets.tokens.p4, rtol=1e-5, atol=1e-5)
    np.testing.assert_allclose(
        *([getattr(x.jets.tokens, n) for n in IMPACT_COLUMNS] for x in (ours, theirs)),
        rtol=1e-3,
        atol=1e-6,
    )
    np.testing.assert_allclose(
        ours.labels.gen_jet_p4, theirs.labels.gen_jet_p4, rtol=1e-4, atol=1e-4
    )
    np.testing.assert_array_equal(ours.labels.paper_class, theirs.labels.paper_class)
    for column in ("decay_mode", "tau_charge", "tau_p4"):
        np.testing.assert_allclose(
            *(getattr(x.labels, column)[theirs.is_tau] for x in (ours, theirs)),
            rtol=1e-4,
            atol=1e-4,
        )


@pytest.mark.parametrize(
    "p4",
    [
        {"rho": 5.0, "eta": 0.0, "phi": 0.0, "t": 13.0},
        {"pt": 5.0, "eta": 0.0, "phi": 0.0, "energy": 13.0},
        {"x": 5.0, "y": 0.0, "z": 0.0, "t": 13.0},
    ],
)
def test_future_momenta_come_in_any_coordinates(p4, tmp_path):
    row = {name: p4 if name.endswith("p4") else [-1000.0] for name in future.COLUMNS}
    row |= {
        "reco_cand_p4s": [p4],
        "reco_cand_pdgs": [22],
        "reco_cand_charges": [0.0],
        "gen_jet_tau_decaymode": -1.0,
        "gen_jet_tau_charge": -999,
    }
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "a.parquet")
    labelled = whole(tmp_path / "a.parquet")
    assert labelled.jets.tokens.p4.tolist() == [[5, 0, 0, 13]]
    assert np.isnan(labelled.jets.tokens.dxy).all()
    assert not labelled.is_tau.any()
