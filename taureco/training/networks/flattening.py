"""A score on which a cut keeps the same share of taus, whatever their mode and energy.

The discriminant is d = log(p_tau / (p_other + w_e p_electron + w_mu p_muon)). A small network
takes a jet's circumstances, and gives the lepton weights and the cuts on d that keep 97, 90, 80,
60 and 30% of such taus. The score is 0.03, 0.1, 0.2, 0.4 and 0.7 at those cuts, and its logit is
linear in d between and beyond them. The network is fitted after the training.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from taureco.core.decay_modes import DecayMode
from taureco.model.definitions import ListInput
from taureco.model.features.by_name import JetFrameVector
from taureco.training.networks.layout import Layout

EFFICIENCIES = (0.97, 0.9, 0.8, 0.6, 0.3)
_FIRST_CUT, _FIRST_GAP, _SMALLEST_GAP = 1.0, 1.0, 0.1  # in d, as is typical of a trained network
_HIDDEN, _LEPTONS = 32, 2


class Flattening(nn.Module):
    levels: Tensor
    running_sum: Tensor

    def __init__(self, inputs: ListInput) -> None:
        super().__init__()
        width, cuts = (
            len(inputs.features) + len(inputs.jet_features) + len(DecayMode),
            len(EFFICIENCIES),
        )
        self.hidden, self.shape = nn.Linear(width, _HIDDEN), nn.Linear(_HIDDEN, cuts + _LEPTONS)
        self.register_buffer(
            "levels", torch.logit(1 - torch.tensor(EFFICIENCIES)), persistent=False
        )
        self.register_buffer("running_sum", torch.ones(cuts, cuts).triu(), persistent=False)
        self.reset()
        self.requires_grad_(False)

    @torch.no_grad()
    def reset(self) -> None:
        """The same cuts for every jet."""
        self.hidden.reset_parameters()
        self.shape.weight.zero_()
        self.shape.bias.zero_()

    @staticmethod
    def circumstances(layout: Layout, inputs: dict[str, Tensor], decay_mode: Tensor) -> Tensor:
        """Per jet: its tokens' features averaged by energy, its own, and its likely modes."""
        column = JetFrameVector.E_PLUS_PZ.value
        energy = inputs["vectors"][:, column : column + 1]
        mean = layout.sum_tokens(inputs["features"] * energy) / layout.sum_tokens(energy)
        return torch.cat([mean, inputs["jet"], decay_mode.softmax(dim=1)], dim=1)

    def margins(self, identity: Tensor, circumstances: Tensor) -> Tensor:
        """[jets, cuts]: d minus each cut, from the identity logits."""
        shape = self.shape(torch.tanh(self.hidden(circumstances)))
        first, gaps, log_weights = shape.split([1, len(EFFICIENCIES) - 1, _LEPTONS], dim=1)
        steps = torch.cat([first + _FIRST_CUT, softplus(gaps + _FIRST_GAP) + _SMALLEST_GAP], dim=1)
        other, tau, leptons = identity.split([1, 1, _LEPTONS], dim=1)  # as in `Identity`
        background = torch.cat([other, leptons + log_weights], dim=1).logsumexp(1, keepdim=True)
        return tau - background - steps @ self.running_sum

    def forward(self, identity: Tensor, circumstances: Tensor) -> Tensor:
        """The score, [jets, 1]."""
        margins = self.margins(identity, circumstances)
        above, above_next = margins[:, :-1], margins[:, 1:]
        between = (above / (above - above_next)).clamp(0, 1) @ (self.levels[1:] - self.levels[:-1])[
            :, None
        ]
        beyond = margins[:, :1].clamp(max=0) + margins[:, -1:].clamp(min=0)
        return torch.sigmoid(self.levels[0] + between + beyond)
