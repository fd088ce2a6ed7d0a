"""Load a model onto a device, and check that it computes there what it did at export."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import numpy as np
import onnxruntime

from taureco.core import parallel
from taureco.core.ragged import Array
from taureco.errors import DeviceError, ModelError, TaurecoWarning, first_line
from taureco.model import devices
from taureco.model.batching import CPU_BATCHING, GPU_BATCHING, Graph
from taureco.model.bundled import BUNDLED, NAMED_MODELS
from taureco.model.checksum import checked_digest
from taureco.model.gpu_memory import SplittingGraph
from taureco.model.model import Model
from taureco.model.spec import METADATA_KEY, Reference, parse_spec

Provider = str | tuple[str, dict[str, int]]  # its name, perhaps with options
PER_TOKEN = {"features", "vectors", "mask", "tokens"}  # tensors whose second axis is the length
_FATAL_ONLY, _USUAL_LOG_LEVEL = 4, 2  # of onnxruntime; failures arrive as exceptions


def load_model(name: str, device: str = "auto") -> Model:
    path = BUNDLED / NAMED_MODELS[name] if name in NAMED_MODELS else Path(name)
    if not path.is_file():
        raise ModelError(
            f"{name}: no such model; give an .onnx file or one of {', '.join(NAMED_MODELS)}"
        )
    content = path.read_bytes()
    digest = checked_digest(content, name)
    if name in NAMED_MODELS and path.suffix == ".json":
        if device.startswith("cuda"):
            raise DeviceError(f"{name} has no network and runs on the CPU; leave out --device")
        return Model(parse_spec(content, name), digest=digest)

    try:
        session = new_session(content, [devices.CPU])
    except Exception as error:
        remedy = (
            "export it with taureco export" if path.suffix in (".pt", ".ckpt") else "check the file"
        )
        raise ModelError(
            f"{name}: is not a usable ONNX model ({first_line(error)}); {remedy}"
        ) from error
    text = session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)
    if text is None:
        raise ModelError(f"{name}: has no taureco spec inside; use a file from taureco export")
    spec = parse_spec(text, name)
    if spec.reference is None:
        raise ModelError(f"{name}: has no reference inputs; export it again")

    if spec.provenance.get("weights") == "int8":  # CUDA has no kernel for uint8 times int8
        if device.startswith("cuda"):
            raise DeviceError(
                f"{name}: an int8 model runs only on the CPU; leave out --device, "
                "or export it without --int8"
            )
    elif device != "cpu":
        gpus, job = devices.gpu_count(), parallel.job_number()
        number = int(device.partition(":")[2] or job % max(gpus, 1))
        try:
            graph = _on_gpu(content, number, spec.reference)
            return Model(spec, graph, GPU_BATCHING, f"cuda:{number}", digest)
        except Exception as error:
            obstacle = first_line(error)
            if device != "auto":
                raise DeviceError(f"cannot use {device}: {obstacle}") from error
        if job < gpus:  # once for each GPU
            warnings.warn(
                f"running on the CPU, although there is a GPU: {obstacle}", TaurecoWarning, 2
            )
    graph = as_graph(session)
    try:
        problem = disagreement(graph, spec.reference)
    except Exception as error:  # onnxruntime's errors share no base class
        problem = f"it fails on its reference inputs ({first_line(error)})"
    if problem:
        raise ModelError(f"{name}: {problem}; export it again, or use another onnxruntime version")
    return Model(spec, graph, CPU_BATCHING, "cpu", digest)


def new_session(content: bytes, providers: Sequence[Provider]) -> onnxruntime.InferenceSession:
    """One thread a call: chunks of events run side by side, which scales far better."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would plan anew for every shape
    options.log_severity_level = _FATAL_ONLY
    return onnxruntime.InferenceSession(content, options, providers)


def as_graph(session: onnxruntime.InferenceSession) -> Graph:
    names = [output.name for output in session.get_outputs()]

    def graph(inputs: dict[str, Array]) -> dict[str, Array]:
        return dict(zip(names, session.run(names, inputs)))

    return graph


@contextmanager
def _quietly() -> Iterator[None]:
    """onnxruntime reports a failed start at length, both with `print` and in its global log."""
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        onnxruntime.set_default_logger_severity(_USUAL_LOG_LEVEL)


def _on_gpu(content: bytes, number: int, reference: Reference) -> Graph:
    if obstacle := devices.gpu_obstacle(number):
        raise DeviceError(obstacle)
    with _quietly():
        if hasattr(onnxruntime, "preload_dlls"):  # finds the libraries of the [cuda] extra
            onnxruntime.preload_dlls()
        # TF32 would round momenta to three digits.
        session = new_session(
            content, [(devices.CUDA, {"device_id": number, "use_tf32": 0}), devices.CPU]
        )
    session.disable_fallback()
    if session.get_providers()[0] != devices.CUDA:
        raise DeviceError(f"onnxruntime could not start CUDA; {devices.install_advice()}")
    graph = SplittingGraph(as_graph(session))
    if problem := disagreement(graph, reference):
        raise DeviceError(f"on this GPU, {problem}; use --device cpu")
    return graph


def disagreement(graph: Graph, reference: Reference) -> str | None:
    for inputs, outputs in _reference_batches(reference):
        found, tolerance = graph(inputs), reference.tolerance
        for name, expected in outputs.items():
            if not np.allclose(found[name], expected, rtol=tolerance, atol=tolerance):
                largest = np.abs(found[name] - expected).max()
                return f"the {name} output is off by {largest:.2g} on the model's reference inputs"
    return None


def _reference_batches(reference: Reference) -> Iterator[list[dict[str, Array]]]:
    """Inputs and outputs: all, then the one-token jets alone, for which a graph has a branch."""
    whole = [
        {name: tensor.array() for name, tensor in tensors.items()}
        for tensors in (reference.inputs, reference.outputs)
    ]
    yield whole
    mask = whole[0].get("mask")
    if mask is not None and (is_lone := mask.sum(axis=1) == 1).any():
        yield [
            {name: v[is_lone, :1] if name in PER_TOKEN else v[is_lone] for name, v in part.items()}
            for part in whole
        ]
