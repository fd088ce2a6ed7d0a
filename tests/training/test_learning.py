"""A few seconds of training must teach every task, as judged on jets that it has not seen."""

import numpy as np
import pytest
from helpers import REPOSITORY, succeed

pytest.importorskip("lightning", reason="the train extra is not installed")

import torch

from taureco.datasets.dataset import Dataset
from taureco.evaluation.metrics import confusion, f1_scores, threshold_for
from taureco.evaluation.outcomes import compare
from taureco.model.model import Model
from taureco.reco import geometry
from taureco.training.batches import Batch
from taureco.training.calibration import fit_temperatures
from taureco.training.checkpoint import load_checkpoint
from taureco.training.config import load_config
from taureco.training.networks.calibrated import Network

JETS = REPOSITORY / "models/default/cld-wide"
SMALL = {
    "compact": ["network={width: 16, layers: 1, pair_width: 4, head_width: 32}"],
    "multipartau": [
        "network={embedding: [32], pair_embedding: [4], heads: 2, layers: 1, class_layers: 1}",
        "network={head: [32], dropout: 0}",
        "pcgrad=false",
        "reweight=none",
    ],
}


def skills(model, selection):
    outcomes = compare(model, Dataset(JETS / "validation.parquet"), selection)
    taus = outcomes.taus.take(outcomes.taus.is_found)
    return {
        "fakes": np.mean(outcomes.fakes.score >= threshold_for(taus.score, 0.8)),
        "f1": f1_scores(confusion(taus.true_mode, taus.mode))[-1],
        "wrong_charge": np.mean(taus.charge != taus.true_charge),
        "mass_error": np.abs(geometry.mass(taus.p4) - geometry.mass(taus.true_p4)).mean(),
    }


@pytest.mark.parametrize("preset", SMALL)
def test_every_task_is_learnt(preset, tmp_path):
    recipe = "epochs=1", "epoch_jets=16000", "batch_size=128", "learning_rate=0.01"
    settings = [f"--set={change}" for change in (*recipe, *SMALL[preset])]
    succeed("train", JETS, "-o", tmp_path, "--preset", preset, "--threads=1", *settings)
    trained = load_checkpoint(tmp_path / "model.ckpt")
    config, spec = trained.header.config, trained.header.spec
    torch.manual_seed(0)
    before, after = (
        skills(Model(spec, network.graph), config.selection)
        for network in (Network(config).eval(), trained.network)
    )
    assert after["fakes"] < 0.05
    assert after["f1"] > 0.7
    assert after["wrong_charge"] < 0.12
    assert after["mass_error"] < 0.8 * before["mass_error"]


class Echo(torch.nn.Module):
    def forward(self, _, logits):
        return {"decay_mode": logits}


def test_temperatures_cool_an_overconfident_network_to_the_truth():
    """It claims odds of 64 to 1 for a mode that is right 4 times to 1: three times the logit."""
    config, count = load_config("singlepartau-decay-mode"), 5000
    network = Network(config)
    network.core = Echo()
    logits = torch.tensor([np.log(64), 0, -99, -99, -99, -99]).float().repeat(count, 1)
    targets = {
        "decay_mode": (torch.arange(count) % 5 == 0).long(),
        "identity": torch.ones(count).long(),
        "weight": torch.ones(count),
    }
    fit_temperatures(network, [Batch(None, {"logits": logits}, targets)], config)
    claimed = network(None, {"logits": logits})["decay_mode"].softmax(dim=1)
    assert claimed[0, 0].item() == pytest.approx(0.8, abs=0.005)
