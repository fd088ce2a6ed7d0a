"""What to simulate. An option that would have no effect is refused."""

import re
from itertools import combinations
from typing import Literal

from pydantic import Field, model_validator

from taureco.core.frozen import Frozen, Positive
from taureco.simulation import processes
from taureco.simulation.processes import PROCESSES, Z_DECAYS

_SETTING = re.compile(r"\s*(\w+(?::\w+)+)\s*=[^\n]*\w[^\n]*")
_SPIN_OPTIONS = ("vary", "polarisation", "cp_angle")
# The Pythia settings that an option decides: always, and only if it is given.
_ALWAYS_DECIDED = {"seed": "random:", "energy": "beams:ecm", "events": "main:numberofevents"}
_FORCED_SPIN = "taudecays:(mode|taupolarization|taumother|externalmode)"
_DECIDED = {
    "vary": _FORCED_SPIN,
    "polarisation": _FORCED_SPIN,
    "cp_angle": f"{_FORCED_SPIN}|higgsh1:(phi|eta)?parity",
    "z_decay": r"23:(\d+:)?(on|off)",
}


def _spelled(option: str) -> str:
    return "--" + option.replace("_", "-")


class Sample(Frozen):
    process: str
    events: int = Field(ge=1)
    energy: tuple[Positive, Positive] | None = None  # each batch draws one from this range
    detector: Literal["cld", "idea"] = "cld"
    vertex: Literal["narrow", "wide", "both"] = "narrow"
    vary: bool = False  # the response, the beam and the tau polarisation, from batch to batch
    reuse: int = Field(1, ge=1)  # responses per generated event
    seed: int = Field(1, ge=0)
    polarisation: float | None = Field(None, ge=-1, le=1)
    z_decay: str | None = None
    cp_angle: float | None = Field(None, ge=-90, le=90)  # in degrees
    pythia: tuple[str, ...] = ()

    def pythia_settings(self, polarisation: float | None) -> tuple[str, ...]:
        """Without a `polarisation`, taus have the physical one, and decay seven times slower."""
        return (
            *PROCESSES[self.process].settings,
            *(() if self.z_decay is None else processes.z_decay(self.z_decay)),
            *(() if self.cp_angle is None else processes.cp_angle(self.cp_angle)),
            *(() if polarisation is None else processes.polarisation(polarisation)),
            *self.pythia,
        )

    def _has(self, option: str) -> bool:
        return self.vary if option == "vary" else getattr(self, option) is not None

    @model_validator(mode="after")
    def _is_possible(self) -> "Sample":
        if self.process not in PROCESSES:
            raise ValueError(f"the process must be one of {', '.join(PROCESSES)}")
        if self.z_decay not in (None, *Z_DECAYS):
            raise ValueError(f"the Z's decay must be one of {', '.join(Z_DECAYS)}")
        lowest = PROCESSES[self.process].lowest_energy
        if self.energy and not lowest <= self.energy[0] <= self.energy[1] <= 3000:
            raise ValueError(
                f"{self.process} needs a rising energy range within {lowest} to 3000 GeV"
            )
        return self

    @model_validator(mode="after")
    def _every_option_counts(self) -> "Sample":
        for option in filter(self._has, ("polarisation", "z_decay", "cp_angle")):
            takers = [name for name, process in PROCESSES.items() if option in process.options]
            if self.process not in takers:
                raise ValueError(f"{_spelled(option)} is only for {', '.join(takers)}; remove it")
        for one, other in combinations(filter(self._has, _SPIN_OPTIONS), 2):
            raise ValueError(
                f"{_spelled(one)} and {_spelled(other)} both set the taus' spins; give only one"
            )
        return self

    @model_validator(mode="after")
    def _pythia_overrides_no_option(self) -> "Sample":
        decided = _ALWAYS_DECIDED | {o: names for o, names in _DECIDED.items() if self._has(o)}
        for line in self.pythia:
            if not (setting := _SETTING.fullmatch(line)):  # Pythia might take it for a comment
                raise ValueError(f"--pythia {line!r}: write one setting, as in '15:tau0 = 0.1'")
            for option, names in decided.items():
                if re.match(names, setting[1].lower()):
                    raise ValueError(
                        f"--pythia {line!r}: {_spelled(option)} decides that; remove the setting"
                    )
        return self
