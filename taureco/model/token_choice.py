"""From a network's logits for each token to the tau's own particles and its prongs."""

import numpy as np

from taureco.core.decay_modes import DecayMode
from taureco.core.ragged import Array, best_by, mask_of, offsets_from_owners, order_by, ranks_of
from taureco.reco.jets import Jets

OWN, PRONG = 0, 1  # the columns of the `tokens` output
_DOUBTFUL_PRONG = -5  # a logit below which a token is not taken just to complete a mode


def choose_tokens(logits: Array, seen: Jets, mode: Array, charge: Array) -> dict[str, Array]:
    """The `foreign` and `prongs` of `Predictions`. `seen` has the tokens that the network read;
    any others are foreign."""
    is_prong = _prongs(logits[:, PRONG], seen, mode, charge)
    rows = np.flatnonzero(seen.is_constituent)
    likeliest = best_by(seen.owner[rows], rows, logits[rows, OWN], len(seen))
    is_own = (logits[:, OWN] > 0) | is_prong | mask_of(likeliest, len(logits))
    return {
        "foreign": ~seen.token_set(is_own | ~seen.is_constituent),
        "prongs": seen.token_set(is_prong),
    }


def _prongs(logit: Array, jets: Jets, mode: Array, charge: Array) -> Array:
    """The likeliest tracks: one, or two of the tau's charge and one of the other."""
    rows = np.flatnonzero(jets.tokens.charge != 0)
    jet = jets.owner[rows]
    is_opposite = (jets.tokens.charge[rows] != charge[jet]) & (mode[jet] >= DecayMode.THREE_H)
    group = 2 * jet + is_opposite
    order = order_by(group, -logit[rows])
    rows, jet, is_opposite = rows[order], jet[order], is_opposite[order]
    rank = ranks_of(offsets_from_owners(group[order], 2 * len(jets)))
    is_one_prong = mode[jet] < DecayMode.THREE_H
    is_wanted = np.where(is_one_prong | is_opposite, rank < 1, rank < 2)
    is_wanted &= (logit[rows] > _DOUBTFUL_PRONG) | (rank == 0) & ~is_opposite
    is_wanted = np.where(mode[jet] == DecayMode.RARE, logit[rows] > 0, is_wanted)
    return mask_of(rows[is_wanted], len(logit))
