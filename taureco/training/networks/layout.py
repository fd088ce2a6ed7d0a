"""How a batch's tokens lie in memory, so that each network is written once for both ways.

Networks hold tokens, pairs and jets as flat matrices. Only attention needs rectangles.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from taureco.core.ragged import Array, members, offsets_of, owners_of

HIDDEN = -1e4  # added to a logit; finite in half precision
_BUCKET_LENGTHS = (1, 2, 4, 7, 12, 18)


class Layout(ABC):
    first: Tensor  # the two tokens of each pair in a jet, self-pairs included
    second: Tensor
    owner: Tensor  # each token's jet
    key_biases: list[Tensor]  # per rectangle, [jets, 1, 1, length]: hides the padding

    def ends(self, first: Tensor, second: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Per pair, the values of its two tokens."""
        return first.index_select(0, self.first), (
            first if second is None else second
        ).index_select(0, self.second)

    def to_tokens(self, values: Tensor) -> Tensor:
        """Per token, its jet's values."""
        return values.index_select(0, self.owner)

    @abstractmethod
    def sum_pairs(self, values: Tensor) -> Tensor:
        """For each token, the sum over the pairs in which it is first."""

    @abstractmethod
    def sum_tokens(self, values: Tensor) -> Tensor: ...

    @abstractmethod
    def token_rectangles(self, values: Tensor) -> Sequence[Tensor]: ...

    @abstractmethod
    def pair_rectangles(self, values: Tensor) -> Sequence[Tensor]: ...

    @abstractmethod
    def jet_rectangles(self, values: Tensor) -> Sequence[Tensor]: ...

    @abstractmethod
    def join_tokens(self, rectangles: Sequence[Tensor]) -> Tensor: ...


class Padded(Layout):
    """Jets of one length, with a mask: the exported graph's view of a batch."""

    def __init__(self, mask: Tensor) -> None:
        self._jets, self._length = jets, length = mask.shape
        self._mask = mask.unsqueeze(1)
        rows = torch.arange(jets * length, device=mask.device).reshape(jets, length)
        self.first = rows.unsqueeze(2).expand(jets, length, length).reshape(-1)
        self.second = rows.unsqueeze(1).expand(jets, length, length).reshape(-1)
        self.owner = (
            torch.arange(jets, device=mask.device).unsqueeze(1).expand(jets, length).reshape(-1)
        )
        self.key_biases = [((1 - self._mask) * HIDDEN).unsqueeze(1)]

    def sum_pairs(self, values: Tensor) -> Tensor:
        return (self._mask.unsqueeze(1) @ self.pair_rectangles(values)[0]).reshape(
            -1, _width(values)
        )

    def sum_tokens(self, values: Tensor) -> Tensor:
        return (self._mask @ self.token_rectangles(values)[0]).squeeze(1)

    def token_rectangles(self, values: Tensor) -> list[Tensor]:
        return [values.reshape(self._jets, self._length, -1)]

    def pair_rectangles(self, values: Tensor) -> list[Tensor]:
        return [values.reshape(self._jets, self._length, self._length, -1)]

    def jet_rectangles(self, values: Tensor) -> list[Tensor]:
        return [values]

    def join_tokens(self, rectangles: Sequence[Tensor]) -> Tensor:
        return rectangles[0].reshape(self._jets * self._length, -1)


class Lone(Padded):
    """Jets of one token, which four in ten are: tokens, pairs and jets are then the same rows."""

    def ends(self, first: Tensor, second: Tensor | None = None) -> tuple[Tensor, Tensor]:
        return first, first if second is None else second

    def to_tokens(self, values: Tensor) -> Tensor:
        return values

    sum_pairs = sum_tokens = to_tokens


def _width(values: Tensor) -> int:
    return int(values.shape[-1])


class Packed(Layout):
    """Jets sorted by length, with no padding in any weight's product: training's view."""

    def __init__(self, offsets: Array, device: torch.device | str = "cpu") -> None:
        def tensor(values: Array) -> Tensor:
            return torch.from_numpy(values).to(device)

        lengths, owner = np.diff(offsets), owners_of(offsets)
        first, second = members(offsets, owner)
        pair_offsets = offsets_of(lengths[owner])
        edges = np.unique([0, *lengths.searchsorted(_BUCKET_LENGTHS, "right"), len(lengths)])
        token_rows, pair_rows, masks = [], [], []
        for start, stop in pairwise(edges):
            places = np.arange(lengths[stop - 1])
            masks.append(places < lengths[start:stop, None])
            rows = offsets[start:stop, None] + places * masks[-1]
            token_rows.append(rows.ravel())
            pair_rows.append(
                (pair_offsets[rows][:, :, None] + (places * masks[-1])[:, None]).ravel()
            )
        self.first, self.second, self.owner = tensor(first), tensor(second), tensor(owner)
        self.key_biases = [tensor(~mask)[:, None, None] * HIDDEN for mask in masks]
        self._shapes = [mask.shape for mask in masks]
        self._token_rows, self._pair_rows = map(
            tensor, map(np.concatenate, (token_rows, pair_rows))
        )
        self._real = tensor(np.flatnonzero(np.concatenate([mask.ravel() for mask in masks])))
        self._jets = len(lengths)

    def sum_pairs(self, values: Tensor) -> Tensor:
        return values.new_zeros(len(self.owner), values.shape[1]).index_add(0, self.first, values)

    def sum_tokens(self, values: Tensor) -> Tensor:
        return values.new_zeros(self._jets, values.shape[1]).index_add(0, self.owner, values)

    def token_rectangles(self, values: Tensor) -> list[Tensor]:
        parts = values.index_select(0, self._token_rows).split([b * n for b, n in self._shapes])
        return [part.view(b, n, -1) for part, (b, n) in zip(parts, self._shapes)]

    def pair_rectangles(self, values: Tensor) -> list[Tensor]:
        parts = values.index_select(0, self._pair_rows).split([b * n * n for b, n in self._shapes])
        return [part.view(b, n, n, -1) for part, (b, n) in zip(parts, self._shapes)]

    def jet_rectangles(self, values: Tensor) -> Sequence[Tensor]:
        return values.split([jets for jets, _ in self._shapes])

    def join_tokens(self, rectangles: Sequence[Tensor]) -> Tensor:
        return torch.cat([part.flatten(0, 1) for part in rectangles]).index_select(0, self._real)
