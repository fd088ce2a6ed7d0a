"""Join the general graph and the cheaper one for one-token jets, sharing their weights."""

import numpy as np
import onnx
from onnx import helper, numpy_helper


def branched(general: onnx.ModelProto, lone: onnx.ModelProto) -> onnx.ModelProto:
    graph = general.graph
    weights: dict[bytes, onnx.TensorProto] = {}
    inputs = {value.name for value in graph.input}
    branches = {
        "then_branch": _branch(lone.graph, "a", inputs, weights),
        "else_branch": _branch(graph, "b", inputs, weights),
    }
    nodes = [
        helper.make_node("Shape", ["mask"], ["length"], start=1),
        helper.make_node("Equal", ["length", "one"], ["is_lone"]),
        helper.make_node("If", ["is_lone"], [value.name for value in graph.output], **branches),
    ]
    tensors = [*weights.values(), numpy_helper.from_array(np.array([1], np.int64), "one")]
    return with_graph(
        general, helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors)
    )


def with_graph(model: onnx.ModelProto, graph: onnx.GraphProto) -> onnx.ModelProto:
    return helper.make_model(
        graph,
        opset_imports=model.opset_import,
        ir_version=model.ir_version,
        producer_name=model.producer_name,
    )


def _branch(
    graph: onnx.GraphProto, prefix: str, inputs: set[str], weights: dict[bytes, onnx.TensorProto]
) -> onnx.GraphProto:
    """The graph with names of its own, and its weights moved to `weights`."""
    names = {name: name for name in ("", *inputs)}
    # Shared constants also let onnxruntime see which shape computations are the same.
    constants = {
        node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"
    }
    for name, tensor in (constants | {tensor.name: tensor for tensor in graph.initializer}).items():
        shared = numpy_helper.from_array(numpy_helper.to_array(tensor))
        shared = weights.setdefault(shared.SerializeToString(), shared)
        names[name] = shared.name = shared.name or f"w{len(weights)}"

    def renamed(old: list[str]) -> list[str]:
        return [names.setdefault(name, f"{prefix}{len(names)}") for name in old]

    nodes = []
    for node in (node for node in graph.node if node.op_type != "Constant"):
        nodes.append(
            helper.make_node(node.op_type, renamed(list(node.input)), renamed(list(node.output)))
        )
        nodes[-1].attribute.extend(node.attribute)
    outputs = [helper.make_value_info(names[value.name], value.type) for value in graph.output]
    return helper.make_graph(nodes, prefix, [], outputs)
