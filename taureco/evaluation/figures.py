"""The report's figures. Each takes the outcomes by model and by sample."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from taureco.core.decay_modes import DECAY_MODES
from taureco.core.ragged import Array
from taureco.evaluation.intervals import Estimate, rate, resampled
from taureco.evaluation.metrics import (
    REFERENCE_EFFICIENCY,
    confusion,
    f1_scores,
    resolution,
    threshold_for,
)
from taureco.evaluation.outcomes import Outcomes, TauOutcomes
from taureco.reco import geometry

Results = dict[str, dict[str, Outcomes]]
MODE_LABELS = ["h", "hπ⁰", "h≥2π⁰", "3h", "3h≥π⁰", "rare"]
_PT_EDGES = np.array([0, 5, 10, 15, 20, 25, 30, 40, 50, 70, 100, 200])
_THETA_EDGES = np.linspace(10, 170, 9)
_FEWEST = 10  # entries in a bin that is drawn
_PT, _THETA = "true pT [GeV]", "true θ [°]"


def _panels(count: int, rows: int = 1) -> tuple[Figure, list[Any]]:
    figure = Figure((4.4 * count, 3.6 * rows), layout="constrained")
    return figure, list(figure.subplots(rows, count, squeeze=False).ravel())


def _legend(axes: Any, labels: list[str]) -> None:
    """Labels are passed in, since matplotlib hides those that start with an underscore."""
    handles = axes.containers or axes.lines or axes.patches
    axes.legend(handles[: len(labels)], labels, fontsize="small")


def _binned(
    axes: Any,
    x: Array,
    edges: Array,
    values: Array,
    measure: Callable[[Array], Estimate],
    **style: Any,
) -> None:
    points = []
    for low, high in pairwise(edges):
        inside = (low <= x) & (x < high)
        if inside.sum() >= _FEWEST:
            points.append([(low + high) / 2, *(measure(values[inside]) or ())])
    centre, value, low, high = np.reshape(points, (-1, 4)).T
    axes.errorbar(
        centre, value, np.abs([value - low, high - value]), marker="o", ms=3, lw=1, **style
    )


def _against_kinematics(panels: list[Any], p4: Array, passing: Array, **style: Any) -> None:
    columns = (
        (geometry.pt(p4), _PT_EDGES, _PT),
        (np.degrees(geometry.theta(p4)), _THETA_EDGES, _THETA),
    )
    for axes, (x, edges, label) in zip(panels, columns):
        _binned(axes, x, edges, passing, rate, **style)
        axes.set_xlabel(label)


def _background(samples: dict[str, Outcomes]) -> Outcomes:
    return samples.get("background", samples["signal"])


def _reference_cut(samples: dict[str, Outcomes]) -> float:
    return threshold_for(samples["signal"].taus.score, REFERENCE_EFFICIENCY)


def _found(samples: dict[str, Outcomes]) -> TauOutcomes:
    taus = samples["signal"].taus
    return taus.take(taus.is_found)


def roc(results: Results) -> Figure:
    figure, (axes,) = _panels(1)
    for samples in results.values():
        taus, fakes = (
            np.sort(samples["signal"].taus.score),
            np.sort(_background(samples).fakes.score),
        )
        cuts = np.unique(taus[taus > 0][:: max(len(taus) // 500, 1)])
        efficiency, fake_rate = (1 - x.searchsorted(cuts) / max(len(x), 1) for x in (taus, fakes))
        axes.plot(efficiency, np.where((fake_rate > 0) & (len(fakes) > 0), fake_rate, np.nan))
    axes.set(
        xlabel="efficiency", ylabel="fake rate per jet", yscale="log", xlim=(0, 1), ylim=(1e-5, 1)
    )
    _legend(axes, list(results))
    return figure


def efficiency_and_fakes(results: Results) -> Figure:
    figure, panels = _panels(2, rows=2)
    for samples in results.values():
        taus, fakes, cut = (
            samples["signal"].taus,
            _background(samples).fakes,
            _reference_cut(samples),
        )
        _against_kinematics(panels[:2], taus.true_p4, taus.score >= cut)
        matched = fakes.gen_jet_p4[:, 3] > 0
        _against_kinematics(panels[2:], fakes.gen_jet_p4[matched], fakes.score[matched] >= cut)
    for axes in panels[:2]:
        axes.set(ylabel="efficiency", ylim=(0, 1.02))
    for axes in panels[2:]:
        axes.set(ylabel="fake rate per jet", ylim=(1e-5, 1), yscale="log")
    _legend(panels[0], list(results))
    return figure


def f1(results: Results) -> Figure:
    figure, (axes,) = _panels(1)
    places, width = np.arange(len(DECAY_MODES) + 1), 0.8 / len(results)
    for number, samples in enumerate(results.values()):
        taus = samples["signal"].taus
        axes.bar(places - 0.4 + (number + 0.5) * width, f1_scores(taus.true_mode, taus.mode), width)
    axes.set_xticks(places, [*MODE_LABELS, "all"], fontsize="small")
    axes.set(ylabel="F1", ylim=(0, 1 + 0.1 * len(results)), yticks=np.linspace(0, 1, 6))
    _legend(axes, list(results))
    return figure


def confusion_matrices(results: Results) -> Figure:
    columns = min(len(results), 3)
    figure, panels = _panels(columns, -(-len(results) // columns))
    for axes, (name, samples) in zip(panels, results.items()):
        counts = confusion(samples["signal"].taus.true_mode, samples["signal"].taus.mode)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.6 else "black"
            axes.text(
                column, row, f"{share:.2f}", ha="center", va="center", color=colour, size="small"
            )
        axes.set_xticks(range(7), [*MODE_LABELS, "lost"], fontsize="x-small")
        axes.set_yticks(range(6), MODE_LABELS, fontsize="small")
        axes.set(title=name, xlabel="predicted", ylabel="true")
    for axes in panels[len(results) :]:
        axes.remove()
    return figure


def charge(results: Results) -> Figure:
    shares = (0.99, 0.95, 0.7)
    figure, panels = _panels(2, rows=2)
    for samples in results.values():
        taus = _found(samples)
        taus = taus.take(np.argsort(-taus.charge_confidence, kind="stable"))
        wrong, kept = taus.charge != taus.true_charge, np.arange(1, len(taus) + 1)
        panels[0].plot(kept / len(taus), np.where(wrong.cumsum(), wrong.cumsum() / kept, np.nan))
        for axes, share in zip(panels[1:], shares):
            best = slice(round(share * len(taus)))
            _binned(
                axes,
                geometry.pt(taus.true_p4[best]),
                _PT_EDGES,
                wrong[best],
                rate,
            )
            axes.set(xlabel=_PT, title=f"the most confident {share:.0%}")
    for axes in panels:
        axes.set(ylabel="wrong charge", ylim=(1e-4, 1), yscale="log")
    panels[0].set(xlabel="share of taus kept, by confidence", xlim=(0, 1))
    _legend(panels[0], list(results))
    return figure


def momentum(results: Results) -> Figure:
    figure, panels = _panels(3)
    first = _found(next(iter(results.values())))
    pairs = [(taus.true_p4, taus.p4) for taus in map(_found, results.values())]
    for true, found in [*pairs, (first.true_p4, first.jet_p4)]:
        pt = geometry.pt(true)
        ratio, distance = geometry.pt(found) / pt, 1e3 * geometry.delta_r(found, true)
        curves: list[tuple[Any, Array]] = [
            (np.median, ratio),
            (resolution, ratio),
            (np.median, distance),
        ]
        for axes, (statistic, values) in zip(panels, curves):
            _binned(axes, pt, _PT_EDGES, values, partial(resampled, statistic))
    for axes, label in zip(
        panels, ("pT response", "pT resolution (IQR / median)", "median ΔR [mrad]")
    ):
        axes.set(xlabel=_PT, ylabel=label)
    _legend(panels[0], [*results, "plain jet"])
    return figure


def predicted_against_true(results: Results) -> Figure:
    quantities = {
        "pT [GeV]": geometry.pt,
        "η": geometry.eta,
        "φ": geometry.phi,
        "mass [GeV]": geometry.mass,
    }
    figure, panels = _panels(len(quantities), len(results))
    cells = (
        (name, samples, *quantity)
        for name, samples in results.items()
        for quantity in quantities.items()
    )
    for axes, (name, samples, label, compute) in zip(panels, cells):
        taus = _found(samples)
        true, found = compute(taus.true_p4), compute(taus.p4)
        edges = np.linspace(min(true.min(), 0), 1.1 * true.max(), 51)
        counts = np.histogram2d(found, true, [edges, edges])[0]
        axes.pcolormesh(edges, edges, counts, norm=LogNorm(1, max(counts.max(), 2)))
        axes.set(xlabel=f"true {label}", ylabel=f"predicted {label}", title=name)
    return figure


def training_against_test(results: Results) -> Figure:
    figure, panels = _panels(len(results))
    edges = np.linspace(0, 1, 26)
    for axes, (name, samples) in zip(panels, results.items()):
        tested = samples["signal"].taus.score, _background(samples).fakes.score
        trained = samples["training"].taus.score, samples["training"].fakes.score
        for pair, style in ((tested, "-"), (trained, "--")):
            for scores, colour in zip(pair, ("C3", "C0")):
                counts = np.histogram(scores[scores >= 0], edges)[0]
                axes.stairs(counts / max(counts.sum(), 1), edges, color=colour, linestyle=style)
        axes.set(xlabel="score", ylabel="share of jets", yscale="log", title=name)
        _legend(axes, ["taus, test", "others, test", "taus, training", "others, training"])
    return figure


def signal_against_signal(results: Results) -> Figure:
    figure, panels = _panels(2)
    for number, samples in enumerate(results.values()):
        for key, style in (("signal", "-"), ("other_signal", "--")):
            taus = samples[key].taus
            _against_kinematics(
                panels,
                taus.true_p4,
                taus.score >= _reference_cut(samples),
                color=f"C{number}",
                linestyle=style,
            )
    for axes in panels:
        axes.set(ylabel="efficiency", ylim=(0, 1.02))
    _legend(panels[0], [f"{name}, {key}" for name in results for key in ("signal", "other signal")])
    return figure


def figures(results: Results) -> Iterator[tuple[str, Figure]]:
    yield "Fake rate against efficiency", roc(results)
    yield "Efficiency and fake rate at 80% overall efficiency", efficiency_and_fakes(results)
    yield "Decay mode: F1", f1(results)
    yield "Decay mode: confusion, by true mode", confusion_matrices(results)
    yield "Charge", charge(results)
    yield "Response, resolution and direction", momentum(results)
    yield "Predicted against true four-momentum", predicted_against_true(results)
    samples = next(iter(results.values()))
    if "training" in samples:
        yield "Scores on training and on test data", training_against_test(results)
    if "other_signal" in samples:
        yield (
            "One signal against the other, at the first one's 80% cut",
            signal_against_signal(results),
        )
