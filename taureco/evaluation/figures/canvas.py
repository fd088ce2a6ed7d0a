"""What all figures share: their style, their panels, and binned measurements with error bars."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import hist
import mplhep
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from taureco.core.decay_modes import DecayMode
from taureco.core.ragged import Array
from taureco.evaluation.intervals import Estimate, rate
from taureco.evaluation.outcomes import Samples, TauOutcomes
from taureco.reco import geometry

STYLE = [
    mplhep.style.ROOT,
    {
        "font.size": 16,
        "font.family": ["TeX Gyre Heros", "DejaVu Sans"],  # the second has more letters
        "axes.titlesize": "medium",
        "legend.fontsize": "small",
        "xtick.major.size": 9,
        "ytick.major.size": 9,
        "ytick.minor.size": 4,
        "axes.linewidth": 1.2,
        "xtick.minor.visible": False,  # they would double the time to draw
        "ytick.minor.visible": False,
    },
]
MODE_LABELS = [mode.label.replace("pi0", r"$\pi^0$") for mode in DecayMode]
LINE_INCHES = 0.35  # of text above or below the panels
_PANEL_INCHES, _LEGEND_COLUMN_INCHES = (7, 5.4), 3
# Petroff's ten colours (arXiv:2107.02270), which the colour-blind can tell apart.
_COLOURS = "3f90da bd1f01 ffa90e 832db6 94a4a2 a96b59 e76300 b9ac70 717581 92dadd"
_MARKERS = "os^Dv<>PX*"
_FEWEST = 10  # entries in a bin that is drawn
_SIDE_BY_SIDE = 0.4  # of a bin's width, over which the models' points are spread


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str = "o"
    line: Literal["-", "--", ":", "none"] = "-"
    shift: float = 0  # within a bin, as a share of its width

    @classmethod
    def numbered(cls, number: int, count: int) -> "Look":
        colours = _COLOURS.split()
        shift = _SIDE_BY_SIDE * ((number + 0.5) / count - 0.5)
        return cls(
            f"#{colours[number % len(colours)]}", _MARKERS[number % len(_MARKERS)], "-", shift
        )

    def handle(self) -> Line2D:
        return Line2D([], [], color=self.colour, marker=self.marker, linestyle=self.line)


@dataclass
class Series:
    """One model, as the figures show it."""

    name: str
    samples: Samples
    thresholds: dict[str, float]  # of its working points
    cut: float  # that of the working point at which efficiencies are drawn
    look: Look

    @property
    def found(self) -> TauOutcomes:
        taus = self.samples.signal.taus
        return taus.take(taus.is_found)


def as_text(name: str) -> str:
    """Between dollar signs, matplotlib would read a user's words as a formula."""
    return name.replace("$", r"\$").encode("utf-8", "backslashreplace").decode()


def panels(count: int, columns: int = 2) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows, (width, height) = -(-count // columns), _PANEL_INCHES
    figure = Figure((width * columns, height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def legend(figure: Figure, entries: Sequence[tuple[Artist, str]]) -> None:
    """Below the panels. Without the space, a label that starts with an underscore could hide."""
    handles, labels = [handle for handle, _ in entries], [f" {label}" for _, label in entries]
    columns = round(figure.get_figwidth() / _LEGEND_COLUMN_INCHES)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)
    figure.set_figheight(figure.get_figheight() + LINE_INCHES * -(-len(entries) // columns))


def name_ticks(axes: Axes, labels: list[str]) -> None:
    axes.set_xticks(range(len(labels)), labels, fontsize="small")


def named(models: Sequence[Series]) -> list[tuple[Artist, str]]:
    return [(model.look.handle(), model.name) for model in models]


def draw_estimates(axes: Axes, x: Array, estimates: Sequence[Estimate], look: Look) -> None:
    """On a logarithmic axis, a zero becomes an arrow down from its upper limit."""
    missing = (np.nan,) * 3
    value, low, high = np.reshape([estimate or missing for estimate in estimates], (-1, 3)).T
    is_limit = (value == 0) & (axes.get_yscale() == "log")
    axes.errorbar(
        x,
        np.where(is_limit, np.nan, value),
        np.abs([value - low, high - value]),
        color=look.colour,
        marker=look.marker,
        linestyle=look.line,
        linewidth=1.2,
    )
    if is_limit.any():
        limits = high[is_limit]
        axes.errorbar(
            x[is_limit], limits, 0.35 * limits, uplims=True, fmt="_", ms=9, color=look.colour
        )


def draw_binned(
    axes: Axes,
    axis: hist.axis.Variable,
    x: Array,
    values: Array,
    look: Look,
    measure: Callable[[Array], Estimate] = rate,
    at_mean: bool = False,
) -> None:
    """Measure `values` in each bin of `x`, and draw that at the bin's centre or its mean `x`."""
    place = np.digitize(x, axis.edges) - 1
    drawn = [number for number in range(axis.size) if np.sum(place == number) >= _FEWEST]
    centres = (axis.centers + look.shift * axis.widths)[drawn]
    if at_mean:
        centres = np.array([x[place == number].mean() for number in drawn])
    draw_estimates(axes, centres, [measure(values[place == number]) for number in drawn], look)
    axes.set_xlabel(axis.label)


def draw_shape(axes: Axes, axis: hist.axis.Regular, values: Array, look: Look) -> None:
    """The share of the entries in each bin. The first and the last take what is beyond."""
    inside = np.clip(values, axis.centers[0], axis.centers[-1])
    shares = hist.Hist(axis, storage=hist.storage.Double()).fill(inside) / max(len(values), 1)
    mplhep.histplot(
        shares, ax=axes, yerr=False, flow="none", color=look.colour, linestyle=look.line
    )
    axes.set(xlabel=axis.label, ylabel="Share of jets", xlim=axis.edges[[0, -1]])


def momentum_axis(label: str) -> hist.axis.Variable:
    edges = [0, 5, 10, 15, 20, 25, 30, 40, 50, 70, 100, 140, 200]
    return hist.axis.Variable(edges, label=f"{label} [GeV]")


def polar_axis(label: str) -> hist.axis.Variable:
    return hist.axis.Variable(np.linspace(10, 170, 9), label=f"{label} [degrees]")


def polar_degrees(p4: Array) -> Array:
    return np.degrees(geometry.theta(p4))


TRUE_PT = momentum_axis(r"True visible $p_\mathrm{T}$")
