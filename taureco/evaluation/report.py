"""The evaluation as tables, in text and in one self-contained HTML page."""

import base64
import math
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import NamedTuple, TypedDict

import jinja2

from taureco.evaluation.figures.gallery import Drawing
from taureco.evaluation.intervals import Estimate, Interval
from taureco.evaluation.metrics import FIXED_EFFICIENCIES, Metrics

Table = dict[str, list[str]]  # each row's label, and a cell for each model
_PERCENT, _MILLI = 100, 1000


class Evaluation(TypedDict):
    """The content of metrics.json."""

    selection: str
    working_point: str
    ignore_lifetime: bool
    samples: dict[str, list[str]]
    models: dict[str, Metrics]


class Row(NamedTuple):
    label: str
    keys: tuple[str, ...]  # the way to it in a model's metrics
    scale: float = 1


_PROPERTIES = [
    Row("weighted decay-mode F1", ("f1_weighted",)),
    Row("wrong charge [%]", ("wrong_charge",), _PERCENT),
    Row("the same, of the surest 80% [%]", ("wrong_charge_of_surest",), _PERCENT),
    Row("pT response", ("pt_response",)),
    Row("pT resolution [%]", ("pt_resolution",), _PERCENT),
    Row("pT off by over 10% [%]", ("pt_off_by_10_percent",), _PERCENT),
    Row("median ΔR [mrad]", ("median_delta_r",), _MILLI),
    Row("mean mass error [GeV]", ("mean_mass_error_gev",)),
]
_FIXED = [
    Row(f"{share:.0%}", ("fixed_efficiencies", str(share), "per_candidate"), _MILLI)
    for share in FIXED_EFFICIENCIES
]


def _rates(point: str) -> list[Row]:
    rows = [
        ("efficiency [%]", "efficiency", _PERCENT),
        ("other signal's efficiency [%]", "other_signal_efficiency", _PERCENT),
        ("fakes per 1000 jets", "per_candidate", _MILLI),
        ("fakes per 1000 events", "per_event", _MILLI),
    ]
    return [
        Row(f"{point}: {label}", ("working_points", point, k), scale) for label, k, scale in rows
    ]


def written(estimate: Estimate, scale: float = 1) -> str:
    """To two digits of the interval's width. If nothing was seen, the upper limit."""
    if estimate is None:
        return "-"
    value, low, high = (scale * number for number in estimate)
    decimals = max(1 - math.floor(math.log10(max(high - low, 1e-4))), 0)
    if value == low == 0 < high:
        return f"< {high:.{decimals}f}"
    return "{:.{d}f} ({:.{d}f} to {:.{d}f})".format(value, low, high, d=decimals)


def _table(models: Mapping[str, Metrics], rows: Sequence[Row]) -> Table:
    """Without the rows for which no model has a figure."""

    def find(found: object, keys: Sequence[str]) -> Estimate:
        for key in keys:
            found = found.get(key) if isinstance(found, Mapping) else None
        return found if isinstance(found, Interval) else None

    estimates = {row: [find(metrics, row.keys) for metrics in models.values()] for row in rows}
    return {
        row.label: [written(estimate, row.scale) for estimate in cells]
        for row, cells in estimates.items()
        if any(cells)
    }


def _summary(evaluation: Evaluation) -> Table:
    return _table(evaluation["models"], [*_rates(evaluation["working_point"]), *_PROPERTIES])


def headline(evaluation: Evaluation) -> str:
    files = ", ".join(f"{role} {len(paths)}" for role, paths in evaluation["samples"].items())
    rows = [
        ["", *evaluation["models"]],
        *([k, *cells] for k, cells in _summary(evaluation).items()),
    ]
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join([f"Inputs: {files}. Brackets hold 95% intervals.", *lines])


def html(
    evaluation: Evaluation, label: str, points: Sequence[str], drawings: Sequence[Drawing]
) -> str:
    """`points` are the working points that any of the models has."""
    models = evaluation["models"]
    tables = {
        "Summary": _summary(evaluation),
        "Working points": _table(models, [row for point in points for row in _rates(point)]),
        "Fakes per 1000 jets at fixed efficiencies": _table(models, _FIXED),
    }
    images = [(drawing, base64.b64encode(drawing.png).decode()) for drawing in drawings]
    source = (resources.files("taureco.evaluation") / "report.html").read_text("utf-8")
    template = jinja2.Template(source, autoescape=True)
    return template.render(**evaluation, label=label, tables=tables, images=images)
