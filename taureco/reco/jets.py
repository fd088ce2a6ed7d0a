"""`Jets`: tau candidates with all that any model may read. Datasets store the same."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from taureco.core.events import ENERGY, Vertices
from taureco.core.ragged import (
    Array,
    counts_of,
    members,
    offsets_from_owners,
    offsets_of,
    ranks_of,
    sum_by,
)
from taureco.reco.tokens import IMPACT_COLUMNS, Role, Tokens

# What other jets hold, under a steep and under a gentle weight in angle.
SURROUNDINGS = tuple(
    f"{reach}_{content}"
    for reach in ("close", "far")
    for content in ("energy", "charged", "neutral")
)
TOKEN_SET_BITS = 63


@dataclass
class Jets:
    event: Array
    p4: Array  # the sum of the constituents
    surroundings: Array  # columns as in SURROUNDINGS
    tokens: Tokens  # jet after jet
    owner: Array  # each token's jet
    vertices: Vertices | None = None  # per event; datasets do not keep them

    def __len__(self) -> int:
        return len(self.event)

    @cached_property
    def offsets(self) -> Array:
        return offsets_from_owners(self.owner, len(self.event))

    @property
    def lengths(self) -> Array:
        return counts_of(self.offsets)

    @property
    def energy(self) -> Array:
        return self.p4[:, ENERGY]

    def surrounding(self, name: str) -> Array:
        return self.surroundings[:, SURROUNDINGS.index(name)]

    def total(self, values: Array) -> Array:
        """Per jet, the sum of its tokens' values."""
        return sum_by(self.owner, values, len(self))

    def take(self, rows: Array) -> "Jets":
        owner, tokens = members(self.offsets, rows)
        picked = self.event[rows], self.p4[rows], self.surroundings[rows]
        return Jets(*picked, self.tokens.take(tokens), owner, self.vertices)

    def with_tokens(self, mask: Array) -> "Jets":
        if mask.all():
            return self
        rows = np.flatnonzero(mask)
        return replace(self, tokens=self.tokens.take(rows), owner=self.owner[rows])

    @cached_property
    def is_constituent(self) -> Array:
        return self.tokens.role == Role.CONSTITUENT

    def capped(self, cap: int) -> "Jets":
        return self if len(self.owner) <= cap else self.with_tokens(ranks_of(self.offsets) < cap)

    def without_lifetime(self) -> "Jets":
        """With all impact parameters unknown."""
        unknown = dict.fromkeys(IMPACT_COLUMNS, np.full(len(self.owner), np.nan))
        return replace(self, tokens=replace(self.tokens, **unknown))

    def token_set(self, chosen: Array) -> Array:
        """Some of each jet's tokens as one number a jet, with a bit for each token."""
        bits = np.zeros(len(self), np.int64)
        np.bitwise_or.at(bits, self.owner[chosen], 1 << self._bits()[chosen])
        return bits

    def in_token_set(self, bits: Array) -> Array:
        """The inverse of `token_set`. Tokens that have no bit of their own share the last."""
        return (bits[self.owner] >> self._bits() & 1 > 0) & (self.tokens.role != Role.NEARBY)

    def _bits(self) -> Array:
        before = offsets_of(self.tokens.role != Role.NEARBY)
        return np.minimum(before[:-1] - before[self.offsets][self.owner], TOKEN_SET_BITS)

    @staticmethod
    def concatenate(parts: Sequence["Jets"]) -> "Jets":
        lengths = np.concatenate([part.lengths for part in parts])
        return Jets(
            np.concatenate([part.event for part in parts]),
            np.concatenate([part.p4 for part in parts]),
            np.concatenate([part.surroundings for part in parts]),
            Tokens.concatenate([part.tokens for part in parts]),
            np.arange(len(lengths)).repeat(lengths),
        )
