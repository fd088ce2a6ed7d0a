"""What the authors' checkpoints do not say about their own inputs, and where to find it out."""

import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from taureco.core.advice import flag_of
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


def _columns(*names: str) -> list[int]:
    return [list(PAPER_FEATURES).index(f"{name}@1") for name in names]


_ANGLES = _columns("delta_eta", "delta_phi")
_KINDS = _columns("is_electron", "is_muon", "is_photon", "is_charged_hadron", "is_neutral_hadron")
_IMPACT = _columns("dz", "dxy")
_AFTER_IMPACT = _columns("dz_significance", "dxy_significance")  # errors, in some checkpoints
_LOG_SHARE, _DISTANCE = _columns("log_relative_energy", "delta_r")
# An angle's mean over its spread: above the first it is absolute, below the second signed.
_LOPSIDED, _CENTRED = 0.25, 0.08
_SENTINEL_MEAN = -100  # mm; only trackless particles at -1000 can pull a mean down so far


@dataclass(frozen=True)
class Conventions:
    """None means not given."""

    authors_config: str | None = None
    pair_metric: str | None = None
    angles: str | None = None
    impact: str | None = None
    trackless: str | None = None
    scaler: str | None = None

    def given(self) -> list[str]:
        """The options that were given, as flags."""
        return [flag_of(name) for name, value in asdict(self).items() if value is not None]

    def files(self) -> list[str]:
        return [path for path in (self.authors_config, self.scaler) if path]

    def features(self) -> tuple[str, ...]:
        """The paper's 17, as these conventions define them."""
        names = list(PAPER_FEATURES)
        if self.angles == "absolute":
            for column in _ANGLES:
                names[column] = f"absolute_{names[column]}"
        version = 1 if self.trackless == "sentinel" else 2
        for axis, first, second in zip(("dz", "dxy"), _IMPACT, _AFTER_IMPACT):
            names[first] = f"authors_{axis}@{version}"
            names[second] = f"authors_{axis}_{self.impact}@{version}"
        return tuple(names)

    def scaling(self) -> tuple[Array, Array]:
        """The shift and the scale that were applied to each feature before the network."""
        shift, scale = np.zeros(len(PAPER_FEATURES)), np.ones(len(PAPER_FEATURES))
        if self.scaler not in (None, "none"):
            try:
                with np.load(str(self.scaler)) as stored:
                    columns = stored["feature_indices"]
                    shift[columns], scale[columns] = stored["mean"], stored["std"]
            except (
                OSError,
                KeyError,
                ValueError,
                IndexError,
                TypeError,
                EOFError,
                BadZipFile,
            ) as error:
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
        "option": asdict(given),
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
    if missing := [f"{flag_of(name)} {CHOICES[name]}" for name in CHOICES if name not in found]:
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
    if path and len(metrics) != 1:
        raise ModelError(f"{path}: does not name one pair metric; give --pair-metric in its place")
    return {"pair_metric": metrics.pop()} if len(metrics) == 1 else {}


def _from_statistics(mean: Array, spread: Array) -> dict[str, str]:
    """Only what the statistics leave in no doubt. They include padding, which is zero."""
    filled = mean[_KINDS].sum()  # the share of tokens that are not padding
    looks_raw = (
        (mean[_KINDS] > -1e-3).all() and 0.02 < filled < 1.01 and 0 < mean[_DISTANCE] < 0.5 * filled
    )
    # Standardised features have a mean near zero, which ln(E / E_jet) never has.
    if not (looks_raw and mean[_LOG_SHARE] < -0.3 * filled):
        return {}
    found = {"scaler": "none"}
    offset = mean[_ANGLES] / spread[_ANGLES] / np.sqrt(filled)
    if (offset > _LOPSIDED).all() or (np.abs(offset) < _CENTRED).all():
        found["angles"] = "absolute" if offset[0] > _LOPSIDED else "signed"
    if (mean[_IMPACT] < _SENTINEL_MEAN * filled).all():
        found["trackless"] = "sentinel"
        found["impact"] = (
            "error" if (mean[_AFTER_IMPACT] < _SENTINEL_MEAN * filled).all() else "significance"
        )
    elif (mean[_IMPACT] >= 0).all():
        found["trackless"] = "zero"
        if (mean[_AFTER_IMPACT] > 3 * mean[_IMPACT]).all():
            found["impact"] = "significance"
    return found
