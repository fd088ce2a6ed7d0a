"""The prongs, π0s, vertices, impact vectors and leptons, at the default working point."""

import tempfile

import awkward as ak
import numpy as np
from common import SIGNALS, accepted, arguments, files, percent, print_table, with_candidates

import taureco
from taureco import TrueKind
from taureco.evaluation.metrics import resolution
from taureco.simulation.simulate import Sample, simulate


def numbers(array):
    return ak.to_numpy(array).astype(float)


def width(values):
    """Half of the central 68%."""
    return np.diff(np.quantile(numbers(values), (0.1587, 0.8413)))[0] / 2


def momentum(found, true):
    miss = np.median(numbers(found.deltaR(true)))
    return f"{100 * resolution(numbers(found.pt / true.pt)):.2g}%, {1e3 * miss:.2g} mrad"


def of_taus(true, found):
    is_rho, has_neutral = true.decay_mode == 1, np.isin(numbers(true.decay_mode), (1, 2, 11))
    has_pi0 = is_rho & (ak.num(found.pi0s) > 0)
    three = found[(true.decay_mode == 10) | (true.decay_mode == 11)]
    is_whole = (ak.num(three.prongs) == 3) & (ak.sum(three.prongs.charge, axis=1) == three.charge)
    return {
        "`charged`": momentum(found.charged, true.charged),
        "`neutral`": momentum(found.neutral[has_neutral], true.neutral[has_neutral]),
        "hardest π0, mode 1": momentum(found.pi0s[has_pi0][:, 0], true.neutral[has_pi0]),
        "mode 1 has one π0 candidate, %": percent(ak.num(found.pi0s[is_rho]) == 1, 0),
        "three prongs with the tau's charge, %": percent(is_whole),
    }


def of_vertices(true, found):
    flight = true.decay_vertex - true.vertex
    fitted = found.flight_length_error > 0
    unit, miss = found.to_Vector3D().unit(), found.decay_vertex - true.decay_vertex
    pulls = (found.flight_length - flight.dot(unit))[fitted] / found.flight_length_error[fitted]
    along = true.charged.to_Vector3D().unit()
    impact = flight - along * flight.dot(along)
    lone = (true.decay_mode < 10) & (found.impact_error > 0)
    impact, seen = impact[lone], found[lone]
    impact_miss = np.median(numbers((seen.impact - impact).mag))
    z_miss = found.vertex.z - true.vertex.z
    return {
        "decay vertex: median miss, mm": f"{np.median(numbers(miss[fitted].mag)):.2f}",
        "flight length: pull width": f"{width(pulls):.2f}",
        "primary vertex: z resolution, µm": f"{1e3 * width(z_miss):.1f}",
        "its pull width": f"{width(z_miss / found.vertex_error.z):.2f}",
        "one-prong `impact`: median miss, µm": f"{1e3 * impact_miss:.0f}",
        "its mean cosine to the true one": f"{ak.mean(seen.impact.unit().dot(impact.unit())):.3f}",
    }


def of_leptons(events):
    true, leptons = events.true_taus, events.leptons[events.leptons.energy > 5]
    true = ak.flatten(true[accepted(true) & (true.decay_mode < 0) & (true.energy > 5)])
    kind = ak.flatten(leptons.true_kind[accepted(leptons)])
    kind = kind[(kind >= TrueKind.TAU) & (kind <= TrueKind.TAU_MUON)]
    return {
        "leptonic decays above 5 GeV found, %": percent(true.lepton_index >= 0),
        "hadronic ones among the taus' leptons, %": percent(kind <= TrueKind.TAU_FRAGMENT),
    }


def column(events):
    true, found = with_candidates(events)
    is_right = ak.fill_none(found.decay_mode == true.decay_mode, False)
    true, found = true[is_right], ak.drop_none(found[is_right], axis=0)
    return of_taus(true, found) | of_vertices(true, found) | of_leptons(events)


def with_prompt_leptons(events):
    kind = events.leptons.true_kind
    return events[ak.sum((kind == TrueKind.ELECTRON) | (kind == TrueKind.MUON), axis=1) >= 2]


if __name__ == "__main__":
    options = arguments(__doc__)
    finder = taureco.Reconstructor(options.model, truth=True)
    table = {name: column(finder.reconstruct_all(files(options, name))) for name in SIGNALS}
    with tempfile.TemporaryDirectory() as folder:
        simulate(
            Sample(process="zh-tautau", events=8000, detector="idea", seed=1002),
            path := f"{folder}/zh.root",
        )
        table["simulated IDEA ZH, Z to ee or μμ"] = column(
            with_prompt_leptons(finder.reconstruct_all(path))
        )
    print_table("", table)
