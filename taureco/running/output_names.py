"""The name of each input's output in a folder.

It is NAME.taus.root. Inputs that share a NAME get NAME-TAG.taus.root, with a hash of their path.
An input that already has an output in the folder keeps it, whatever else is in the run.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from taureco.paths.identity import location
from taureco.provenance.facts import Origin, latest_origin
from taureco.provenance.glance import glance

_TAG_DIGITS = 8
_TAG = re.compile(rf"-[0-9a-f]{{{_TAG_DIGITS}}}$")


def place_of(path: str) -> str:
    """Stands for an input's path in its output, which should not give the path away."""
    return hashlib.sha256(location(path).encode(errors="replace")).hexdigest()


def _stem(path: str) -> str:
    return Path(path).name.removesuffix(".root").removesuffix(".edm4hep")


def output_names(paths: Sequence[str], folder: Path, file_format: str) -> dict[str, Path]:
    ending = f".taus.{file_format}"
    plain = {path: folder / f"{_stem(path)}{ending}" for path in paths}
    tagged = {p: folder / f"{_stem(p)}-{place_of(p)[:_TAG_DIGITS]}{ending}" for p in paths}
    chosen = {path: output for path, output in tagged.items() if output.exists()}

    stems = {_stem(name) for path in paths if path not in chosen for name in (path, location(path))}
    unclaimed = _origins(folder, ending, stems, set(chosen.values()))
    by_place = {origin.place: output for output, origin in unclaimed.items() if origin}
    for path in paths:
        if path not in chosen and (output := by_place.get(place_of(path))):
            chosen[path] = output
            del unclaimed[output]

    # The input has moved since, or the output is too old to record its place.
    by_content = defaultdict(list)
    for output, origin in unclaimed.items():
        if origin and len(origin.files) == 1:
            by_content[origin.files[0]].append(output)
    for path in paths:
        if by_content and path not in chosen and (found := by_content.get(_fingerprint(path))):
            chosen[path] = found.pop(0)
            del unclaimed[chosen[path]]

    namesakes = Counter(plain.values())
    waiting = Counter(output for path, output in plain.items() if path not in chosen)

    def takes_plain_name(output: Path) -> bool:
        if not output.exists():
            return namesakes[output] == 1
        origin = unclaimed.get(output)
        has_no_owner = output in unclaimed and not (origin and origin.place)
        return has_no_owner and waiting[output] == 1

    return {
        path: chosen.get(path) or (plain[path] if takes_plain_name(plain[path]) else tagged[path])
        for path in paths
    }


def _fingerprint(path: str) -> str:
    return glance(path).fingerprint or ""


def _origins(
    folder: Path, ending: str, stems: set[str], taken: set[Path]
) -> dict[Path, Origin | None]:
    """Of the files in the folder that inputs of these names may have made."""
    found = {}
    for output in sorted(folder.glob(f"*{ending}")):
        stem = output.name.removesuffix(ending)
        if output not in taken and stems.intersection((stem, _TAG.sub("", stem))):
            found[output] = latest_origin(glance(str(output)).facts)
    return found
