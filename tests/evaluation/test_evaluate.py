import json
import shutil

import numpy as np
import pytest
from helpers import DATA, EXAMPLE, MIXED, ZH, Editable, jets_of, particle, refuse, succeed

pytest.importorskip("mplhep", reason="the plot extra is not installed")

import pyarrow as pa
import pyarrow.parquet as pq

from taureco.core.events import Kind
from taureco.datasets.labelled import LabelledJets
from taureco.errors import SettingsError
from taureco.evaluation import evaluate as evaluating
from taureco.evaluation.figures.canvas import Look, draw_estimates, panels
from taureco.evaluation.intervals import Interval
from taureco.evaluation.outcomes import _shapes, compare
from taureco.evaluation.report import written
from taureco.evaluation.samples import labelled_sample
from taureco.evaluation.selections import selected
from taureco.model.loading import load_model
from taureco.reco import geometry
from taureco.reco.jet_definition import JetDefinition


@pytest.fixture
def measure(tmp_path, monkeypatch):
    """The metrics alone, since drawing takes seconds."""
    monkeypatch.setattr(evaluating, "drawings", lambda *_: [])

    def run(*words):
        succeed("evaluate", *words, "-o", tmp_path / "report", "--force")
        (metrics,) = json.loads((tmp_path / "report/metrics.json").read_text())["models"].values()
        return metrics

    return run


def test_the_report_has_every_figure_and_keeps_names_as_text(dataset, tmp_path):
    model = shutil.copy(DATA / "format1.onnx", tmp_path / "_<b>$\\x$&.onnx")
    samples = ["--training", ZH, "--other-signal", ZH, "--background", MIXED]
    printed = succeed(
        "evaluate", EXAMPLE, "-m", model, *samples, "--label=<i>$\\y$", "-o", tmp_path
    )
    assert "loose: efficiency [%]" in printed
    assert "median ΔR [mrad]" in printed
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "_&lt;b&gt;$\\x$&amp;" in page
    assert "<b>" not in page
    assert "<i>" not in page
    documents = list((tmp_path / "figures").iterdir())
    assert page.count("<img") == len(documents) == 13
    for path in documents:
        assert path.read_bytes().startswith(b"%PDF")
        assert f'href="figures/{path.name}"' in page
    assert "already exists" in refuse("evaluate", dataset, "-o", tmp_path)


def test_a_replaced_report_leaves_none_of_its_figures_behind(tmp_path, measure):
    figures = tmp_path / "report/figures"
    figures.mkdir(parents=True)
    for name in ("four_momentum_2.pdf", "mine.pdf"):
        (figures / name).touch()
    measure(EXAMPLE, "-m", "baseline")
    assert [path.name for path in figures.iterdir()] == ["mine.pdf"]


def test_a_dataset_stands_for_its_test_split(dataset, measure):
    whole, split = (measure(path, "-m", "hps") for path in (dataset, dataset / "test.parquet"))
    assert whole == split
    value, low, high = whole["f1_weighted"]
    assert 0.2 < low < value < high <= 1


def test_event_files_are_read_with_the_options_of_run(tmp_path, measure):
    events = Editable()
    events.add_subset("Photons", "PandoraPFOs", events.column("PandoraPFOs", "PDG") == 22)
    events.add_subset("Charged", "PandoraPFOs", events.column("PandoraPFOs", "charge") != 0)
    path = events.write(tmp_path / "events.root")

    def found_with_pi0(*options):
        return np.array(measure(path, "-m", "baseline", *options)["confusion"])[:, 1].sum()

    assert found_with_pi0() > 10
    assert found_with_pi0("--particles=Charged") == found_with_pi0("--exclude=Photons") == 0
    line = refuse("evaluate", path, "-o", tmp_path / "other", "--particles=Typo")
    assert "give --particles one of" in line
    far = measure(path, "--beam-spot=0.001,0.001,0.001,0,0,200")["median_delta_r"][0]
    assert far > 5 * measure(path)["median_delta_r"][0]


def test_ignore_lifetime_measures_the_selection_that_run_makes(tmp_path, measure):
    usual, blind = measure(ZH), measure(ZH, "--ignore-lifetime")
    cut = blind["working_points"]["tight"]["threshold"]
    assert cut == load_model("default").spec.lifetime_blind_points["tight"].threshold
    assert cut != usual["working_points"]["tight"]["threshold"]
    assert "with the lifetime ignored" in (tmp_path / "report/report.html").read_text("utf-8")
    assert blind["median_delta_r"][0] != usual["median_delta_r"][0]
    command = "evaluate", ZH, "-m", DATA / "format1.onnx", "-o", tmp_path / "other"
    assert "not trained for --ignore-lifetime" in refuse(*command, "--ignore-lifetime")


