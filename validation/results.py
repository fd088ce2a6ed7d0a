"""The model card's main results, by score.py, which shares no code with taureco."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from common import SIGNALS, arguments, files, print_table

import taureco

QUARKS = {
    "CLD Z, narrow": "CLD quarks, narrow",
    "CLD Z, wide": "CLD quarks, wide",
    "IDEA Z": "IDEA quarks",
}
LEPTONS = {"CLD Z, narrow": "CLD leptons", "IDEA Z": "IDEA leptons"}
FIGURES = {  # the key, the factor and the digits
    "decay-mode F1": ("f1_weighted", 1, 3),
    "wrong charge, %": ("wrong_charge", 100, 2),
    "pT resolution, %": ("pt_resolution", 100, 2),
    "pT off by over 10%, %": ("pt_off_by_10_percent", 100, 1),
    "median ΔR, mrad": ("median_delta_r", 1000, 2),
    "mean mass error, GeV": ("mean_mass_error_gev", 1, 3),
}


def scored(options, sample, model, working_point):
    command = [sys.executable, Path(__file__).with_name("score.py")]
    with tempfile.TemporaryDirectory() as folder:
        roles = {"signal": sample, "background": QUARKS.get(sample), "leptons": LEPTONS.get(sample)}
        for role, name in roles.items():
            if name:
                outputs = taureco.run_many(
                    files(options, name),
                    f"{folder}/{role}",
                    model=model,
                    working_point=working_point,
                )
                assert not outputs.failed
                command += [f"--{role}", *Path(folder, role).glob("*.root")]
        command += ["--as-written"] * (working_point != "none")
        return json.loads(subprocess.check_output(command))


def cell(figure, factor, digits):
    value, low, high = (f"{factor * number:.{digits}f}" for number in figure)
    return f"{value} ({low}-{high})"


def column(options, sample):
    every, plain, loose = (
        scored(options, sample, *choice)
        for choice in ((options.model, "none"), ("baseline", "none"), (options.model, "loose"))
    )
    cells = {"true taus": str(every["true_taus"])}
    for title, (key, factor, digits) in FIGURES.items():
        cells[title] = cell(every[key], factor, digits)
        cells[f"*counting: {title}*"] = f"*{factor * plain[key][0]:.{digits}f}*"
    cells["`loose` efficiency, %"] = cell(loose["efficiency"]["all"], 100, 1)
    cells["the same above 10 GeV, %"] = cell(loose["efficiency"]["above_10_gev"], 100, 1)
    for kind, title in (("jet_fakes", "quark"), ("lepton_fakes", "ee or μμ")):
        if kind in loose:
            cells[f"`loose` fakes in one {title} event"] = cell(loose[kind]["per_event"], 1, 3)
    if "jet_fakes" in every:
        cells["fakes in one quark event at 80%"] = cell(every["jet_fakes"]["per_event"], 1, 3)
        cells["*counting: the same*"] = f"*{plain['jet_fakes']['per_event'][0]:.3f}*"
    return cells


if __name__ == "__main__":
    options = arguments(__doc__)
    print_table("", {sample: column(options, sample) for sample in SIGNALS})
