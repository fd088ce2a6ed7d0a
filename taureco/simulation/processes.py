"""The physics processes, as Pythia settings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Process:
    settings: tuple[str, ...]
    energy: float  # the default, in GeV
    lowest_energy: float = 10


def _pair(codes: str) -> Process:
    return Process(
        ("WeakSingleBoson:ffbar2gmZ = on", "23:onMode = off", f"23:onIfAny = {codes}"), 91.2
    )


def _higgsstrahlung(code: int) -> Process:
    decay = ("25:onMode = off", f"25:onIfAny = {code}")
    return Process(("HiggsSM:ffbar2HZ = on", *decay), 240, lowest_energy=220)


PROCESSES = {
    "tautau": _pair("15"),
    "qq": _pair("1 2 3 4 5"),
    "ll": _pair("11 13"),
    "ww": Process(("WeakDoubleBoson:ffbar2WW = on",), 240, lowest_energy=158),
    "zh-tautau": _higgsstrahlung(15),
    "zh-gg": _higgsstrahlung(21),
}
