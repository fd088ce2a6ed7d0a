"""`Jets`: tau candidates with all that any model may read. Datasets store the same."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final

import numpy as np

from taureco.core.ragged import Array, Table, counts_of, members, offsets_from_owners, ranks_of


class Role:
    """Why a particle is listed with a jet."""

    CONSTITUENT: Final = 0
    UNUSED_TRACK: Final = 1
    NEARBY: Final = 2


SURROUNDINGS, FAR_ENERGY = 6, 3  # the number of its columns, and one of them


@dataclass
class Tokens(Table):
    """The particles and tracks of all jets, jet after jet."""

    p4: Array
    charge: Array
    kind: Array
    role: Array
    impact: Array  # dxy, dz and their errors; NaN without a usable track
    curvature: Array  # signed, 1/mm; zero without a track
    curvature_error: Array  # relative
    cluster: Array  # calorimeter energy and its ECAL share; NaN if unknown
    track_count: Array
    located: Array  # the input gave the position of its shower
    particle: Array  # rows in `Events`, or -1
    track: Array


@dataclass
class Jets:
    event: Array
    p4: Array  # the sum of the constituents
    surroundings: Array  # energy, charged and neutral particles of other jets: close, then far
    tokens: Tokens
    owner: Array  # each token's jet
    vertices: Array | None = None  # per event; datasets do not keep them

    def __len__(self) -> int:
        return len(self.event)

    @cached_property
    def offsets(self) -> Array:
        return offsets_from_owners(self.owner, len(self.event))

    @property
    def lengths(self) -> Array:
        return counts_of(self.offsets)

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
