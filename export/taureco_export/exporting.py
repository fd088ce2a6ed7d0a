"""`taureco export`."""

import warnings
from collections.abc import Sequence
from functools import partial, reduce
from pathlib import Path

import numpy as np
import onnx

from taureco.core.ragged import Array
from taureco.core.working_points import NOMINAL_EFFICIENCIES
from taureco.errors import ModelError, OutputError, SettingsError, TaurecoWarning
from taureco.evaluation.samples import labelled_sample, sample_files
from taureco.evaluation.working_points import with_working_points
from taureco.model import devices
from taureco.model.batching import Graph
from taureco.model.checksum import with_checksum
from taureco.model.definitions import GridInput, ListInput, Outputs
from taureco.model.loading import as_graph, disagreement, load_model, new_session
from taureco.model.model import Model
from taureco.model.spec import FORMAT_VERSION, METADATA_KEY, Reference, Spec, Tensor, WorkingPoint
from taureco.paths.atomic import PathLike, atomic_output, check_output
from taureco.paths.expansion import as_list
from taureco.provenance.repeats import distinct_inputs
from taureco.training.checkpoint import (
    HEADER_KEY,
    Checkpoint,
    Header,
    checkpoint_path,
    from_raw,
    read_raw,
)
from taureco.training.networks.layout import Lone
from taureco.training.run_folder import files_digest
from taureco_export.arctangent import without_atan
from taureco_export.authors import import_checkpoint
from taureco_export.branching import branched
from taureco_export.conventions import Conventions
from taureco_export.graph import Combined, trace
from taureco_export.probes import probe_batch
from taureco_export.quantisation import quantised

# Without jets to measure on: the plain score cuts that stand in for these efficiencies.
_PLAIN_EFFICIENCIES, _PLAIN_CUTS = (0.6, 0.8, 0.9, 1), (0.99, 0.9, 0.5, 0)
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
    conventions = conventions or Conventions()
    samples = distinct_inputs(calibrate_on) if calibrate_on else []
    inputs = [*map(checkpoint_path, paths), *sample_files(samples), *conventions.files()]
    for path in filter(None, (target, save_checkpoint)):
        check_output(path, force, inputs)
    if save_checkpoint and Path(save_checkpoint).resolve() == target.resolve():
        raise OutputError(f"{target}: is both the model and the --checkpoint; give two names")
    if name == "":
        raise SettingsError("--name is empty; give a name, or leave it out")
    loaded = _load(paths, conventions)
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
    graphs = list(map(without_atan, graphs))
    graph = reduce(branched, graphs)
    runnable = _runnable(graph)
    _check(combined, runnable, spec, Reference.model_fields["tolerance"].default)
    if int8:
        graph = reduce(branched, map(quantised, graphs))
        runnable = _runnable(graph)
        _check(combined, runnable, spec, _INT8_TOLERANCE)
    spec = _with_working_points(Model(spec, runnable), samples)
    reference = _reference(
        runnable if int8 else combined.run, example, _INT8_TOLERANCE if int8 else None
    )
    spec = spec.model_copy(
        update={
            "format_version": FORMAT_VERSION,
            "provenance": spec.provenance | {"weights": "int8" if int8 else "float32"},
            "reference": reference,
        }
    )
    onnx.helper.set_model_props(graph, {METADATA_KEY: spec.model_dump_json()})
    with atomic_output(target, force) as written:
        written.write_bytes(with_checksum(graph.SerializeToString()))
        load_model(str(written), "cpu")
    if save_checkpoint:
        header, network = loaded[0].header, loaded[0].network
        # Plain cuts stay out: fine-tuning would keep them as if they had been measured.
        measured = spec if samples else header.spec
        points = {n: getattr(measured, n) for n in ("working_points", "lifetime_blind_points")}
        stored = header.spec.model_copy(update={"name": spec.name, **points})
        config = header.config.model_copy(update={"name": spec.name})
        Checkpoint(Header(config=config, spec=stored), network).save(save_checkpoint)
    return target


def _load(paths: list[Path], conventions: Conventions) -> list[Checkpoint]:
    raws = [read_raw(path) for path in paths]
    if conventions.given() and all(HEADER_KEY in raw for raw in raws):
        raise SettingsError(
            f"{conventions.given()[0]} is for the authors' checkpoints, and {paths[0]} is from "
            "taureco; leave it out"
        )
    return [
        from_raw(raw, path) if HEADER_KEY in raw else import_checkpoint(raw, conventions, path)
        for raw, path in zip(raws, paths)
    ]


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
    digests = [files_digest([checkpoint_path(path)]) for path in paths]
    return main.model_copy(
        update={
            "name": name or (main.name if len(specs) == 1 else "singlepartau"),
            "outputs": Outputs.model_validate(outputs),
            "provenance": provenance | {"checkpoint_sha256": digests},
        }
    )


def _runnable(graph: onnx.ModelProto) -> Graph:
    return as_graph(new_session(graph.SerializeToString(), [devices.CPU]))


def _reference(graph: Graph, inputs: dict[str, Array], tolerance: float | None) -> Reference:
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


def _with_working_points(model: Model, samples: Sequence[str]) -> Spec:
    spec = model.spec
    points = spec.working_points
    if samples:
        sample = partial(labelled_sample, samples, spec.jets, "validation")
        spec = with_working_points(model, sample, None, bool(spec.lifetime_blind_points))
        if not (points := spec.working_points):
            raise ModelError(
                "the --calibrate-on sample has no taus that the model accepts; give one with taus"
            )
    elif not spec.outputs.identity:
        points = load_model("qkappa").spec.working_points  # whose score stands in
    elif not points:
        points = {
            name: WorkingPoint(
                threshold=round(np.interp(share, _PLAIN_EFFICIENCIES, _PLAIN_CUTS), 6)
            )
            for name, share in NOMINAL_EFFICIENCIES.items()
        }
        cuts = ", ".join(f"{name} {point.threshold}" for name, point in points.items())
        warnings.warn(
            f"the working points are plain score cuts ({cuts}); measure them with --calibrate-on",
            TaurecoWarning,
            3,
        )
    return spec.model_copy(update={"working_points": points})
