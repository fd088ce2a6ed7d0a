"""Replace one node of a graph by several."""

import onnx
from onnx import helper, numpy_helper

from taureco.core.ragged import Array
from taureco_export.branching import with_graph


class Rewriting:
    """A graph's nodes, written anew in their order. Steps and constants return their names."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self._model = model
        self.nodes: list[onnx.NodeProto] = []
        self.constants = {t.name: numpy_helper.to_array(t) for t in model.graph.initializer}

    def constant(self, node: onnx.NodeProto, value: Array) -> str:
        name = f"{node.output[0]}/constant{len(self.constants)}"
        self.constants[name] = value
        return name

    def step(self, node: onnx.NodeProto, operator: str, *inputs: str, **attributes: object) -> str:
        output = f"{node.output[0]}/{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))  # type: ignore[arg-type]
        return output

    def end(self, node: onnx.NodeProto) -> None:
        """The last step gives what `node` gave."""
        self.nodes[-1].output[0] = node.output[0]

    def model(self) -> onnx.ModelProto:
        graph, used = self._model.graph, {name for node in self.nodes for name in node.input}
        tensors = [numpy_helper.from_array(v, n) for n, v in self.constants.items() if n in used]
        rebuilt = helper.make_graph(self.nodes, graph.name, graph.input, graph.output, tensors)
        return with_graph(self._model, rebuilt)
