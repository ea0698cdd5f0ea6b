"""Merges similar image tokens between layers, after Token Merging (Bolya et al., 2023).

Two changes keep the answers closer to the full model's: tokens that the class token attends to merge last,
and a merged token keeps the mean length of its parts.
"""

from typing import NamedTuple

import numpy as np

from models.blip.shape import HEAD_WIDTH, WIDTH
from models.network import Network, floats, ints

LEAST_SALIENCE = 0.05  # the mean is 1


class Tokens(NamedTuple):
    states: str  # [1, length, WIDTH]; the first is the class token
    sizes: str  # [length, 1]: how many patches each stands for
    length: int


def merge(net: Network, tokens: Tokens, queries: str, keys: str, fewer: int) -> Tokens:
    op = net.op
    sources, targets = _cheapest_pairs(net, tokens, queries, keys, fewer)
    count = tokens.length - fewer
    leaving = op("ScatterElements", np.zeros(tokens.length, np.float32), sources, np.ones(fewer, np.float32))
    kept = net.reshape(op("NonZero", op("Equal", leaving, floats(0))), count)
    joins = net.cast(op("Equal", net.reshape(kept, count, 1), targets), np.float32)

    def pooled(values: str) -> str:
        return op("Add", op("Gather", values, kept), op("MatMul", joins, op("Gather", values, sources)))

    def lengths(states: str) -> str:
        return op("Sqrt", op("ReduceSum", op("Mul", states, states), ints(1)))

    weighted = op("Mul", net.reshape(tokens.states, tokens.length, WIDTH), tokens.sizes)
    sums, sizes = pooled(weighted), pooled(tokens.sizes)
    states = op("Mul", sums, op("Div", pooled(lengths(weighted)), op("Mul", sizes, lengths(sums))))
    return Tokens(net.reshape(states, 1, count, WIDTH), sizes, count)


def attention_bias(net: Network, tokens: Tokens) -> str:
    """Makes a merged token draw as much attention as its patches would."""
    return net.reshape(net.op("Log", tokens.sizes), 1, 1, 1, tokens.length)


def _cheapest_pairs(net: Network, tokens: Tokens, queries: str, keys: str, pairs: int) -> tuple[str, str]:
    """Which tokens at odd places go, and which at even places they join."""
    op = net.op
    odd, even = np.arange(1, tokens.length, 2), np.arange(2, tokens.length, 2)
    keys = net.reshape(keys, tokens.length, -1, HEAD_WIDTH)
    class_query = op("Div", net.reshape(net.slice(queries, 1, 0, 1), 1, -1, HEAD_WIDTH), floats(HEAD_WIDTH**0.5))
    attention = op("Softmax", op("ReduceSum", op("Mul", keys, class_query), ints(2), keepdims=0), axis=0)
    salience = op("Mul", op("ReduceMean", attention, ints(1)), floats(tokens.length))
    lightness = op("Reciprocal", op("Mul", op("Add", salience, floats(LEAST_SALIENCE)), op("Sqrt", tokens.sizes)))

    looks = op("LpNormalization", op("ReduceSum", keys, ints(1), keepdims=0))
    likeness = op("MatMul", op("Gather", looks, odd), op("Transpose", op("Gather", looks, even)))
    both = op("Add", op("Gather", lightness, odd), op("Transpose", op("Gather", lightness, even)))
    costs = op("Div", op("Sub", floats(1), likeness), both)  # as in Ward's clustering
    _, chosen = net.ops("TopK", 2, op("ReduceMin", costs, ints(1), keepdims=0), ints(pairs), largest=0)
    partners = op("Gather", op("ArgMin", costs, axis=1, keepdims=0), chosen)
    return op("Gather", odd, chosen), op("Gather", even, partners)
