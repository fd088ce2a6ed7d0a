"""What a run counted, and how it is told to the user."""

from collections import Counter
from dataclasses import dataclass, field

from taureco.core.decay_modes import DecayMode
from taureco.model.domain_flags import MEANINGS, Flag

_MOST_NAMES = 12
_ORDINARY_SHARE = 0.02  # of the jets; the tails of a sound sample flag far fewer


@dataclass
class Summary:
    """What a run counted.

    Attributes:
        events: The number of events read.
        jets: The number of tau candidates, whether they passed the working point or not.
        taus_by_mode: The number of taus written, by [`DecayMode`][taureco.DecayMode].
        outside_domain: The number of jets unlike the model's training, by [`Flag`][taureco.Flag].
        oddities: How often the input had each defect, by its description.
        not_carried: What the input had and the output lacks, other than by `keep` and `drop`.
        model: The model's name.
        device: Where the model ran.
        seconds: The run's wall time.
    """

    events: int = 0
    jets: int = 0
    taus_by_mode: Counter[int] = field(default_factory=Counter)
    outside_domain: Counter[Flag] = field(default_factory=Counter)
    oddities: Counter[str] = field(default_factory=Counter)
    not_carried: list[str] = field(default_factory=list)
    model: str = ""
    device: str = ""
    seconds: float = 0

    @property
    def taus(self) -> int:
        """The number of taus written."""
        return self.taus_by_mode.total()

    def add(self, other: "Summary") -> None:
        """Add the counts of another one."""
        self.events += other.events
        self.jets += other.jets
        self.taus_by_mode += other.taus_by_mode
        self.outside_domain += other.outside_domain
        self.oddities += other.oddities
        self.not_carried += [name for name in other.not_carried if name not in self.not_carried]
        self.model = other.model or self.model
        devices = {*self.device.split(", "), *other.device.split(", ")} - {""}
        self.device = ", ".join(sorted(devices))

    def report(self) -> list[str]:
        """The lines that `taureco run` prints at its end."""
        modes = ", ".join(f"{mode.label} {self.taus_by_mode[mode]}" for mode in DecayMode)
        seconds = max(self.seconds, 1e-9)
        return [
            f"{self.events} events, {self.jets} jets, {self.taus} taus ({modes})",
            f"model {self.model} on {self.device}: {self.seconds:.2f} s, "
            f"{self.events / seconds:.0f} events/s, {self.jets / seconds:.0f} jets/s",
        ]

    def notes(self) -> list[str]:
        """One line for each thing that deserves a second look."""
        lines = [
            f"{count} of {self.jets} jets are outside the training domain "
            f"(flag {flag.value}): {MEANINGS[flag]}"
            for flag, count in sorted(self.outside_domain.items())
        ]
        lines += [f"{count} {what}" for what, count in sorted(self.oddities.items())]
        if self.not_carried:
            more = len(self.not_carried) - _MOST_NAMES
            ending = f" and {more} more, listed in the output's metadata" if more > 0 else ""
            lines.append(
                f"could not be carried over: {', '.join(self.not_carried[:_MOST_NAMES])}{ending}"
            )
        return lines

    @property
    def is_suspicious(self) -> bool:
        """Whether there is more to note than the tails of an ordinary sample explain."""
        counts = [0, *self.outside_domain.values(), *self.oddities.values()]
        return max(counts) > _ORDINARY_SHARE * self.jets + 1
