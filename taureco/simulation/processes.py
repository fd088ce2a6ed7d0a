"""The physics processes, as Pythia settings."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Process:
    settings: tuple[str, ...]
    energy: float  # the default, in GeV
    lowest_energy: float = 10
    options: tuple[str, ...] = ()  # those of a `Sample` that mean something only for some processes


Z_DECAYS = {
    "ee": "11",
    "mumu": "13",
    "ll": "11 13",
    "tautau": "15",
    "nunu": "12 14 16",
    "qq": "1 2 3 4 5",
}


def z_decay(name: str) -> tuple[str, ...]:
    return "23:onMode = off", f"23:onIfAny = {Z_DECAYS[name]}"


def polarisation(value: float) -> tuple[str, ...]:
    """The mean helicity of the tau-; the tau+ has the opposite one. Each decays on its own."""
    return "TauDecays:mode = 3", f"TauDecays:tauPolarization = {value}"


def cp_angle(degrees: float) -> tuple[str, ...]:
    """The angle a of the coupling cos(a) + i gamma5 sin(a). Pythia's is 0 for a CP-odd Higgs."""
    return "HiggsH1:parity = 4", f"HiggsH1:phiParity = {math.radians(90 + degrees)}"


def _pair(name: str, *options: str) -> Process:
    return Process(("WeakSingleBoson:ffbar2gmZ = on", *z_decay(name)), 91.2, options=options)


def _higgsstrahlung(code: int, *options: str) -> Process:
    decay = ("25:onMode = off", f"25:onIfAny = {code}")
    return Process(("HiggsSM:ffbar2HZ = on", *decay), 240, 220, ("z_decay", *options))


PROCESSES = {
    "tautau": _pair("tautau", "polarisation"),
    "qq": _pair("qq"),
    "ll": _pair("ll"),
    "ww": Process(("WeakDoubleBoson:ffbar2WW = on",), 240, 158, ("polarisation",)),
    "zh-tautau": _higgsstrahlung(15, "polarisation", "cp_angle"),
    "zh-gg": _higgsstrahlung(21),
}
