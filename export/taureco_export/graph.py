"""Trace networks into an ONNX graph that old runtimes can load."""

import io
import warnings
from collections.abc import Sequence

import onnx
import torch
from torch import Tensor, nn

from taureco.core.ragged import Array
from taureco.model.loading import PER_TOKEN
from taureco.training.networks.calibrated import Network
from taureco.training.networks.layout import Padded

OPSET, IR_VERSION = 15, 8


class Combined(nn.Module):
    """Networks that read the same inputs and give different outputs."""

    def __init__(
        self,
        networks: Sequence[Network],
        inputs: Sequence[str],
        outputs: Sequence[str],
        layout: type[Padded] = Padded,
    ) -> None:
        super().__init__()
        self.networks = nn.ModuleList(networks)
        self.input_names, self.output_names = list(inputs), list(outputs)
        self.layout = layout

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        results: dict[str, Tensor] = {}
        for network in self.networks:
            assert isinstance(network, Network)
            results |= network.on_padded(dict(zip(self.input_names, tensors)), self.layout)
        return tuple(results[name] for name in self.output_names)

    @torch.no_grad()
    def run(self, inputs: dict[str, Array]) -> dict[str, Array]:
        results = self(*(torch.from_numpy(inputs[name]) for name in self.input_names))
        return {name: values.numpy() for name, values in zip(self.output_names, results)}


def trace(combined: Combined, example: dict[str, Array]) -> onnx.ModelProto:
    axes = {name: {0: "jets"} for name in (*combined.input_names, *combined.output_names)}
    for name in axes.keys() & PER_TOKEN:
        axes[name][1] = "length"
    stream = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the result is checked against torch on other shapes
        # The newer exporter cannot go below opset 18.
        torch.onnx.export(
            combined.eval(),
            tuple(torch.from_numpy(example[name]) for name in combined.input_names),
            stream,  # type: ignore[arg-type]
            input_names=combined.input_names,
            output_names=combined.output_names,
            dynamic_axes=axes,
            opset_version=OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(stream.getvalue())
    model.ir_version, model.producer_name = IR_VERSION, "taureco"
    for node in model.graph.node:
        node.doc_string = node.name = ""  # the first would hold the exporting machine's paths
    return model
