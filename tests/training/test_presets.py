"""The papers' presets do what the papers do, and the networks of taureco 0.1 what they did."""

import numpy as np
import pytest
from helpers import DATA, jets_of, particle

pytest.importorskip("lightning", reason="the train extra is not installed")

import torch

from taureco.model.model import network_input
from taureco.reco.jet_frame import JetFrame
from taureco.training.checkpoint import load_checkpoint
from taureco.training.config import load_config
from taureco.training.losses import huber_and_chord, task_losses
from taureco.training.networks.calibrated import Network
from taureco.training.networks.layout import Padded

LN2, LN4 = np.log(2), np.log(4)
# Two taus and another jet. Each gets a half for its true class, but the second a quarter.
TARGETS = {
    "identity": torch.tensor([1, 1, 0]),
    "decay_mode": torch.tensor([1, 1, 0]),
    "weight": torch.tensor([1, 0.5, 1]),
}
LOGITS = torch.tensor([[1.0, 1], [3, 1], [1, 1]]).log()


@pytest.mark.parametrize(
    ("preset", "task", "expected"),
    [
        ("multipartau", "identity", (LN2 + 0.5 * LN4 + LN2) / 2.5),
        ("multipartau", "decay_mode", (LN2 + 0.5 * LN4) / 1.5),
        ("singlepartau-decay-mode", "decay_mode", (LN2 + LN4) / 2),
        # Focal, with the background ten times as heavy, or not.
        ("lorentznet", "identity", (LN2 / 4 + 0.5 * LN4 * 9 / 16 + 10 * LN2 / 4) / 11.5),
        ("particletransformer", "identity", (LN2 / 4 + 0.5 * LN4 * 9 / 16 + 10 * LN2 / 4) / 11.5),
        ("deeptau", "identity", (LN2 / 4 + 0.5 * LN4 * 9 / 16 + LN2 / 4) / 2.5),
    ],
)
def test_how_jets_are_weighted(preset, task, expected):
    nothing = {"kinematics": torch.zeros(3, 5)}
    losses = task_losses({task: LOGITS} | nothing, TARGETS | nothing, load_config(preset))
    assert losses[task].item() == pytest.approx(expected)


def test_hubers_delta_moves_the_knee_and_does_not_rescale_the_core():
    true = torch.zeros(2, 5)
    predicted = torch.tensor([[0.05, 0, 0, 0, 0], [1, 0, 0, 0, 0]])
    expected = np.array([0.05**2 / 2, 0.1 * (1 - 0.1 / 2)]) / 3.2
    np.testing.assert_allclose(huber_and_chord(predicted, true, 0.1), expected, atol=1e-6)
    np.testing.assert_allclose(huber_and_chord(predicted, true, 0.1, 10), 10 * expected, atol=1e-6)


def test_partaus_kinematics_are_predicted_and_judged_in_their_units():
    units = ["network.angle_unit=0.01", "network.log_pt_unit=0.1", "network.embedding=[8]"]
    config = load_config("singlepartau-kinematics", overrides=units)
    network = Network(config).eval()
    with torch.no_grad():
        network.core.heads["kinematics"][-1].bias += torch.tensor([0.5, 0.5, 0.5, 0, 0.5])
    found = network.on_padded(
        {"features": torch.ones(1, 1, 17), "vectors": torch.ones(1, 1, 4), "mask": torch.ones(1, 1)}
    )
    assert found["kinematics"][0].tolist() == pytest.approx([0.05, 0.005, 0.005, 1, 0.5])
    targets = {"identity": torch.ones(1), "decay_mode": torch.zeros(1), "weight": torch.ones(1)}
    targets["kinematics"] = torch.tensor([[0.0, 0, 0, 1, 0]])
    loss = task_losses(found, targets, config)["kinematics"]
    assert loss.item() == pytest.approx((0.5 + 2.2 * 0.5**2 / 2) / 3.2)


def features(preset, *particles):
    definition, jets = load_config(preset).input, jets_of(list(particles))
    table = network_input(jets, JetFrame.of(jets), definition).per_token["features"]
    return dict(zip(definition.features, table.T.tolist()))


def test_particletransformer_measures_in_theta_and_phi():
    # The jet is all but the first particle, and at this angle Δη is twice Δθ.
    found = features(
        "particletransformer", particle(100, theta=0.53), particle(0.01, theta=0.5, phi=0.04)
    )
    assert found["absolute_delta_theta@1"] == pytest.approx([0, 0.03], abs=1e-4)
    assert found["theta_phi_distance@1"] == pytest.approx([0, 0.05], abs=1e-4)


def test_lorentznets_beams_have_a_type_and_charges():
    found = features("lorentznet", particle(5, pdg=-211))
    assert found["is_beam@1"] == [1, 1, 0]
    assert found["charge_with_beams@1"] == [1, -1, -1]
    assert found["is_charged_hadron@1"] == [0, 0, 1]


def test_lorentznet_clamps_and_averages_its_pushes():
    config = load_config("lorentznet", overrides=["network.width=2"])
    block = Network(config).eval().core.blocks[0]
    block.push.register_forward_hook(lambda _, __, push: torch.ones_like(push))
    vectors = torch.tensor([[0.0, 0, 0, 1], [0, 0, 0, 11], [0, 0, 0, 501]])
    moved = block(Padded(torch.ones(1, 3)), torch.zeros(3, 2), vectors, torch.zeros(3, 7))[1]
    expected = 0.005 * np.array([-10 - 100, 10 - 100, 100 + 100]) / 2
    np.testing.assert_allclose((moved - vectors)[:, 3], expected, atol=1e-4)


def test_deeptau_normalises_over_the_whole_grid():
    norm = Network(load_config("deeptau")).core.inner[0][0]
    grid = torch.zeros(1, 11, 11, 28)
    grid[0, 5, 5] = 1  # a cell by itself has no spread, and would become zero
    assert norm(grid)[0, 5, 5, 0].item() == pytest.approx(120**0.5, rel=1e-2)


@pytest.mark.parametrize("preset", ["lorentznet", "deeptau", "particletransformer"])
def test_checkpoints_of_the_first_release_compute_what_they_did(preset):
    """That release wrote these tiny checkpoints, and each one's inputs and outputs."""
    stored = dict(np.load(DATA / f"format1.papers/{preset}.npz"))
    expected = stored.pop("identity")
    found = load_checkpoint(DATA / f"format1.papers/{preset}.ckpt").network.graph(stored)
    np.testing.assert_allclose(found["identity"], expected, atol=1e-4)
