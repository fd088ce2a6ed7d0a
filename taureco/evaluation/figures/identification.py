"""Figures on telling taus from other jets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

import hist
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import logit

from taureco.core.decay_modes import DECAY_MODES
from taureco.core.ragged import Array
from taureco.evaluation.figures.canvas import (
    MODE_LABELS,
    TRUE_PT,
    Look,
    Series,
    draw_binned,
    draw_estimates,
    draw_shape,
    legend,
    momentum_axis,
    name_ticks,
    named,
    panels,
    polar_axis,
    polar_degrees,
)
from taureco.evaluation.intervals import rate
from taureco.evaluation.outcomes import JetOutcomes, TauOutcomes
from taureco.reco import geometry

_TAUS, _OTHERS = Look("#bd1f01", ""), Look("#3f90da", "")
_DASHED: Final = "--"
_ROC_POINTS = 500
_NEARBY = hist.axis.Variable(
    [0, 0.5, 2, 5, 10, 20, 50], label="Weighted energy of nearby jets [GeV]"
)
_SCORE = hist.axis.Regular(48, -12, 12, label="ln(score / (1 − score))")


def roc(models: Sequence[Series]) -> Figure:
    figure, (axes,) = panels(1)
    axes.set(xlabel="Efficiency", ylabel="Fake rate per jet", yscale="log", xlim=(0, 1))
    for model in models:
        taus = np.sort(model.samples.signal.taus.score)
        fakes = np.sort(model.samples.background.fakes.score)
        cuts = np.unique(taus[taus > 0][:: max(len(taus) // _ROC_POINTS, 1)])
        kept_taus, kept_fakes = (len(x) - x.searchsorted(cuts) for x in (taus, fakes))
        seen = kept_fakes > 0
        axes.plot(kept_taus[seen] / len(taus), kept_fakes[seen] / len(fakes), c=model.look.colour)
        points = np.array(list(model.thresholds.values()))[:, None]
        efficiencies, rates = (taus >= points).mean(axis=1), list(map(rate, fakes >= points))
        draw_estimates(axes, efficiencies, rates, replace(model.look, line="none"))
    legend(figure, named(models))
    return figure


def scores(models: Sequence[Series]) -> Figure:
    figure, grid = panels(len(models))
    for axes, model in zip(grid, models):
        samples = model.samples
        shown = [
            (model.found, _TAUS, "Taus"),
            (samples.background.fakes, _OTHERS, "Other jets"),
        ]
        if training := samples.training:
            taus = training.taus.take(training.taus.is_found)
            shown += [
                (taus, replace(_TAUS, line=_DASHED), "Taus, training"),
                (training.fakes, replace(_OTHERS, line=_DASHED), "Other jets, training"),
            ]
        for jets, look, _ in shown:
            draw_shape(axes, _SCORE, logit(jets.score.clip(0, 1)), look)
        for number, (name, threshold) in enumerate(model.thresholds.items()):
            place = np.clip(logit(threshold), *_SCORE.centers[[0, -1]])
            axes.axvline(place, color="grey", linestyle=":", linewidth=1)
            along, height = axes.get_xaxis_transform(), 0.96 - 0.05 * number
            axes.text(
                place, height, f"{name} ", transform=along, ha="right", va="top", size="small"
            )
        axes.set(yscale="log", title=model.name)
        axes.set_ylim(top=20)  # room for the names
    legend(figure, [(look.handle(), label) for _, look, label in shown])
    return figure


def _against_kinematics(grid: Sequence[Axes], taus: TauOutcomes, cut: float, look: Look) -> None:
    passing = taus.score >= cut
    draw_binned(grid[0], TRUE_PT, geometry.pt(taus.true_p4), passing, look)
    draw_binned(grid[1], polar_axis(r"True $\theta$"), polar_degrees(taus.true_p4), passing, look)


def efficiency(models: Sequence[Series]) -> Figure:
    figure, grid = panels(4)
    by_energy, by_mode = grid[2:]
    places = np.arange(len(DECAY_MODES))
    for model in models:
        taus, look = model.samples.signal.taus, model.look
        passing = taus.score >= model.cut
        _against_kinematics(grid, taus, model.cut, look)
        axis = momentum_axis("True visible energy")
        draw_binned(by_energy, axis, taus.true_p4[:, 3], passing, look)
        rates = [rate(passing[taus.true_mode == mode]) for mode in DECAY_MODES]
        draw_estimates(by_mode, places + look.shift, rates, replace(look, line="none"))
    for axes in grid:
        axes.set(ylabel="Efficiency", ylim=(0, 1.05))
    name_ticks(by_mode, MODE_LABELS)
    by_mode.set_xlabel("True decay mode")
    legend(figure, named(models))
    return figure


def fake_rate(models: Sequence[Series]) -> Figure:
    figure, (by_pt, by_angle) = panels(2)
    for axes in (by_pt, by_angle):
        axes.set(ylabel="Fake rate per jet", yscale="log")
    for model in models:
        fakes = model.samples.background.fakes
        fakes = fakes.take(geometry.pt(fakes.gen_jet_p4) > 0)
        p4, passing, look = fakes.gen_jet_p4, fakes.score >= model.cut, model.look
        axis = momentum_axis(r"Generator jet $p_\mathrm{T}$")
        draw_binned(by_pt, axis, geometry.pt(p4), passing, look)
        draw_binned(
            by_angle, polar_axis(r"Generator jet $\theta$"), polar_degrees(p4), passing, look
        )
    legend(figure, named(models))
    return figure


def nearby_activity(models: Sequence[Series]) -> Figure:
    figure, (of_taus, of_others) = panels(2)
    of_taus.set(ylabel="Efficiency of taus that have a jet", ylim=(0, 1.05))
    of_others.set(ylabel="Fake rate per jet", yscale="log")
    for model in models:
        for axes, jets in ((of_taus, model.found), (of_others, model.samples.background.fakes)):
            draw_binned(axes, _NEARBY, jets.nearby_energy, jets.score >= model.cut, model.look)
    legend(figure, named(models))
    return figure


def signal_against_signal(models: Sequence[Series]) -> Figure:
    figure, grid = panels(2)
    for model in models:
        assert model.samples.other_signal
        _against_kinematics(grid, model.samples.signal.taus, model.cut, model.look)
        dashed = replace(model.look, line=_DASHED, shift=model.look.shift + 0.1)
        _against_kinematics(grid, model.samples.other_signal.taus, model.cut, dashed)
    for axes in grid:
        axes.set(ylabel="Efficiency", ylim=(0, 1.05))
    looks = {"Signal": Look("black", ""), "Other signal": Look("black", "", _DASHED)}
    samples = [(look.handle(), label) for label, look in looks.items()]
    legend(figure, [*named(models), *samples])
    return figure


def jet_shapes(models: Sequence[Series]) -> Figure:
    """Of the first model's jets."""

    def columns(jets: JetOutcomes) -> list[Array]:
        return [jets.radius, jets.particles, geometry.mass(jets.jet_p4), jets.nearby_energy]

    bins = [
        hist.axis.Regular(30, 0, 0.3, label="Jet radius [rad]"),
        hist.axis.Regular(30, 0.5, 30.5, label="Particles in the jet"),
        hist.axis.Regular(40, 0, 10, label="Jet mass [GeV]"),
        hist.axis.Regular(30, 0, 30, label=_NEARBY.label),
    ]
    figure, grid = panels(len(bins))
    for jets, look in ((models[0].found, _TAUS), (models[0].samples.background.fakes, _OTHERS)):
        for axes, axis, values in zip(grid, bins, columns(jets)):
            draw_shape(axes, axis, values, look)
            axes.set(yscale="log")
    legend(figure, [(_TAUS.handle(), "Taus"), (_OTHERS.handle(), "Other jets")])
    return figure
