"""Whether the model's probabilities and errors come true, and what it makes of taus in b jets."""

import awkward as ak
import numpy as np
from common import SIGNALS, arguments, files, passes, percent, print_table, with_candidates

import taureco


def claimed_and_observed(true, found):
    is_seen = ak.fill_none(found.score > 0, False)
    true, found = true[is_seen], ak.drop_none(found[is_seen], axis=0)
    modes = np.max([ak.to_numpy(found[f"prob_mode_{m.value}"]) for m in taureco.DecayMode], axis=0)
    pairs = {
        "right mode": (modes, found.decay_mode == true.decay_mode),
        "right charge": (0.5 + abs(found.prob_positive - 0.5), found.charge == true.charge),
        "pT within `pt_error`": ([0.683], abs(found.pt - true.pt) < found.pt_error),
    }
    return {name: " / ".join(map(percent, pair)) for name, pair in pairs.items()}


if __name__ == "__main__":
    options = arguments(__doc__)
    finder = taureco.Reconstructor(options.model, working_point="none", truth=True)

    def taus(*samples):
        return with_candidates(finder.reconstruct_all(files(options, *samples)))

    print_table("Claimed / observed, %", {s: claimed_and_observed(*taus(s)) for s in SIGNALS})
    _, found = taus("CLD quarks, narrow", "CLD quarks, wide", "IDEA quarks")
    print(
        f"Taus inside quark jets that pass `loose`: {passes(found, 'loose').sum()} of {len(found)}"
    )
