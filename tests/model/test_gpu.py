"""What taureco does around a GPU. The driver, and the GPU's results, are made up."""

import warnings

import numpy as np
import onnxruntime
import pytest
from helpers import DATA, EXAMPLE, assert_same_taus

import taureco
from taureco.core import parallel
from taureco.model import devices, loading
from taureco.model.gpu_memory import SplittingGraph
from taureco.model.loading import load_model
from taureco.running.executors import on_processes


def pretend_driver(monkeypatch, gpus=1, cuda=13):
    answers = {"cuDeviceGetCount": gpus, "cuDriverGetVersion": 1000 * cuda + 40}
    monkeypatch.setattr(devices, "_ask_driver", answers.get)
    monkeypatch.setattr(devices, "_wheel_cuda", lambda: 13)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [devices.CUDA, devices.CPU])


def pretend_gpu(monkeypatch, run=lambda outputs, _: outputs, gpus=1):
    """`run` gets the CPU's outputs and the inputs. The list gets each session's GPU."""
    pretend_driver(monkeypatch, gpus)
    on_cpu, numbers = loading.new_session, []

    def new_session(content, providers):
        session = on_cpu(content, [devices.CPU])
        if providers != [devices.CPU]:
            numbers.append(providers[0][1]["device_id"])
            compute = session.run
            session.get_providers = lambda: [devices.CUDA]
            session.run = lambda names, inputs: run(compute(names, inputs), inputs)
        return session

    monkeypatch.setattr(loading, "new_session", new_session)
    return numbers


@pytest.mark.skipif(bool(devices.gpu_count()), reason="this machine has a GPU")
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_gpu_that_does_not_start_gives_one_line(monkeypatch, capfd):
    pretend_driver(monkeypatch)
    with pytest.raises(taureco.DeviceError, match="cannot use cuda"):
        load_model("default", "cuda")
    with pytest.warns(taureco.TaurecoWarning, match=r"although there is a GPU: [^\n]*$"):
        assert load_model("default", "auto").device == "cpu"
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("cuda", "advice"),
    [(11, "upgrade the driver"), (12, r'CUDA 13, .* CUDA 12; .*,<1\.27"$'), (13, r'>=1\.21"$')],
)
def test_the_advice_fits_the_driver(cuda, advice, monkeypatch):
    pretend_driver(monkeypatch, cuda=cuda)
    on_cpu = loading.new_session
    monkeypatch.setattr(loading, "new_session", lambda content, _: on_cpu(content, [devices.CPU]))
    with pytest.raises(taureco.DeviceError, match=advice):
        load_model("default", "cuda")


@pytest.mark.parametrize("model", ["default", str(DATA / "format1.onnx")])
def test_a_gpu_that_is_wrong_only_for_one_token_is_refused(model, monkeypatch):
    def run(outputs, inputs):
        return [values + (inputs["mask"].shape[1] == 1) for values in outputs]

    pretend_gpu(monkeypatch, run)
    with pytest.raises(taureco.DeviceError, match=r"on this GPU, the \w+ output is off"):
        load_model(model, "cuda")


@pytest.mark.parametrize(
    "message",
    [
        "Failed to allocate memory for requested buffer of size 4194304",
        "CUDA failure 2: out of memory",
        "CUBLAS failure 3: CUBLAS_STATUS_ALLOC_FAILED",
    ],
)
def test_batches_shrink_to_fit_the_gpus_memory(message, monkeypatch, example_taus):
    failures, most_tokens = [], 60

    def run(outputs, inputs):
        if inputs["mask"].size > most_tokens:
            failures.append(inputs["mask"].size)
            raise RuntimeError(message)
        return outputs

    pretend_gpu(monkeypatch, run)
    reconstructor = taureco.Reconstructor(device="cuda", working_point="none")
    assert_same_taus(reconstructor.reconstruct(EXAMPLE), example_taus)
    assert len(failures) == len(set(failures)) > 0  # no size is tried twice
    most_tokens = 0
    with pytest.raises(taureco.DeviceError, match="no memory left even for one jet"):
        reconstructor.reconstruct(EXAMPLE)


def test_another_failure_is_not_taken_for_lack_of_memory():
    def graph(_):
        raise RuntimeError("an illegal memory access was encountered")

    with pytest.raises(RuntimeError, match="illegal"):
        SplittingGraph(graph)({"mask": np.ones((4, 1))})


def test_jobs_take_the_gpus_in_turn_unless_one_is_named(monkeypatch):
    numbers, total = pretend_gpu(monkeypatch, gpus=2), taureco.Summary()
    for job, device in enumerate(["auto", "auto", "cuda", "cuda", "cuda:1"]):
        monkeypatch.setattr(parallel, "_job_number", job)
        total.add(taureco.Summary(device=load_model("default", device).device))
    assert numbers == [0, 1, 0, 1, 1]
    assert total.device == "cuda:0, cuda:1"


def test_only_one_job_for_each_gpu_warns(monkeypatch):
    pretend_driver(monkeypatch, cuda=11)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for job in range(3):
            monkeypatch.setattr(parallel, "_job_number", job)
            load_model("default")
    assert len(caught) == 1


def test_each_job_has_a_number_of_its_own():
    code = "__import__('taureco.core.parallel').core.parallel"
    outcomes = on_processes(eval, [f"({code}).job_number()"] * 2, 2)
    assert sorted(number for _, number in outcomes) == [0, 1]
