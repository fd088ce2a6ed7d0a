"""The flattened score, Muon and distillation."""

from types import SimpleNamespace

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from taureco_export.probes import probe_jets

from taureco.core.ragged import mask_of
from taureco.datasets.labelled import LabelledJets
from taureco.reco.labels import Labels
from taureco.training import flattening_fit
from taureco.training.config import load_config
from taureco.training.flattening_sample import Seen
from taureco.training.losses import distillation, own_and_prong
from taureco.training.muon import Muon, orthogonalised
from taureco.training.networks.flattening import Flattening


def test_modes_with_unlike_logits_get_the_same_efficiency(monkeypatch):
    count, rng = 6000, np.random.default_rng(0)
    jets, flattening = probe_jets(np.full(count, 2), 0), Flattening(load_config().input)
    is_tau, mode = np.arange(count) < 5000, rng.choice([0, 1], count)
    logits = np.zeros((count, 4), np.float32)
    logits[:, 1] = np.where(
        is_tau, rng.normal(4 + 2 * mode, 1 + 0.5 * mode), rng.normal(-4, 1, count)
    )
    circumstances = np.zeros((count, flattening.hidden.in_features), np.float32)
    circumstances[:, -1] = mode

    def seen_by(network, batches, labelled):
        rows, is_varied = labelled.jets.event, np.isnan(labelled.jets.tokens.ecal_share).all()
        seen = Seen(logits[rows], circumstances[rows], mask_of(np.arange(len(rows)), len(rows)))
        seen.logits[:, 1] -= 2 * is_varied
        seen.circumstances[:, 0] = is_varied
        return seen

    monkeypatch.setattr(Seen, "by", seen_by)
    labels = Labels(1 * is_tau, np.where(is_tau, mode, -1), 0 * mode, jets.p4, jets.p4, 0 * mode)
    sample = LabelledJets(jets, labels)
    problem = flattening_fit.FlatteningProblem(SimpleNamespace(flattening=flattening), None)
    problem.add(sample, {"loose": 0.93})
    problem.solve()
    for share in (1, np.nan):
        jets.tokens.ecal_share[:] = share
        seen = seen_by(None, None, sample)
        score = flattening(*map(torch.from_numpy, (seen.logits, seen.circumstances))).numpy()
        for chosen in (is_tau & (mode == 0), is_tau & (mode == 1)):
            efficiencies = (score[chosen] > [0.03, 0.1, 0.2, 0.4]).mean(axis=0)
            np.testing.assert_allclose(efficiencies, [0.97, 0.93, 0.8, 0.6], atol=0.03)
        assert (score[~is_tau] > 0.1).mean() < 0.01


@pytest.mark.parametrize("shape", [(20, 50), (50, 20)])
def test_orthogonalising_keeps_the_directions_and_evens_their_sizes(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    u, _, v = torch.linalg.svd(matrix, full_matrices=False)
    assert (u.T @ orthogonalised(matrix) @ v.T - torch.eye(20)).abs().max() < 0.35


def test_muon_moves_matrices_and_biases_to_the_minimum():
    layer = torch.nn.Linear(16, 16)
    optimiser = Muon(layer.parameters(), 0.05, 0)
    for step in range(400):
        optimiser.param_groups[0]["lr"] = 0.05 * (1 - step / 400)
        optimiser.zero_grad()
        sum(((value - 0.3) ** 2).sum() for value in layer.parameters()).backward()
        optimiser.step()
    assert all((value - 0.3).abs().max() < 0.05 for value in layer.parameters())


def test_distillation_by_hand():
    outputs = {"charge": torch.tensor([[0.0], [5.0]])}
    targets = {"teacher_charge": torch.tensor([[2 * np.log(3)], [-5]]), "weight": torch.ones(2)}
    divergence = 0.75 * np.log(1.5) + 0.25 * np.log(0.5)
    assert distillation(outputs, targets, torch.tensor([1.0, 0])) == pytest.approx(4 * divergence)


def test_tokens_are_pulled_towards_their_origin_and_unknown_ones_are_left_alone():
    logits = torch.zeros(5, 2, requires_grad=True)
    targets = {
        "origin": torch.tensor([2, 1, 0, -1, -1]),
        "owner": torch.tensor([0, 0, 0, 0, 1]),
        "is_charged": torch.tensor([True, False, True, True, True]),
        "fraction": torch.full((5,), 0.1),
    }
    own_and_prong(logits, targets, torch.ones(2)).backward()
    assert (-logits.grad.sign()).tolist() == [[1, 1], [1, 0], [-1, -1], [0, -1], [0, 0]]
