"""Any of the networks, with what is fitted after its training: temperatures and flattening."""

import torch
from torch import Tensor, nn

from taureco.core.ragged import Array
from taureco.model.definitions import ListInput
from taureco.training.config import Config
from taureco.training.networks.compact import Compact
from taureco.training.networks.deeptau import DeepTau
from taureco.training.networks.flattening import Flattening
from taureco.training.networks.layout import Layout, Padded
from taureco.training.networks.lorentznet import LorentzNet
from taureco.training.networks.partau import ParTau

CLASSIFIERS = ("identity", "decay_mode", "charge")
_ARCHITECTURES: dict[str, type[nn.Module]] = {
    "compact": Compact,
    "partau": ParTau,
    "lorentznet": LorentzNet,
    "deeptau": DeepTau,
}


class Network(nn.Module):
    temperatures: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.core = _ARCHITECTURES[config.network.architecture](config.network, config.input)
        self.register_buffer("temperatures", torch.ones(len(CLASSIFIERS)))
        self.flattening = None
        if config.outputs.score:
            assert isinstance(config.input, ListInput)
            self.flattening = Flattening(config.input)

    def forward(self, layout: Layout | None, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        outputs = self.core(layout, **inputs)
        for number, task in enumerate(CLASSIFIERS):
            if task in outputs:
                outputs[task] = outputs[task] / self.temperatures[number]
        if self.flattening and layout and not self.training:
            circumstances = Flattening.circumstances(layout, inputs, outputs["decay_mode"])
            outputs["score"] = self.flattening(outputs["identity"], circumstances)
        return outputs

    def on_padded(
        self, inputs: dict[str, Tensor], layout: type[Padded] = Padded
    ) -> dict[str, Tensor]:
        """Run on the inputs of the exported graph."""
        if "mask" not in inputs:
            return self(None, inputs)
        flat = {
            name: values if name == "jet" else values.reshape(-1, int(values.shape[2]))
            for name, values in inputs.items()
            if name != "mask"
        }
        outputs = self(layout(inputs["mask"]), flat)
        if "tokens" in outputs:
            outputs["tokens"] = outputs["tokens"].reshape(*inputs["mask"].shape, -1)
        return outputs

    @torch.no_grad()
    def graph(self, inputs: dict[str, Array]) -> dict[str, Array]:
        """Stand in for the exported graph in a runtime model."""
        device = self.temperatures.device
        outputs = self.on_padded({n: torch.from_numpy(v).to(device) for n, v in inputs.items()})
        return {name: values.cpu().numpy() for name, values in outputs.items()}
