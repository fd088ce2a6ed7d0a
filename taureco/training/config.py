"""A training's settings: a preset, overridden by a YAML file, overridden by flags."""

from collections.abc import Hashable, Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import Field, PositiveInt, field_validator, model_validator

from taureco.core.frozen import Frozen, Positive
from taureco.core.working_points import WORKING_POINTS
from taureco.errors import SettingsError
from taureco.model.definitions import (
    GridInput,
    InputDefinition,
    ListInput,
    Outputs,
    Preselection,
    ScorePrior,
)
from taureco.model.features.token_lists import unknown_definitions
from taureco.paths.atomic import PathLike
from taureco.reco.jets import TOKEN_SET_BITS

Task = Literal["identity", "charge", "decay_mode", "kinematics"]
Loss = Task | Literal["tokens", "teacher"]
Widths = Annotated[tuple[PositiveInt, ...], Field(min_length=1)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
_PRESETS = resources.files("taureco.training") / "presets"


class CompactConfig(Frozen):
    architecture: Literal["compact"]
    width: PositiveInt = 64
    heads: PositiveInt = 2
    layers: PositiveInt = 2
    pair_width: PositiveInt = 16
    head_width: PositiveInt = 128
    finds_own: bool = False  # say which tokens are the tau's, and give a flattened score


class ParTauConfig(Frozen):
    architecture: Literal["partau"]
    tasks: tuple[Task, ...] = Field(
        ("identity", "charge", "decay_mode", "kinematics"), min_length=1
    )
    embedding: Widths = (256, 512, 256)
    pair_embedding: Widths = (64, 64, 64)
    heads: PositiveInt = 8
    layers: PositiveInt = 2
    class_layers: PositiveInt = 2
    shared_class_blocks: bool = True
    head: tuple[PositiveInt, ...] = (128,)
    dropout: Fraction = 0.1
    pair_metric: Literal["eta-phi", "theta-phi"] = "eta-phi"
    pair_mass_floor: Positive = 2e-3  # GeV^2; below this, single precision gives only noise
    # The kinematic head predicts, and its loss counts, in these units. With the paper's 1, a
    # milliradian is lost in the optimiser's noise for millions of steps.
    log_pt_unit: Positive = 1
    angle_unit: Positive = 1

    @property
    def kinematics_units(self) -> tuple[float, ...]:
        """Of ln(pT / jet pT), Δη, sin Δφ, cos Δφ and ln(m / jet m)."""
        return (self.log_pt_unit, *[self.angle_unit] * 3, 1)


class LorentzNetConfig(Frozen):
    architecture: Literal["lorentznet"]
    width: PositiveInt = 72
    layers: PositiveInt = 6
    step: Positive = 0.005
    mean_push: bool = False  # clamp and average a four-vector's updates, instead of adding them up
    node_attributes: bool = False  # every block sees the input features again
    dropout: Fraction = 0.2


class DeepTauConfig(Frozen):
    architecture: Literal["deeptau"]
    cell: Widths = (104, 88, 64)
    filters: PositiveInt = 64
    normalise: Literal["cell", "grid"] = "cell"  # what each layer normalisation spans
    high_level: Widths = (100, 100, 100, 50)
    head: Widths = (100, 100, 100)


class Source(Frozen):
    """A folder from `taureco prepare`, or a Parquet file."""

    path: str
    repeat: Positive = 1  # passes over it in one epoch
    validate_on: bool = True
    calibrate_on: bool = True  # its validation jets set temperatures and working points
    flatten_on: Literal["validation", "all", "none"] = "validation"  # jets that shape the score
    efficiencies: dict[str, Fraction] = Field(default_factory=dict)  # to aim at, if not nominal

    @field_validator("efficiencies")
    @classmethod
    def _are_working_points(cls, value: dict[str, float]) -> dict[str, float]:
        if unknown := value.keys() - WORKING_POINTS:
            raise ValueError(f"{min(unknown)} is none of {', '.join(WORKING_POINTS)}")
        return value


class Config(Frozen):
    name: str
    network: Annotated[
        CompactConfig | ParTauConfig | LorentzNetConfig | DeepTauConfig,
        Field(discriminator="architecture"),
    ]
    input: InputDefinition
    preselection: Preselection | None = None
    score_prior: ScorePrior = Field(default_factory=ScorePrior)
    data: tuple[Source, ...] = ()
    validation_fraction: Fraction = 0.2  # of a lone Parquet file
    selection: Literal["inclusive", "authors", "authors-2023"] = "inclusive"
    lowest_pt: float = Field(0, ge=0)
    reweight: Literal["none", "theta-p", "theta-pt"] = "none"
    reweight_every_task: bool = False  # otherwise the identity alone
    background_weight: Positive = 1  # of jets that are no tau, on top of `reweight`
    cluster_dropout: Fraction = 0  # share of jets that train without calorimeter information
    variations: bool = False  # show jets as other productions might have written them
    # Long background jets cost most and teach least: show this share, with a weight to match.
    long_background_share: float = Field(1, gt=0, le=1)
    teacher: str | None = None  # a checkpoint whose probabilities are further targets

    focal_gamma: float = Field(0, ge=0)
    huber_delta: Positive = 1
    huber_weight: Positive = 1  # beside the chord's; 1 / huber_delta keeps the slope of the tails
    task_weights: dict[Loss, float] = Field(default_factory=dict)
    pcgrad: bool = False
    optimiser: Literal["adamw", "muon"] = "adamw"
    learning_rate: Positive = 1e-3
    schedule: Literal["one-cycle", "constant"] = "one-cycle"
    warmup: Annotated[float, Field(gt=0, lt=1)] = 0.3
    weight_decay: float = Field(0.01, ge=0)
    clip_norm: Positive | None = None
    batch_size: int = Field(512, ge=2)
    epochs: PositiveInt = 100
    epoch_jets: PositiveInt | None = None  # default: one pass over the data
    validation_jets: PositiveInt = 500_000  # at most
    precision: Literal["auto", "32-true", "16-mixed", "bf16-mixed"] = "auto"  # auto: mixed on a GPU
    seed: int = Field(1, ge=0, lt=2**31)

    @model_validator(mode="after")
    def _is_consistent(self) -> "Config":
        network, inputs = self.network, self.input
        if unknown := unknown_definitions(inputs):
            raise ValueError(f"unknown features: {', '.join(unknown)}")
        if self.reweight_every_task and not isinstance(network, ParTauConfig):
            raise ValueError("reweight_every_task is for the architecture partau; leave it out")
        if isinstance(network, DeepTauConfig) != isinstance(inputs, GridInput):
            raise ValueError("deeptau reads grid inputs, and the other networks read lists")
        if isinstance(inputs, ListInput):
            is_compact = isinstance(network, CompactConfig)
            if inputs.vectors != ("jet_frame@1" if is_compact else "cartesian@1"):
                raise ValueError("compact needs the vectors jet_frame@1, the others cartesian@1")
            if is_compact != bool(inputs.jet_features):
                raise ValueError("compact needs jet_features, and no other network takes any")
            if self.outputs.tokens and (inputs.cap > TOKEN_SET_BITS or not inputs.unused_tracks):
                raise ValueError(f"finds_own needs unused_tracks, and a cap up to {TOKEN_SET_BITS}")
        if self.outputs.score and self.score_prior != ScorePrior():
            raise ValueError("score_prior has no effect with finds_own; leave one of them out")
        if isinstance(network, CompactConfig | ParTauConfig):
            width = network.width if isinstance(network, CompactConfig) else network.embedding[-1]
            if width % network.heads:
                raise ValueError("the network's width must be a multiple of its heads")
        return self

    @property
    def outputs(self) -> Outputs:
        if isinstance(self.network, CompactConfig):
            return Outputs(
                identity="tau_electron_muon@1",
                decay_mode="six_modes@1",
                charge="same_as_leading@1",
                kinematics="jet_frame@1",
                tokens="own_and_prong@1" if self.network.finds_own else None,
                score="uniform@1" if self.network.finds_own else None,
            )
        decoders = {
            "identity": "tau@1",
            "charge": "positive@1",
            "decay_mode": "six_modes@1",
            "kinematics": "log_ratios@1",
        }
        tasks = self.network.tasks if isinstance(self.network, ParTauConfig) else ("identity",)
        return Outputs.model_validate({task: decoders[task] for task in tasks})


def presets() -> list[str]:
    return sorted(entry.name.removesuffix(".yaml") for entry in _PRESETS.iterdir())


def load_config(
    preset: str | None = None,
    path: PathLike | None = None,
    overrides: Sequence[str] = (),
    base: Mapping[str, object] | None = None,
) -> Config:
    """`overrides` look like `network.width=96`. `base` stands in when no preset is named."""
    from_file = _parse(Path(path).read_bytes(), str(path)) if path else {}
    preset = preset or str(from_file.get("preset") or "")
    from_file.pop("preset", None)
    values = _merged(_preset(preset or "compact") if preset or base is None else base, from_file)
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals:
            raise SettingsError(f"--set {override}: write it as KEY=VALUE")
        *outer, innermost = key.split(".")
        change = {innermost: _parse(f"value: {text}", f"--set {override}")["value"]}
        for part in reversed(outer):
            change = {part: change}
        values = _merged(values, change)
    return Config.checked(values, f"{path}: " if path else "")


def _preset(name: str) -> dict[str, object]:
    if name not in presets():
        raise SettingsError(f"there is no preset {name!r}; choose one of {', '.join(presets())}")
    values = _parse((_PRESETS / f"{name}.yaml").read_bytes(), name)
    parent = values.pop("preset", None)
    return _merged(_preset(str(parent)) if parent else {}, values) | {"name": name}


class _UniqueKeyLoader(yaml.SafeLoader):
    def construct_mapping(
        self, node: yaml.MappingNode, deep: bool = False
    ) -> dict[Hashable, object]:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise yaml.YAMLError(f"the key {repeated[0]} is given twice")
        return super().construct_mapping(node, deep)


def _parse(text: bytes | str, origin: str) -> dict[str, object]:
    try:
        values = yaml.load(text, _UniqueKeyLoader)
    except yaml.YAMLError as error:
        raise SettingsError(
            f"{origin}: is not valid YAML ({' '.join(str(error).split())}); correct it"
        ) from error
    if not isinstance(values, dict):
        raise SettingsError(f"{origin}: must hold lines of the form 'key: value'")
    return values


def _merged(base: Mapping[str, object], change: Mapping[str, object]) -> dict[str, object]:
    merged = dict(base)
    for key, value in change.items():
        old = merged.get(key)
        merged[key] = (
            _merged(old, value) if isinstance(old, dict) and isinstance(value, dict) else value
        )
    return merged
