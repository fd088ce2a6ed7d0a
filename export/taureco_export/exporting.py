"""`taureco export`."""

import hashlib
import warnings
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

import onnx

from taureco.errors import ModelError, TaurecoWarning
from taureco.evaluation.samples import labelled_sample
from taureco.evaluation.working_points import measure_working_points
from taureco.model import devices
from taureco.model.batching import Graph
from taureco.model.definitions import GridInput, ListInput, Outputs
from taureco.model.loading import as_graph, disagreement, load_model, new_session
from taureco.model.model import Model
from taureco.model.spec import METADATA_KEY, Reference, Spec, Tensor, WorkingPoint
from taureco.paths.atomic import PathLike, atomic_output, check_output
from taureco.paths.expansion import as_list
from taureco.training.checkpoint import HEADER_KEY, Checkpoint, from_raw, read_raw
from taureco.training.networks.layout import Lone
from taureco_export.authors import import_checkpoint
from taureco_export.branching import branched
from taureco_export.conventions import Conventions
from taureco_export.graph import Combined, trace
from taureco_export.probes import probe_batch
from taureco_export.quantisation import quantised

_UNMEASURED_THRESHOLDS = {"loose": 0.5, "medium": 0.9, "tight": 0.99}
_INT8_TOLERANCE = 0.3


def export(
    checkpoints: PathLike | Sequence[PathLike],
    output: PathLike | None = None,
    name: str | None = None,
    int8: bool = False,
    calibrate_on: Sequence[PathLike] = (),
    conventions: Conventions | None = None,
    save_checkpoint: PathLike | None = None,
    force: bool = False,
) -> Path:
    """Write the model, or raise if onnxruntime does not reproduce torch."""
    paths = [Path(path) for path in as_list(checkpoints)]
    target = Path(output or paths[0].with_suffix(".onnx"))
    for path in filter(None, (target, save_checkpoint)):
        check_output(path, force, paths)
    loaded = [_load(path, conventions or Conventions()) for path in paths]
    if save_checkpoint and len(loaded) > 1:
        raise ModelError("--checkpoint saves one network; export the checkpoints one by one")
    spec = _merged_spec(loaded, paths, name)
    assert spec.input is not None

    example = probe_batch(spec.input, [1, 1] if isinstance(spec.input, GridInput) else [1, 3, 6])
    networks = [checkpoint.network for checkpoint in loaded]
    combined = Combined(networks, list(example), spec.outputs.names)
    graphs = [trace(combined, example)]
    if isinstance(spec.input, ListInput) and not spec.input.beams:
        graphs.append(
            trace(
                Combined(networks, list(example), spec.outputs.names, Lone),
                probe_batch(spec.input, [1, 1, 1]),
            )
        )
    graph = reduce(branched, graphs)
    runnable = _runnable(graph)
    _check(combined, runnable, spec, Reference.model_fields["tolerance"].default)
    if int8:
        graph = reduce(branched, map(quantised, graphs))
        runnable = _runnable(graph)
        _check(combined, runnable, spec, _INT8_TOLERANCE)
    model = Model(spec, runnable)
    reference = _reference(
        runnable if int8 else combined.run, example, _INT8_TOLERANCE if int8 else None
    )
    spec = spec.model_copy(
        update={
            "working_points": _working_points(model, calibrate_on),
            "provenance": spec.provenance | {"weights": "int8" if int8 else "float32"},
            "reference": reference,
        }
    )
    onnx.helper.set_model_props(graph, {METADATA_KEY: spec.model_dump_json()})
    with atomic_output(target, force) as partial:
        partial.write_bytes(graph.SerializeToString())
        load_model(str(partial), "cpu")
    if save_checkpoint:
        loaded[0].save(save_checkpoint)
    return target


def _load(path: Path, conventions: Conventions) -> Checkpoint:
    raw = read_raw(path)
    return from_raw(raw, path) if HEADER_KEY in raw else import_checkpoint(raw, conventions, path)


def _merged_spec(loaded: list[Checkpoint], paths: list[Path], name: str | None) -> Spec:
    specs = [checkpoint.header.spec for checkpoint in loaded]
    outputs: dict[str, str] = {}
    for spec, path in zip(specs, paths):
        if (spec.jets, spec.input) != (specs[0].jets, specs[0].input):
            raise ModelError(f"{path}: reads other inputs than {paths[0]}; export them separately")
        if twice := outputs.keys() & set(spec.outputs.names):
            raise ModelError(f"{path}: another checkpoint gives {min(twice)} too; give one a task")
        outputs |= spec.outputs.model_dump(exclude_none=True)
    main = next((spec for spec in specs if spec.outputs.identity), specs[0])
    provenance = (
        main.provenance if len(specs) == 1 else {"parts": [spec.provenance for spec in specs]}
    )
    digests = [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths if path.is_file()]
    return main.model_copy(
        update={
            "name": name or (main.name if len(specs) == 1 else "singlepartau"),
            "outputs": Outputs.model_validate(outputs),
            "provenance": provenance | {"checkpoint_sha256": digests},
        }
    )


def _runnable(graph: onnx.ModelProto) -> Graph:
    return as_graph(new_session(graph.SerializeToString(), [devices.CPU]))


def _reference(graph: Graph, inputs: dict, tolerance: float | None) -> Reference:
    tensors = (
        {name: Tensor.of(values) for name, values in group.items()}
        for group in (inputs, graph(inputs))
    )
    reference = Reference(inputs=next(tensors), outputs=next(tensors))
    return reference.model_copy(update={"tolerance": tolerance}) if tolerance else reference


def _check(combined: Combined, graph: Graph, spec: Spec, tolerance: float) -> None:
    """On shapes other than the traced one, since tracing can freeze a dimension."""
    assert spec.input is not None
    batches = (
        [[1], [1, 1, 1, 3]]
        if isinstance(spec.input, GridInput)
        else [[1], [2, 2], [*range(1, 31)], [1, 2] * 500]
    )
    for seed, lengths in enumerate(batches, 1):
        if problem := disagreement(
            graph, _reference(combined.run, probe_batch(spec.input, lengths, seed), tolerance)
        ):
            raise ModelError(f"ONNX does not agree with torch: {problem}; nothing was written")


def _working_points(model: Model, samples: Sequence[PathLike]) -> dict:
    spec = model.spec
    points: dict = spec.working_points
    if samples:
        points = measure_working_points(model, labelled_sample(samples, spec.jets, "validation"))
        if not points:
            raise ModelError(
                "the --calibrate-on sample has no taus that the model accepts; give one with taus"
            )
    elif not spec.outputs.identity:
        points = load_model("baseline").spec.working_points  # whose score stands in
    elif not points:
        cuts = ", ".join(f"{name} {cut}" for name, cut in _UNMEASURED_THRESHOLDS.items())
        warnings.warn(
            f"the working points are plain score cuts ({cuts}); measure them with --calibrate-on",
            TaurecoWarning,
            3,
        )
        points = {name: WorkingPoint(threshold=cut) for name, cut in _UNMEASURED_THRESHOLDS.items()}
    return points
