"""Atan in plain arithmetic: onnxruntime has no CUDA kernel for it, so it would leave the GPU.

atan(x) = sign(x) atan(t) if |x| <= 1, else sign(x) (π/2 - atan(t)), with t = min(|x|, 1/|x|).
On 0 <= t <= 1, atan(t) / t is a polynomial in t², to single precision.
"""

from functools import partial

import numpy as np
import onnx
from numpy.polynomial import Chebyshev, Polynomial

from taureco_export.rewriting import Rewriting

_DEGREE = 8


def without_atan(model: onnx.ModelProto) -> onnx.ModelProto:
    graph = Rewriting(model)
    for node in model.graph.node:
        if node.op_type == "Atan":
            _add_atan(graph, node)
        else:
            graph.nodes.append(node)
    return graph.model()


def _add_atan(graph: Rewriting, node: onnx.NodeProto) -> None:
    def number(value: float) -> str:
        return graph.constant(node, np.array(value, np.float32))

    fitted = Chebyshev.interpolate(lambda s: np.arctan(s**0.5) / s**0.5, _DEGREE, domain=[0, 1])
    highest, *lower = fitted.convert(kind=Polynomial).coef[::-1]
    step = partial(graph.step, node)
    size = step("Abs", node.input[0])
    reduced = step("Min", size, step("Reciprocal", size))
    squared, series = step("Mul", reduced, reduced), number(highest)
    for coefficient in lower:
        series = step("Add", step("Mul", series, squared), number(coefficient))
    angle = step("Mul", series, reduced)
    is_steep = step("Greater", size, number(1))
    angle = step("Where", is_steep, step("Sub", number(np.pi / 2), angle), angle)
    step("Mul", step("Sign", node.input[0]), angle)
    graph.end(node)
