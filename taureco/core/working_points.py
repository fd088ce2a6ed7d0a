"""The named cuts on the score. Each model's spec holds its own thresholds for them."""

NOMINAL_EFFICIENCIES = {"very-loose": 0.97, "loose": 0.9, "medium": 0.8, "tight": 0.6}
WORKING_POINTS = tuple(NOMINAL_EFFICIENCIES)
DEFAULT_WORKING_POINT = "loose"
NO_CUT = "none"
WORKING_POINT_CHOICES = (*WORKING_POINTS, NO_CUT)
WORKING_POINT_HELP = (
    "Nominal efficiency: "
    + ", ".join(f"{name} {share:.0%}" for name, share in NOMINAL_EFFICIENCIES.items())
    + f"; {NO_CUT} keeps every jet."
)
