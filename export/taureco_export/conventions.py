"""What the authors' checkpoints do not say about their own inputs, and where to find it out."""

import re
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from taureco.core.ragged import Array
from taureco.errors import ModelError
from taureco.model.features.by_name import PAPER_FEATURES

CHOICES = {
    "pair_metric": "eta-phi|theta-phi",
    "angles": "signed|absolute",
    "impact": "significance|error",
    "trackless": "sentinel|zero",
    "scaler": "FILE.npz|none",
}
_ANGLES, _TYPES, _IMPACT, _SECOND = slice(0, 2), slice(8, 13), [13, 15], [14, 16]


@dataclass(frozen=True)
class Conventions:
    """None means not given."""

    authors_config: str | None = None
    pair_metric: str | None = None
    angles: str | None = None
    impact: str | None = None
    trackless: str | None = None
    scaler: str | None = None

    def features(self) -> tuple[str, ...]:
        angles = [
            ("absolute_" if self.angles == "absolute" else "") + n for n in PAPER_FEATURES[_ANGLES]
        ]
        version = 1 if self.trackless == "sentinel" else 2
        impact = [
            f"authors_{axis}{end}@{version}"
            for axis in ("dz", "dxy")
            for end in ("", f"_{self.impact}")
        ]
        return (*angles, *PAPER_FEATURES[2:13], *impact)

    def scaling(self) -> tuple[Array, Array]:
        """The shift and the scale that were applied to each feature before the network."""
        shift, scale = np.zeros(len(PAPER_FEATURES)), np.ones(len(PAPER_FEATURES))
        if self.scaler not in (None, "none"):
            try:
                with np.load(str(self.scaler)) as stored:
                    columns = stored["feature_indices"]
                    shift[columns], scale[columns] = stored["mean"], stored["std"]
            except (OSError, KeyError, ValueError, IndexError) as error:
                raise ModelError(
                    f"{self.scaler}: needs the arrays mean, std and feature_indices; check the file"
                ) from error
        return shift, scale


def resolve(
    given: Conventions, mean: Array, variance: Array, origin: Path
) -> tuple[Conventions, dict[str, str]]:
    """All conventions, and where each came from. The statistics are the input BatchNorm's."""
    shift, scale = given.scaling()
    evidence = {
        "option": {f.name: getattr(given, f.name) for f in fields(given)},
        "config": _from_config(given.authors_config, origin),
        "statistics": _from_statistics(mean * scale + shift, np.sqrt(variance) * scale),
    }
    found, sources = {}, {}
    for name in CHOICES:
        answers = [
            (source, values[name]) for source, values in evidence.items() if values.get(name)
        ]
        if name != "scaler" and len({value for _, value in answers}) > 1:
            said = ", but ".join(f"the {source} says {value}" for source, value in answers)
            raise ModelError(f"{origin}: for {name}, {said}; correct or leave out the option")
        if answers:
            sources[name], found[name] = answers[0]
    if missing := [
        f"--{name.replace('_', '-')} {CHOICES[name]}" for name in CHOICES if name not in found
    ]:
        raise ModelError(
            f"{origin}: does not say how its inputs were made; give {' '.join(missing)}"
        )
    return replace(given, **found), sources


def _from_config(path: str | None, checkpoint: Path) -> dict[str, str]:
    """Their runs keep `config/` beside `models/`."""
    place = Path(path) if path else checkpoint.absolute().parent.parent / "config"
    if not path and (checkpoint.absolute().parent.name != "models" or not place.is_dir()):
        return {}
    files = sorted(place.rglob("*.y*ml")) if place.is_dir() else [place]
    texts = [
        value
        for file in files
        for value in re.findall(rb"(?m)^[^#\n]*\b(eta-phi|theta-phi)\b", file.read_bytes())
    ]
    metrics = {text.decode() for text in texts}
    return {"pair_metric": metrics.pop()} if len(metrics) == 1 else {}


def _from_statistics(mean: Array, spread: Array) -> dict[str, str]:
    """Only what the statistics leave in no doubt. They include padding, which is zero."""
    filled = mean[_TYPES].sum()
    looks_raw = (mean[_TYPES] > -1e-3).all() and 0.02 < filled < 1.01 and 0 < mean[6] < 0.5 * filled
    # Standardised features have a mean near zero, which ln(E / E_jet) never has.
    if not (looks_raw and mean[5] < -0.3 * filled):
        return {}
    found = {"scaler": "none"}
    offset = mean[_ANGLES] / spread[_ANGLES] / np.sqrt(filled)
    if (offset > 0.25).all() or (np.abs(offset) < 0.08).all():
        found["angles"] = "absolute" if offset[0] > 0.25 else "signed"
    if (mean[_IMPACT] < -100 * filled).all():
        found["trackless"] = "sentinel"
        found["impact"] = "error" if (mean[_SECOND] < -100 * filled).all() else "significance"
    elif (mean[_IMPACT] >= 0).all():
        found["trackless"] = "zero"
        if (mean[_SECOND] > 3 * mean[_IMPACT]).all():
            found["impact"] = "significance"
    return found
