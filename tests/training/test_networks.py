import numpy as np
import pytest

pytest.importorskip("lightning", reason="the train extra is not installed")

import torch
from taureco_export.probes import probe_batch, probe_jets

from taureco.model.decoding import decode, kinematics_target
from taureco.model.definitions import Outputs
from taureco.model.model import network_input
from taureco.model.spec import Spec
from taureco.reco import geometry
from taureco.reco.jet_frame import JetFrame
from taureco.training.config import load_config
from taureco.training.losses import focal, huber_and_chord
from taureco.training.module import pcgrad_weights
from taureco.training.networks.calibrated import Network
from taureco.training.networks.layout import Packed

LISTS = ["compact", "multipartau", "particletransformer", "lorentznet"]


def built(preset):
    torch.manual_seed(0)
    config = load_config(preset)
    return config, Network(config).eval()


@pytest.mark.parametrize(
    ("preset", "count", "tolerance"),
    [
        ("multipartau", 3_584_467 - 513, 0),  # the authors count 513 that nothing uses
        ("singlepartau-identity", 3.48e6, 5e3),
        ("particletransformer", 2.14e6, 5e3),
        ("lorentznet", 224e3 + 6 * 7 * 72, 2e3),  # each block also reads the 7 features
    ],
)
def test_parameter_counts_are_the_papers(preset, count, tolerance):
    assert sum(p.numel() for p in built(preset)[1].parameters()) == pytest.approx(
        count, abs=tolerance
    )


@pytest.mark.parametrize("preset", LISTS)
def test_packed_padded_and_permuted_jets_give_the_same(preset):
    config, network = built(preset)
    jets = probe_jets(np.array([1, 1, 2, 3, 3, 5, 9, 19]), 0)
    inputs = network_input(jets, JetFrame.of(jets), config.input)
    tensors = {n: torch.from_numpy(v) for n, v in (inputs.per_token | inputs.per_jet).items()}
    with torch.no_grad():
        packed = network(Packed(inputs.offsets), tensors)
    padded = inputs.padded(np.arange(len(jets)), 24)
    order = np.random.default_rng(0).permutation(24)
    permuted = {
        name: values if name == "jet" else values[:, order] for name, values in padded.items()
    }
    for batch, places in ((padded, slice(None)), (permuted, order.argsort())):
        for name, values in network.graph(batch).items():
            if name == "tokens":
                values = values[:, places][padded["mask"] > 0]
            np.testing.assert_allclose(values, packed[name], rtol=1e-3, atol=1e-4)


def test_lorentznet_is_lorentz_invariant_and_not_blind():
    config, network = built("lorentznet")
    batch = {
        name: values.astype(np.float64)
        for name, values in probe_batch(config.input, [2, 6]).items()
    }
    boost, turn = np.eye(4), np.eye(4)
    boost[np.ix_([0, 3], [0, 3])] = [[np.cosh(1.2), np.sinh(1.2)], [np.sinh(1.2), np.cosh(1.2)]]
    turn[1:3, 1:3] = [[np.cos(0.7), -np.sin(0.7)], [np.sin(0.7), np.cos(0.7)]]

    def logits(matrix):
        return network.double().graph(batch | {"vectors": batch["vectors"] @ matrix})["identity"]

    np.testing.assert_allclose(logits(boost @ turn), logits(np.eye(4)), atol=1e-9)
    assert np.abs(logits(2 * np.eye(4)) - logits(np.eye(4))).max() > 1e-5


def test_focal_loss():
    logits, label = torch.tensor([[0.2, 0.8]]).log(), torch.tensor([1])
    assert focal(logits, label, 0).item() == pytest.approx(-np.log(0.8))
    assert focal(logits, label, 2).item() == pytest.approx(-0.04 * np.log(0.8), rel=1e-5)


def test_huber_and_chord_loss():
    predicted, true = torch.tensor([[0.5, 3, 1, 0, 2]]), torch.tensor([[0.0, 0, 0, 1, 0]])
    assert huber_and_chord(predicted, true).item() == pytest.approx(
        (0.125 + 2.5 + 2**0.5 + 0.2 * 1.5) / 3.2
    )


def test_pcgrad_projects_conflicting_gradients():
    point = torch.zeros(2, requires_grad=True)
    losses = torch.tensor([[1.0, 0], [-1, 1]]) @ point
    (losses * pcgrad_weights(losses, [point])).sum().backward()
    assert point.grad.tolist() == pytest.approx([0.5, 1.5])  # (1/2, 1/2) + (0, 1)


def test_decoding_the_papers_targets_gives_the_truth_back():
    jets, taus = probe_jets(np.array([2, 4]), 0), probe_jets(np.array([3, 2]), 1).p4
    frame, outputs = JetFrame.of(jets), Outputs(kinematics="log_ratios@1")
    found = decode(
        {"kinematics": kinematics_target(taus, outputs, jets, frame)},
        Spec(name="test", outputs=outputs),
        jets,
        frame,
    )
    np.testing.assert_allclose(found["p4"], taus)
    assert geometry.mass(taus).min() > 0.1
