"""The samples of the model card, and what its scripts share.

SAMPLES is a folder with cld_fullsim/ and idea_delphes/, each with train/ and test/.
"""

import argparse
import warnings
from pathlib import Path

import awkward as ak
import numpy as np

from taureco.edm4hep.events.collection_names import CollectionNames
from taureco.edm4hep.events.gather import gather
from taureco.edm4hep.source.file import EventFile

PATTERNS = {
    "CLD Z, narrow": "cld_fullsim/{}/ztautau_narrow*",
    "CLD Z, wide": "cld_fullsim/{}/ztautau_wide*",
    "CLD ZH": "cld_fullsim/{}/zh_*",
    "CLD 240 and 365 GeV": "cld_fullsim/{}/tautau_*",
    "CLD quarks, narrow": "cld_fullsim/{}/zqq_narrow*",
    "CLD quarks, wide": "cld_fullsim/{}/zqq_wide*",
    "CLD leptons": "cld_fullsim/{}/zll*",
    "IDEA Z": "idea_delphes/{}/ztautau*",
    "IDEA ZH": "idea_delphes/{}/zh_*",
    "IDEA quarks": "idea_delphes/{}/zqq*",
    "IDEA leptons": "idea_delphes/{}/zll*",
}
SIGNALS = ["CLD Z, narrow", "CLD Z, wide", "CLD ZH", "CLD 240 and 365 GeV", "IDEA Z", "IDEA ZH"]
MAIN_MODES = (0, 1, 2, 10, 11)


def arguments(description):
    warnings.simplefilter("ignore")  # about changed inputs, which are the point here
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--model", default="default")
    return parser.parse_args()


def files(options, *samples):
    patterns = (PATTERNS[sample].format(options.split) for sample in samples)
    return [str(path) for pattern in patterns for path in sorted(options.samples.glob(pattern))]


def load_events(path):
    with EventFile(path) as file:
        names = CollectionNames(generated="auto").resolved(file.catalog)
        return gather(file.chunk(0, file.size), names)


def accepted(objects):
    return abs(objects.costheta) < np.cos(np.radians(10))


def with_candidates(events):
    """The hadronic generator taus within the acceptance, and each one's candidate or None."""
    true = events.true_taus[accepted(events.true_taus) & (events.true_taus.decay_mode >= 0)]
    found = events.taus[ak.mask(true.tau_index, true.tau_index >= 0)]
    return ak.flatten(true), ak.flatten(found)


def passes(found, working_point):
    return ak.to_numpy(ak.fill_none(found[f"passes_{working_point.replace('-', '_')}"], False))


def percent(values, digits=1):
    return f"{100 * ak.mean(values):.{digits}f}" if len(values) else ""


def print_table(corner, columns):
    """In Markdown, from the cells by column and then by row."""
    rows = dict.fromkeys(row for cells in columns.values() for row in cells)
    print("|", " | ".join([corner, *columns]), "|")
    print("|" + "---|" * (len(columns) + 1))
    for row in rows:
        print("|", " | ".join([row, *(cells.get(row, "") for cells in columns.values())]), "|")
    print()
