"""One loss per task. All but the identity's count true taus only."""

import torch
from torch import Tensor
from torch.nn import functional

from taureco.reco.truth import Identity
from taureco.training.config import Config

_MASS_WEIGHT = 0.2
_ONE_SIGMA = 0.6827


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1e-9)


def focal(logits: Tensor, labels: Tensor, gamma: float) -> Tensor:
    """Cross entropy, with easy examples turned down by (1 - p) ** gamma."""
    entropy = functional.cross_entropy(logits, labels, reduction="none")
    return entropy * (-torch.expm1(-entropy)).clamp(min=1e-12) ** gamma if gamma else entropy


def huber_and_chord(predicted: Tensor, true: Tensor, delta: float = 1, weight: float = 1) -> Tensor:
    """Equation 8 of arXiv:2606.18460, where `delta` and the Huber terms' `weight` are 1."""
    huber = weight * functional.huber_loss(predicted, true, reduction="none", delta=delta)
    chord = ((predicted[:, 2:4] - true[:, 2:4]).square().sum(dim=1) + 1e-12).sqrt()
    return (chord + huber[:, 0] + huber[:, 1] + _MASS_WEIGHT * huber[:, 4]) / (3 + _MASS_WEIGHT)


def core_resolution(predicted: Tensor, true: Tensor, mode: Tensor, is_tau: Tensor) -> Tensor:
    """Absolute errors in the core and logarithmic ones in the tails, so that tails cannot pull.

    Other jets are held near their own momentum, lest they outrank a tau beside them.
    """
    size, true_size = predicted[:, :3].norm(dim=1).clamp(min=1e-6), true[:, :3].norm(dim=1)
    error = (size / true_size).log().abs()
    turn = predicted[:, :2] / size[:, None] - true[:, :2] / true_size[:, None]
    angle = (turn.square().sum(dim=1) + 1e-10).sqrt()
    momentum = torch.log1p(error / 0.04) + 0.25 * torch.log1p(angle / 0.005)
    mass = (predicted[:, 4:].gather(1, mode[:, None])[:, 0] - true[:, 3]).abs()
    # The pinball loss makes the error a quantile of the residuals, whatever their shape.
    excess = (error.detach() + 1e-4).log() - predicted[:, 3]
    spread = torch.maximum(_ONE_SIGMA * excess, (_ONE_SIGMA - 1) * excess)
    return _mean(momentum + mass + 0.1 * spread, is_tau) + 0.05 * _mean(momentum, 1 - is_tau)


def task_losses(
    outputs: dict[str, Tensor], targets: dict[str, Tensor], config: Config
) -> dict[str, Tensor]:
    is_tau, mode = (targets["identity"] == Identity.TAU).float(), targets["decay_mode"]
    losses = {}
    if "identity" in outputs:
        knows_leptons = outputs["identity"].shape[1] > 2
        labels = targets["identity"] if knows_leptons else is_tau.long()
        weight = targets["weight"] * torch.where(is_tau > 0, 1, config.background_weight)
        losses["identity"] = _mean(focal(outputs["identity"], labels, config.focal_gamma), weight)
    if config.reweight_every_task:  # equation 11 of arXiv:2606.18460
        is_tau = is_tau * targets["weight"]
    if "decay_mode" in outputs:
        losses["decay_mode"] = _mean(focal(outputs["decay_mode"], mode, 0), is_tau)
    if "charge" in outputs:
        entropy = functional.binary_cross_entropy_with_logits(
            outputs["charge"][:, 0], targets["charge"], reduction="none"
        )
        losses["charge"] = _mean(entropy, is_tau)
    if config.outputs.kinematics == "jet_frame@1":
        losses["kinematics"] = core_resolution(
            outputs["kinematics"], targets["kinematics"], mode, is_tau
        )
    elif config.outputs.kinematics:
        losses["kinematics"] = _mean(
            huber_and_chord(
                outputs["kinematics"],
                targets["kinematics"],
                config.huber_delta,
                config.huber_weight,
            ),
            is_tau,
        )
    return losses
