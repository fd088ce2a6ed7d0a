"""The three examples recover what was generated, on small samples."""

import re

import pytest
from helpers import REPOSITORY, python

pytest.importorskip("pythia8mc")
pytest.importorskip("matplotlib")


def example(name, folder, events):
    printed = python("-X", "utf8", REPOSITORY / f"examples/{name}.py", folder, "--events", events)
    assert (folder / f"{name}.png").stat().st_size > 0
    number = r"([-+]?[\d.]+)"
    return lambda pattern: [
        [float(value) for value in match.groups()]
        for match in re.finditer(pattern.replace("#", number), printed)
    ]


def test_the_polarisation(tmp_path):
    numbers = example("polarisation", tmp_path, 300)
    results = numbers("generated #, measured # ± #")
    assert [true for true, _, _ in results] == [-1, -0.15, 1]
    assert all(abs(value - true) < 3 * error < 0.7 for true, value, error in results)
    ratios = [found / ideal for found, ideal in numbers("sensitivity #, ideal #")]
    assert ratios == pytest.approx([0.9] * 4, abs=0.55)
    (photons,), (tracks,) = numbers("shift #")
    assert 0 < abs(photons) < 0.1
    assert abs(tracks) < 0.1


def test_the_lifetime(tmp_path):
    ((value, error, true),) = example("lifetime", tmp_path, 6000)("= # ± # µm, generated #")
    assert abs(value - true) < 3 * error < 0.045 * true


def test_the_higgs_mass_and_cp_angle(tmp_path):
    numbers = example("higgs_cp", tmp_path, 600)
    results = numbers("generated #°, by polarimeters # ± #")
    assert [true for true, _, _ in results] == [0, 45, 90]
    assert all(abs(value - true) < 3 * error < 45 for true, value, error in results)
    assert numbers("recoil mass: peak #") == [[125]]
    assert numbers("collinear mass: peak #, median #")[0][1] == pytest.approx(125, abs=3)
