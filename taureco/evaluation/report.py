"""The evaluation as tables, in text and in one self-contained HTML page."""

import base64
import io
from functools import reduce
from importlib import resources
from typing import Any

import jinja2

from taureco.core.working_points import WORKING_POINTS
from taureco.evaluation.figures import Results, figures
from taureco.evaluation.metrics import FIXED_EFFICIENCIES

Table = dict[str, list[str]]

_HEADLINE = {
    "weighted decay-mode F1": "f1_weighted",
    "wrong charge": "wrong_charge",
    "pT response": "pt_response",
    "pT resolution": "pt_resolution",
    "pT off by over 10%": "pt_off_by_10_percent",
    "median ΔR": "median_delta_r",
    "mean mass error [GeV]": "mean_mass_error_gev",
    "efficiency at the 80% cut": "efficiency/all",
    "fakes per jet there": "jet_fakes/per_candidate",
    "fakes per event there": "jet_fakes/per_event",
}
_FIXED = {f"{e:.0%}": f"fixed_efficiencies/{e}/per_candidate" for e in FIXED_EFFICIENCIES}
_WORKING_POINTS = {
    f"{name}: {label}": f"working_points/{name}/{key}"
    for name in WORKING_POINTS
    for label, key in (("efficiency", "efficiency"), ("fakes per jet", "per_candidate"))
}


def _table(models: dict[str, Any], rows: dict[str, str]) -> Table:
    def cell(values: dict[str, Any], path: str) -> str:
        estimate: Any = reduce(dict.__getitem__, path.split("/"), values)
        return "{:.4g} ({:.3g} to {:.3g})".format(*estimate) if estimate else "-"

    return {
        label: [cell(values, path) for values in models.values()] for label, path in rows.items()
    }


def headline(measured: dict[str, Any]) -> str:
    rows = {"": list(measured["models"])} | _table(measured["models"], _HEADLINE)
    return "\n".join(
        f"{label:26}" + "".join(f" {c:32}" for c in cells).rstrip() for label, cells in rows.items()
    )


def html(measured: dict[str, Any], results: Results) -> str:
    images = []
    # Between dollar signs, matplotlib would read a model's name as a formula.
    for title, figure in figures({name.replace("$", r"\$"): r for name, r in results.items()}):
        stream = io.BytesIO()
        figure.savefig(stream, format="png", dpi=100)
        images.append((title, base64.b64encode(stream.getvalue()).decode()))
    titled = {
        "Summary": _HEADLINE,
        "Fake rate per jet at fixed efficiencies": _FIXED,
        "Working points": _WORKING_POINTS,
    }
    tables = {title: _table(measured["models"], rows) for title, rows in titled.items()}
    source = (resources.files("taureco.evaluation") / "report.html").read_text("utf-8")
    return jinja2.Template(source, autoescape=True).render(**measured, tables=tables, images=images)
