"""Multi-head attention within each jet, from standard operators only.

Each head computes softmax(Q Kᵀ / √d + U) V, where d is its width and U a bias for each pair:
equation 4 of https://arxiv.org/abs/2202.03772.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from taureco.training.networks.layout import Layout, Lone


def split_heads(values: Tensor, heads: int) -> Tensor:
    """[jets, length, width] to [jets, heads, length, width / heads]."""
    return values.reshape(values.shape[0], values.shape[1], heads, -1).transpose(1, 2)


def attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor, heads: int) -> Tensor:
    """From a query [jets, n, width], already divided by √d, a key and a value [jets, m, width]
    and a bias [jets, heads, n, m], to [jets, n, width]."""
    logits = split_heads(query, heads) @ split_heads(key, heads).transpose(2, 3)
    mixed = torch.softmax(logits + bias, dim=-1) @ split_heads(value, heads)  # [jets, heads, n, d]
    return mixed.transpose(1, 2).flatten(2)


def pair_biases(layout: Layout, values: Tensor) -> list[Tensor]:
    """[pairs, heads] as biases that also hide the padding, [jets, heads, length, length]."""
    rectangles = layout.pair_rectangles(values)
    return [pairs.permute(0, 3, 1, 2) + hide for pairs, hide in zip(rectangles, layout.key_biases)]


def self_attention(
    layout: Layout, query: Tensor, key: Tensor, value: Tensor, biases: Sequence[Tensor], heads: int
) -> Tensor:
    """Among the tokens of each jet. Query, key, value and result are [tokens, width]."""
    if isinstance(layout, Lone):
        return value  # and tracing drops the queries and keys
    groups = zip(*map(layout.token_rectangles, (query, key, value)), biases)
    return layout.join_tokens([attend(q, k, v, bias, heads) for q, k, v, bias in groups])
