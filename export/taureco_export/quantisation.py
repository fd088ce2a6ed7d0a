"""Large matrix products in int8.

Each row is scaled by its own largest value. onnxruntime's dynamic quantisation scales a whole
batch at once, which would make a jet's result depend on its neighbours.
"""

from functools import partial

import numpy as np
import onnx

from taureco.core.ragged import Array
from taureco.errors import ModelError
from taureco_export.rewriting import Rewriting

_SMALLEST = 192 * 192  # weights; smaller products lose more in scaling than they gain
_WEIGHT_LEVELS = 63  # with 127, sums saturate on processors without VNNI


def quantised(model: onnx.ModelProto) -> onnx.ModelProto:
    graph = Rewriting(model)
    for node in model.graph.node:
        weight = graph.constants.get(node.input[1]) if node.op_type in ("Gemm", "MatMul") else None
        if weight is None or weight.size < _SMALLEST:
            graph.nodes.append(node)
            continue
        is_transposed = any(a.name == "transB" and a.i for a in node.attribute)
        _add_int8_product(graph, node, weight.T if is_transposed else weight)
    if len(graph.nodes) == len(model.graph.node):
        raise ModelError("this network has no layer large enough to gain from --int8; leave it out")
    return graph.model()


def _add_int8_product(graph: Rewriting, node: onnx.NodeProto, weight: Array) -> None:
    source, step, constant = node.input[0], partial(graph.step, node), partial(graph.constant, node)
    column_scale = np.maximum(np.abs(weight).max(axis=0), 1e-12) / _WEIGHT_LEVELS
    levels = constant(np.round(weight / column_scale).astype(np.int8))
    unit, zero = constant(np.array(1 / 127, np.float32)), constant(np.array(128, np.uint8))
    largest = step("ReduceMax", step("Abs", source), axes=[-1])
    row_scale = step("Add", largest, constant(np.array(1e-20, np.float32)))
    rows = step("QuantizeLinear", step("Div", source, row_scale), unit, zero)
    product = step("Cast", step("MatMulInteger", rows, levels, zero), to=onnx.TensorProto.FLOAT)
    scales = constant((column_scale / 127).astype(np.float32))
    scaled = step("Mul", step("Mul", product, scales), row_scale)
    if len(node.input) > 2:
        step("Add", scaled, node.input[2])
    graph.end(node)
