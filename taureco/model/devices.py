"""Whether onnxruntime can really use a GPU here."""

import ctypes
from importlib import metadata

import onnxruntime

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_OLDEST_CUDA = 12
_CUDA_12_WHEELS = ",<1.27"  # later ones on PyPI need CUDA 13


def installed_wheels() -> dict[str, str]:
    found: dict[str, str] = {}
    for name in ("onnxruntime", "onnxruntime-gpu"):
        for distribution in metadata.distributions(name=name):
            found.setdefault(name, distribution.version)
    return found


def wheel_clash() -> str | None:
    if len(installed_wheels()) < 2:
        return None
    return (
        "onnxruntime and onnxruntime-gpu are both installed, and one hides the other; "
        "uninstall both, then install one"
    )


def _ask_driver(question: str) -> int:
    """Far quicker than letting onnxruntime try and fail. Zero without a working driver."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    answer = ctypes.c_int(0)
    failed = driver.cuInit(0) or driver[question](ctypes.byref(answer))
    return 0 if failed else answer.value


def gpu_count() -> int:
    return _ask_driver("cuDeviceGetCount")


def driver_cuda() -> int:
    """The newest major version of CUDA that the driver runs."""
    return _ask_driver("cuDriverGetVersion") // 1000


def _wheel_cuda() -> int:
    """The major version of CUDA that onnxruntime needs; zero if it is too old to say."""
    return int(getattr(onnxruntime, "cuda_version", "").partition(".")[0] or 0)


def install_advice() -> str:
    """How to get an onnxruntime and NVIDIA libraries that this driver can run."""
    if (newest := driver_cuda()) < _OLDEST_CUDA:
        return f"upgrade the driver to one for CUDA {_OLDEST_CUDA} or later"
    versions = _CUDA_12_WHEELS if newest == _OLDEST_CUDA else ""
    return f'run: pip install "onnxruntime-gpu[cuda,cudnn]>=1.21{versions}"'


def gpu_obstacle(number: int) -> str | None:
    """Why that GPU cannot be used, as far as can be told without trying."""
    if (count := gpu_count()) <= number:
        return f"the NVIDIA driver shows {count} GPUs; use --device cpu"
    if CUDA not in onnxruntime.get_available_providers():
        return wheel_clash() or (
            f"this onnxruntime is built without CUDA; uninstall it, and {install_advice()}"
        )
    if (needed := _wheel_cuda()) > (newest := driver_cuda()):
        return (
            f"this onnxruntime needs CUDA {needed}, but the driver is for CUDA {newest}; "
            f"{install_advice()}"
        )
    return None
