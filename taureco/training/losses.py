"""One loss per task. All but the identity's count true taus only."""

import torch
from torch import Tensor
from torch.nn import functional

from taureco.core.events import XYZ, Z
from taureco.model.decoding import LOG_PT_ERROR, MASS_BY_MODE, TRUE_MASS
from taureco.model.token_choice import OWN, PRONG
from taureco.reco.labels import Identity
from taureco.reco.tokens import Origin
from taureco.training.config import Config, ParTauConfig

_MASS_WEIGHT = 0.2
_ONE_SIGMA = 0.6827
_CORE_MOMENTUM, _CORE_ANGLE = 0.04, 0.005  # relative, and in rad: where the tails begin
_ANGLE_WEIGHT, _SPREAD_WEIGHT = 0.25, 0.1
_OTHER_JETS_WEIGHT = 0.05
_TELLING_FRACTION = 0.1  # of the tau's energy; such a token counts twice as much as a soft one
_TEACHER_TEMPERATURE = 2


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1e-9)


def focal(logits: Tensor, labels: Tensor, gamma: float) -> Tensor:
    """Cross entropy, with easy examples turned down by (1 - p) ** gamma."""
    entropy = functional.cross_entropy(logits, labels, reduction="none")
    return entropy * (-torch.expm1(-entropy)).clamp(min=1e-12) ** gamma if gamma else entropy


def huber_and_chord(predicted: Tensor, true: Tensor, delta: float = 1, weight: float = 1) -> Tensor:
    """Equation 8 of arXiv:2606.18460, where `delta` and the Huber terms' `weight` are 1."""
    huber = weight * functional.huber_loss(predicted, true, reduction="none", delta=delta)
    pt, eta, _, _, mass = huber.T
    _, _, d_sin, d_cos, _ = (predicted - true).T
    chord = (d_sin.square() + d_cos.square() + 1e-12).sqrt()
    return (chord + pt + eta + _MASS_WEIGHT * mass) / (3 + _MASS_WEIGHT)


def core_resolution(predicted: Tensor, true: Tensor, mode: Tensor, is_tau: Tensor) -> Tensor:
    """Absolute errors in the core and logarithmic ones in the tails, so that tails cannot pull.

    Other jets are held near their own momentum, lest they outrank a tau beside them.
    """
    size, true_size = predicted[:, XYZ].norm(dim=1).clamp(min=1e-6), true[:, XYZ].norm(dim=1)
    error = (size / true_size).log().abs()
    turn = predicted[:, :Z] / size[:, None] - true[:, :Z] / true_size[:, None]
    angle = (turn.square().sum(dim=1) + 1e-10).sqrt()
    momentum = torch.log1p(error / _CORE_MOMENTUM) + _ANGLE_WEIGHT * torch.log1p(
        angle / _CORE_ANGLE
    )
    mass = (predicted[:, MASS_BY_MODE].gather(1, mode[:, None]).ravel() - true[:, TRUE_MASS]).abs()
    # The pinball loss makes the error a quantile of the residuals, whatever their shape.
    excess = (error.detach() + 1e-4).log() - predicted[:, LOG_PT_ERROR]
    spread = torch.maximum(_ONE_SIGMA * excess, (_ONE_SIGMA - 1) * excess)
    of_taus = _mean(momentum + mass + _SPREAD_WEIGHT * spread, is_tau)
    return of_taus + _OTHER_JETS_WEIGHT * _mean(momentum, 1 - is_tau)


def _binary(logit: Tensor, target: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logit, target.float(), reduction="none")


def own_and_prong(logits: Tensor, targets: dict[str, Tensor], is_tau: Tensor) -> Tensor:
    """Per tau, summed over its tokens. Other jets are nudged to keep all of theirs."""
    origin, owner = targets["origin"], targets["owner"]
    in_tau, is_known = is_tau[owner], (origin != Origin.UNKNOWN).float()
    has_truth = torch.zeros_like(is_tau).index_add(0, owner, is_known).clamp(max=1)
    importance = 0.25 * (1 + targets["fraction"].clamp(max=0.5) / _TELLING_FRACTION)
    own = _binary(logits[:, OWN], (origin >= Origin.OWN) | (in_tau == 0)) * importance
    own = own * (in_tau * is_known + (1 - in_tau) * _OTHER_JETS_WEIGHT / 5)
    prong = _binary(logits[:, PRONG], origin == Origin.PRONG) * targets["is_charged"]
    return (own + 0.3 * prong * in_tau * has_truth[owner]).sum() / is_tau.sum().clamp(min=1)


def distillation(outputs: dict[str, Tensor], targets: dict[str, Tensor], is_tau: Tensor) -> Tensor:
    """T^2 times the KL divergence from the teacher's probabilities, at the temperature T."""

    def divergence(task: str) -> Tensor:
        pair = [outputs[task], targets[f"teacher_{task}"]]
        if task == "charge":
            pair = [functional.pad(logit, (0, 1)) for logit in pair]
        ours, theirs = ((logits.float() / _TEACHER_TEMPERATURE).log_softmax(1) for logits in pair)
        return functional.kl_div(ours, theirs, reduction="none", log_target=True).sum(dim=1)

    weights = {"identity": targets["weight"], "decay_mode": is_tau, "charge": is_tau}
    shared = [task for task in weights if task in outputs and f"teacher_{task}" in targets]
    total = sum((_mean(divergence(task), weights[task]) for task in shared), 0 * is_tau.sum())
    return _TEACHER_TEMPERATURE**2 * total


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
        losses["charge"] = _mean(_binary(outputs["charge"].ravel(), targets["charge"]), is_tau)
    if config.outputs.kinematics == "jet_frame@1":
        losses["kinematics"] = core_resolution(
            outputs["kinematics"], targets["kinematics"], mode, is_tau
        )
    elif config.outputs.kinematics:
        assert isinstance(config.network, ParTauConfig)
        units = is_tau.new_tensor(config.network.kinematics_units)
        losses["kinematics"] = _mean(
            huber_and_chord(
                outputs["kinematics"] / units,
                targets["kinematics"] / units,
                config.huber_delta,
                config.huber_weight,
            ),
            is_tau,
        )
    if "tokens" in outputs:
        losses["tokens"] = own_and_prong(outputs["tokens"], targets, is_tau)
    if config.teacher:
        losses["teacher"] = distillation(outputs, targets, is_tau)  # zero on validation jets
    return losses