def test_what_cannot_be_evaluated_is_refused(dataset, tmp_path):
    def refused(*words):
        return refuse("evaluate", *words, "-o", tmp_path / "report")

    pq.write_table(pa.table({"x": [1]}), tmp_path / "other.parquet")
    assert "neither from taureco prepare" in refused(tmp_path / "other.parquet")
    assert "--halo 0.6" in refused(DATA / "format1.parquet", "-m", "hps")
    assert "--jets has no effect" in refused(dataset, "--jets=Jets")
    with pytest.raises(SettingsError, match="name: is no option"):
        evaluating.evaluate(["default"], {"signal": [EXAMPLE]}, tmp_path / "report", name="Mine")
    assert not (tmp_path / "report").exists()
    assert "not a folder" in refuse("evaluate", dataset, "-o", tmp_path / "other.parquet")


def test_a_model_may_lack_working_points(tmp_path, measure, monkeypatch):
    model = load_model("baseline")
    points = {"tight": model.spec.working_points["tight"]}
    model.spec = model.spec.model_copy(update={"working_points": points})
    monkeypatch.setattr(evaluating, "load_model", lambda *_: model)
    assert "--working-point one of: tight" in refuse("evaluate", EXAMPLE, "-o", tmp_path)
    assert list(measure(EXAMPLE, "--working-point=tight")["working_points"]) == ["tight"]


@pytest.fixture(scope="module")
def mixed():
    return LabelledJets.concatenate(list(labelled_sample([MIXED], JetDefinition(), "test")))


def test_only_the_2026_selection_vetoes_reconstructed_leptons(mixed):
    plain = selected(mixed, "authors")
    assert 10 < plain.is_tau.sum() < len(plain) - 10
    with_lepton = [np.flatnonzero(plain.is_tau)[0], np.flatnonzero(~plain.is_tau)[0]]
    rows = np.flatnonzero(np.isin(mixed.jets.p4[:, 0], plain.jets.p4[with_lepton, 0]))
    changed = mixed.take(np.arange(len(mixed)))
    changed.jets.tokens.kind[np.isin(changed.jets.owner, rows)] = Kind.ELECTRON
    changed.labels.paper_class[rows] = -1
    assert len(selected(changed, "authors")) == len(plain) - 2
    before, after = (selected(jets, "authors-2023") for jets in (mixed, changed))
    assert after.is_tau.tolist() == before.is_tau.tolist()
    assert after.jets.p4.tolist() == before.jets.p4.tolist()


def test_the_2023_selection_asks_for_20_gev_of_truth_jet_and_result(mixed):
    model = load_model("baseline")
    outcomes = compare(model, [mixed], "authors-2023")
    taus = outcomes.taus
    for p4 in (taus.true_p4, taus.jet_p4, outcomes.fakes.gen_jet_p4):
        assert 20 < geometry.pt(p4).min() < 30
    predict = model.predict

    def shrunk(jets):
        found = predict(jets)
        found.p4 = 0.8 * found.p4
        return found

    model.predict = shrunk
    fails = compare(model, [mixed], "authors-2023").taus.score < 0
    assert fails.any()
    assert fails.tolist() == (geometry.pt(taus.p4) <= 25).tolist()


def test_tau_pairs_hold_no_background_of_the_authors(measure):
    assert measure(EXAMPLE, "--selection=authors")["jet_fakes"]["per_candidate"] is None
    assert measure(EXAMPLE)["jet_fakes"]["per_candidate"] is not None


def test_a_jets_radius_is_weighted_by_pt():
    shapes = _shapes(jets_of([particle(9, phi=0.01), particle(1, phi=-0.09)]))
    assert shapes["radius"] == pytest.approx([(9 * 0.01 + 1 * 0.09) / 10], rel=1e-2)
    assert shapes["particles"].tolist() == [2]


@pytest.mark.parametrize(
    ("estimate", "scale", "text"),
    [
        (Interval(1.001, 1.0004, 1.0017), 1, "1.0010 (1.0004 to 1.0017)"),
        (Interval(0.00143, 0.0013, 0.0016), 1000, "1.43 (1.30 to 1.60)"),
        (Interval(0, 0, 0.00142), 1000, "< 1.4"),
        (Interval(4.996, 4.858, 5.137), 1000, "4996 (4858 to 5137)"),
        (None, 1, "-"),
    ],
)
def test_figures_are_written_to_the_digits_that_their_intervals_allow(estimate, scale, text):
    assert written(estimate, scale) == text


def test_a_bin_without_fakes_is_an_arrow_from_its_upper_limit():
    _, (axes,) = panels(1)
    axes.set_yscale("log")
    estimates = [Interval(0.1, 0.05, 0.2), Interval(0, 0, 0.03)]
    draw_estimates(axes, np.array([1.0, 2.0]), estimates, Look("black"))
    points, limits = (container.lines[0].get_xydata() for container in axes.containers)
    np.testing.assert_array_equal(points, [[1, 0.1], [2, np.nan]])
    assert limits.tolist() == [[2, 0.03]]
