"""Large matrix products in int8.

Each row is scaled by its own largest value. onnxruntime's dynamic quantisation scales a whole
batch at once, which would make a jet's result depend on its neighbours.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from taureco.core.ragged import Array
from taureco.errors import ModelError
from taureco_export.branching import with_graph

_SMALLEST = 192 * 192  # weights; smaller products lose more in scaling than they gain
_WEIGHT_LEVELS = 63  # with 127, sums saturate on processors without VNNI


def quantised(model: onnx.ModelProto) -> onnx.ModelProto:
    graph = model.graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        weight = constants.get(node.input[1]) if node.op_type in ("Gemm", "MatMul") else None
        if weight is None or weight.size < _SMALLEST:
            nodes.append(node)
            continue
        is_transposed = any(a.name == "transB" and a.i for a in node.attribute)
        nodes += _int8_product(node, weight.T if is_transposed else weight, constants)
    if len(nodes) == len(graph.node):
        raise ModelError("this network has no layer large enough to gain from --int8; leave it out")
    used = {name for node in nodes for name in node.input}
    tensors = [
        numpy_helper.from_array(value, name) for name, value in constants.items() if name in used
    ]
    rebuilt = helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors)
    return with_graph(model, rebuilt)


def _int8_product(
    node: onnx.NodeProto, weight: Array, constants: dict[str, Array]
) -> list[onnx.NodeProto]:
    source, result = node.input[0], node.output[0]
    nodes: list[onnx.NodeProto] = []

    def constant(label: str, value: Array) -> str:
        constants[f"{result}/{label}"] = value
        return f"{result}/{label}"

    def step(operator: str, *inputs: str, **attributes: object) -> str:
        output = f"{result}/{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [output], **attributes))  # type: ignore[arg-type]
        return output

    column_scale = np.maximum(np.abs(weight).max(axis=0), 1e-12) / _WEIGHT_LEVELS
    levels = constant("levels", np.round(weight / column_scale).astype(np.int8))
    unit, zero = (
        constant("unit", np.array(1 / 127, np.float32)),
        constant("zero", np.array(128, np.uint8)),
    )
    largest = step("ReduceMax", step("Abs", source), axes=[-1])
    row_scale = step("Add", largest, constant("tiny", np.array(1e-20, np.float32)))
    rows = step("QuantizeLinear", step("Div", source, row_scale), unit, zero)
    product = step("Cast", step("MatMulInteger", rows, levels, zero), to=onnx.TensorProto.FLOAT)
    scales = constant("scales", (column_scale / 127).astype(np.float32))
    scaled = step("Mul", step("Mul", product, scales), row_scale)
    if len(node.input) > 2:
        step("Add", scaled, node.input[2])
    nodes[-1].output[0] = result
    return nodes
