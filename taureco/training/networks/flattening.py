"""A score on which a cut keeps the same share of taus, whatever their mode and energy.

The discriminant is d = log(p_tau / (p_other + w_e p_electron + w_mu p_muon)), and the score is
the mean of sigmoid((d - centre_k) / width_k) over a few steps k. A small network sets the lepton
weights, centres and widths from a jet's circumstances. They are fitted after the training.
"""

import torch
from torch import Tensor, nn

from taureco.core.decay_modes import DecayMode
from taureco.model.definitions import ListInput
from taureco.model.features.by_name import JetFrameVector
from taureco.reco.labels import Identity
from taureco.training.networks.layout import Layout

_STEPS, _HIDDEN, _LEPTONS = 4, 32, 2
_FIRST_CENTRES = (2.0, 4.0, 5.5, 7.0)  # about where the taus of a trained network lie


class Flattening(nn.Module):
    def __init__(self, inputs: ListInput) -> None:
        super().__init__()
        width = len(inputs.features) + len(inputs.jet_features) + len(DecayMode)
        self.hidden, self.shape = (
            nn.Linear(width, _HIDDEN),
            nn.Linear(_HIDDEN, 2 * _STEPS + _LEPTONS),
        )
        self.reset()
        self.requires_grad_(False)

    @torch.no_grad()
    def reset(self) -> None:
        """The same mapping for every jet."""
        self.hidden.reset_parameters()
        self.shape.weight.zero_()
        self.shape.bias.copy_(torch.tensor([*_FIRST_CENTRES, *[0] * (_STEPS + _LEPTONS)]))

    @staticmethod
    def circumstances(layout: Layout, inputs: dict[str, Tensor], decay_mode: Tensor) -> Tensor:
        """Per jet: its tokens' features averaged by energy, its own, and its likely modes."""
        column = JetFrameVector.E_PLUS_PZ.value
        energy = inputs["vectors"][:, column : column + 1]
        mean = layout.sum_tokens(inputs["features"] * energy) / layout.sum_tokens(energy)
        return torch.cat([mean, inputs["jet"], decay_mode.softmax(dim=1)], dim=1)

    def forward(self, identity: Tensor, circumstances: Tensor) -> Tensor:
        """[jets, 1], from the identity logits."""
        shape = self.shape(torch.tanh(self.hidden(circumstances)))
        centres, log_slopes, log_weights = shape.split([_STEPS, _STEPS, _LEPTONS], dim=1)
        other, tau, leptons = identity.split([1, 1, _LEPTONS], dim=1)
        assert (Identity.OTHER, Identity.TAU) == (0, 1)
        discriminant = tau - torch.cat([other, leptons + log_weights], 1).logsumexp(1, keepdim=True)
        return torch.sigmoid((discriminant - centres) * log_slopes.exp()).mean(1, keepdim=True)
