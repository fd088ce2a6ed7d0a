"""Figures on the decay mode, charge and momentum of true taus, whatever their score."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import hist
import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from taureco.core.ragged import Array
from taureco.evaluation.figures.canvas import (
    MODE_LABELS,
    TRUE_PT,
    Look,
    Series,
    draw_binned,
    draw_estimates,
    legend,
    name_ticks,
    named,
    panels,
)
from taureco.evaluation.intervals import Estimate, mean, median, resampled
from taureco.evaluation.metrics import confusion, f1_estimates, resolution, surest_of_charge
from taureco.reco import geometry

_CONFIDENT_SHARES = 0.99, 0.95, 0.7  # those of the 2026 paper
_ONE_SIGMA = math.erf(0.5**0.5)  # the share of a Gaussian within its width
_PLAIN_JET = Look("black", ".", ":")
_CLAIMS = [0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 1.0001]  # the last bin includes certainty
_CLAIMED_ERRORS = [0, 0.5, 1, 2, 4, 8, 16, 32]  # percent


def f1(models: Sequence[Series]) -> Figure:
    figure, (axes,) = panels(1)
    for model in models:
        scores, look = f1_estimates(model.samples.signal.taus), replace(model.look, line="none")
        draw_estimates(axes, np.arange(len(scores)) + look.shift, scores, look)
    name_ticks(axes, [*MODE_LABELS, "all"])
    axes.set(xlabel="True decay mode", ylabel="F1", ylim=(0, 1.05))
    legend(figure, named(models))
    return figure


def confusion_matrices(models: Sequence[Series]) -> Figure:
    figure, grid = panels(len(models))
    for axes, model in zip(grid, models):
        taus = model.samples.signal.taus
        counts = confusion(taus.true_mode, taus.mode)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (row, column), share in np.ndenumerate(shares):
            ink = "white" if share > 0.6 else "black"
            axes.text(column, row, f"{share:.2f}", ha="center", va="center", c=ink, size="small")
        name_ticks(axes, [*MODE_LABELS, "lost"])
        axes.set_yticks(range(len(MODE_LABELS)), MODE_LABELS, fontsize="small")
        axes.tick_params(which="both", length=0)
        axes.tick_params("x", labelrotation=30)
        axes.set(title=model.name, xlabel="Predicted decay mode", ylabel="True decay mode")
        figure.colorbar(image, label="Share of the true mode")
    return figure


def charge(models: Sequence[Series]) -> Figure:
    figure, (overall, *by_pt) = panels(1 + len(_CONFIDENT_SHARES))
    for axes in (overall, *by_pt):
        axes.set(ylabel="Share with the wrong charge", yscale="log")
    for model in models:
        taus = model.found
        taus = taus.take(np.argsort(-taus.charge_confidence, kind="stable"))
        wrong, kept = taus.has_wrong_charge, np.arange(1, len(taus) + 1)
        seen = wrong.cumsum() > 0
        overall.plot(kept[seen] / len(taus), (wrong.cumsum() / kept)[seen], c=model.look.colour)
        for axes, share in zip(by_pt, _CONFIDENT_SHARES):
            sure = surest_of_charge(taus, share)
            draw_binned(axes, TRUE_PT, geometry.pt(sure.true_p4), sure.has_wrong_charge, model.look)
            axes.set(title=f"The most confident {share:.0%}")
    overall.set(xlabel="Share of taus kept, by confidence", xlim=(0, 1))
    legend(figure, named(models))
    return figure


def momentum(models: Sequence[Series]) -> Figure:
    def percent_resolution(ratio: Array) -> Estimate:
        return resampled(lambda values: 100 * resolution(values), ratio)

    figure, grid = panels(4)
    first = models[0].found
    shown = [(model.found.true_p4, model.found.p4, model.look) for model in models]
    for true, found, look in [*shown, (first.true_p4, first.jet_p4, _PLAIN_JET)]:
        pt = geometry.pt(true)
        ratio, mass_error = geometry.pt(found) / pt, geometry.mass(found) - geometry.mass(true)
        curves: list[tuple[str, Callable[[Array], Estimate], Array]] = [
            (r"Median $p_\mathrm{T}$ / true $p_\mathrm{T}$", median, ratio),
            (r"$p_\mathrm{T}$ resolution, IQR / median [%]", percent_resolution, ratio),
            (r"Median $\Delta R$ [mrad]", median, 1e3 * geometry.delta_r(found, true)),
            ("Mean mass error [GeV]", mean, np.abs(mass_error)),
        ]
        for axes, (label, measure, values) in zip(grid, curves):
            draw_binned(axes, TRUE_PT, pt, values, look, measure)
            axes.set_ylabel(label)
    for axes in grid[1:]:
        axes.set_ylim(bottom=0)
    legend(figure, [*named(models), (_PLAIN_JET.handle(), "Plain jet")])
    return figure


def predicted_against_true(model: Series) -> Figure:
    quantities = {
        r"$p_\mathrm{T}$ [GeV]": geometry.pt,
        r"$\eta$": geometry.eta,
        r"$\phi$ [rad]": geometry.phi,
        "mass [GeV]": geometry.mass,
    }
    figure, grid = panels(len(quantities))
    for axes, (label, compute) in zip(grid, quantities.items()):
        true, found = compute(model.found.true_p4), compute(model.found.p4)
        span = 1.1 * min(true.min(), 0), 1.1 * max(true.max(), 1)
        counts = hist.Hist.new.Reg(50, *span).Reg(50, *span).Double().fill(true, found)
        scale = LogNorm(1, max(counts.values().max(), 10))
        values, *edges = counts.to_numpy()
        mesh = axes.pcolormesh(*edges, values.T, norm=scale, rasterized=True)
        figure.colorbar(mesh, label="Taus")
        axes.set(xlabel=f"True {label}", ylabel=f"Predicted {label}", title=model.name)
    return figure


def calibration(models: Sequence[Series]) -> Figure:
    figure, (by_mode, by_charge, by_error) = panels(3, columns=3)
    for model in models:
        taus, look = model.found, replace(model.look, line="none")
        for axes, name, claimed, is_right in (
            (by_mode, "decay mode", taus.mode_confidence, taus.mode == taus.true_mode),
            (by_charge, "charge", taus.charge_confidence, ~taus.has_wrong_charge),
        ):
            axis = hist.axis.Variable(_CLAIMS, label=f"Claimed probability of the {name}")
            draw_binned(axes, axis, claimed, is_right, look, at_mean=True)
            axes.set(ylabel=f"Share with the right {name}", xlim=(0.3, 1.02), ylim=(0, 1.05))
        taus = taus.take(taus.pt_error > 0)
        pt = geometry.pt(taus.p4)
        is_within = np.abs(pt - geometry.pt(taus.true_p4)) < taus.pt_error
        axis = hist.axis.Variable(_CLAIMED_ERRORS, label=r"Claimed $p_\mathrm{T}$ error [%]")
        draw_binned(by_error, axis, 100 * taus.pt_error / pt, is_within, look, at_mean=True)
    for axes in (by_mode, by_charge):
        axes.axline((0, 0), slope=1, color="grey", linestyle=":")
    by_error.axhline(_ONE_SIGMA, color="grey", linestyle=":")
    by_error.set(ylabel="Share within the claimed error", ylim=(0, 1.05))
    legend(figure, named(models))
    return figure
