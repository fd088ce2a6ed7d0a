"""Rewrite the specs of the bundled models that have no network, measuring their working points.

Usage: python models/measure_plain_models.py CLD_TRAINING_FILE...
"""

import sys

from taureco.evaluation.samples import labelled_sample
from taureco.evaluation.working_points import measure_working_points
from taureco.model.bundled import BUNDLED
from taureco.model.definitions import Domain
from taureco.model.model import Model
from taureco.model.spec import Spec
from taureco.reco.jet_definition import JetDefinition

# None was trained, so no energy or displacement is new to them.
ANYTHING = Domain(highest_energy=3000, largest_impact=1e6, largest_impact_error=1e6)
SPECS = [
    Spec(name="baseline", fallback="graded_counting", domain=ANYTHING),
    Spec(name="qkappa", domain=ANYTHING),
    Spec(name="hps", fallback="hps", jets=JetDefinition(halo=0.6), domain=ANYTHING),
]

for spec in SPECS:
    points = measure_working_points(Model(spec), labelled_sample(sys.argv[1:], spec.jets, "train"))
    provenance = {"working_points": "measured on CLD full simulation at the Z pole"}
    measured = spec.model_copy(update={"working_points": points, "provenance": provenance})
    (BUNDLED / f"{spec.name}.json").write_text(measured.model_dump_json(indent=1) + "\n")
    print(spec.name, points)
