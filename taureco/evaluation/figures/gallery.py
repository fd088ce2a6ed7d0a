"""Every figure of a report, labelled and rendered."""

import io
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import matplotlib.style
from matplotlib.figure import Figure

from taureco.evaluation.figures import identification, properties
from taureco.evaluation.figures.canvas import LINE_INCHES, STYLE, Series, as_text

OCCASIONAL = "signal_against_signal", "four_momentum_[0-9]*"  # names that not every report has
_DOTS_PER_INCH = 120


class Drawing(NamedTuple):
    name: str  # of its file
    caption: str
    png: bytes
    pdf: bytes


_WITHOUT_CUT = {
    identification.roc: "Fake rate against efficiency; the markers are the working points",
    identification.scores: "Scores, and the working points' thresholds",
    identification.jet_shapes: "What the jets look like",
    properties.f1: "Decay mode: F1. The modes with the most π⁰ include those with more",
    properties.confusion_matrices: "Decay mode: confusion",
    properties.charge: "Charge",
    properties.momentum: "Response, resolution, direction and mass",
    properties.calibration: "Calibration: a model that knows its errors lies on the line",
}
_AT_THE_CUT = {
    identification.efficiency: "Efficiency",
    identification.fake_rate: "Fake rate of the jets that match a generator jet",
    identification.nearby_activity: "Efficiency and fake rate beside other jets",
    identification.signal_against_signal: "Efficiency on the two signals",
}


def _figures(models: Sequence[Series], point: str) -> Iterator[tuple[str, str, str, Figure]]:
    """Each with its name, its caption, and what its label must add."""
    for draw, caption in _AT_THE_CUT.items():
        if draw is not identification.signal_against_signal or models[0].samples.other_signal:
            yield draw.__name__, caption, f"; working point {point}", draw(models)
    for draw, caption in _WITHOUT_CUT.items():
        yield draw.__name__, caption, "", draw(models)
    for number, model in enumerate(models, 1):
        caption = f"Predicted against true four-momentum, model {number}"
        yield f"four_momentum_{number}", caption, "", properties.predicted_against_true(model)


def drawings(models: Sequence[Series], point: str, label: str) -> list[Drawing]:
    """`label` says which detector and sample they show, and goes above each."""
    rendered = []
    with matplotlib.style.context(STYLE):
        for name, caption, addition, figure in _figures(models, point):
            png, pdf = io.BytesIO(), io.BytesIO()
            figure.set_figheight(figure.get_figheight() + LINE_INCHES)
            figure.suptitle(
                as_text(label + addition),
                x=0.01,
                ha="left",
                size="small",
                style="italic",
                wrap=True,
            )
            figure.savefig(png, format="png", dpi=_DOTS_PER_INCH)
            figure.set_layout_engine(None)  # laying it out takes as long as drawing it
            figure.savefig(pdf, format="pdf", dpi=_DOTS_PER_INCH, metadata={"CreationDate": None})
            rendered.append(Drawing(name, caption, png.getvalue(), pdf.getvalue()))
    return rendered
