"""No event twice: an earlier output holds the events of its inputs again."""

import math
import posixpath
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from urllib.parse import urlsplit

from taureco.errors import InputError
from taureco.paths.expansion import READ_ONCE, Paths, expand_inputs, warn_about
from taureco.paths.identity import is_remote, location
from taureco.provenance.facts import Origin, latest_origin, origins
from taureco.provenance.glance import Glance, glance

LEFT_OUT = "left out, as an earlier output of the other inputs"


def distinct_inputs(inputs: Paths) -> list[str]:
    """The files that the arguments name, each once, and without the outputs made from them."""
    return without_repeats(expand_inputs(inputs))


def without_repeats(paths: Sequence[str]) -> list[str]:
    if len(paths) == 1:
        return list(paths)
    seen = _glances(paths)
    fingerprints = {found.fingerprint for found in seen.values()}
    outputs = [path for path in seen if _is_made_from(seen[path], fingerprints)]
    warn_about(outputs, LEFT_OUT)
    for path in outputs:
        del seen[path]

    first_names: dict[str, str] = {}
    aliases: list[str] = []
    copies: list[str] = []
    for path, found in seen.items():
        first = first_names.setdefault(found.fingerprint, path) if found.fingerprint else path
        if first != path:
            (aliases if is_remote(path) or is_remote(first) else copies).append(path)
    warn_about(aliases, READ_ONCE)
    warn_about(copies, "a copy of another input, so its events are read twice")

    _refuse_shared_events({p: found for p, found in seen.items() if p not in aliases}, first_names)
    left_out = {*outputs, *aliases}
    return [path for path in paths if path not in left_out]


def _glances(paths: Sequence[str]) -> dict[str, Glance]:
    """A remote file is slow to open, so only if it may be another input behind another server."""

    def on_its_server(path: str) -> str:
        plain = urlsplit(path).path if is_remote(path) else location(path)
        return posixpath.normpath("/" + plain.lstrip("/"))

    uses = Counter(map(on_its_server, paths))
    return {p: glance(p) for p in paths if not is_remote(p) or uses[on_its_server(p)] > 1}


def _is_made_from(found: Glance, fingerprints: set[str | None]) -> bool:
    latest = [latest_origin(facts) for facts in found.frames]
    return bool(latest) and all(o and fingerprints.issuperset(o.files) for o in latest)


def _refuse_shared_events(seen: Mapping[str, Glance], inputs: Mapping[str, str]) -> None:
    """Neither file can be left out here, since each may also hold events that the other lacks."""

    def refusal(path: str, other: str) -> InputError:
        return InputError(f"{path}: holds events that are also in {other}; give only one of them")

    recorded = {
        path: [origin for facts in found.frames for origin in origins(facts).values()]
        for path, found in seen.items()
    }
    made_from = defaultdict(list)
    for path, its_origins in recorded.items():
        for fingerprint in {file for origin in its_origins for file in origin.files}:
            if fingerprint in inputs:
                raise refusal(path, inputs[fingerprint])
            made_from[fingerprint].append(path)
    for siblings in made_from.values():
        for one, other in combinations(siblings, 2):
            is_copy = seen[one].fingerprint == seen[other].fingerprint
            if not is_copy and _share_events(recorded[one], recorded[other]):
                raise refusal(other, one)


def _share_events(one: Sequence[Origin], other: Sequence[Origin]) -> bool:
    """Jobs that split a file by --entries share none, whatever the file itself was made from."""
    overlaps = [_overlap(a, b) for a in one for b in other]
    return True in overlaps and False not in overlaps


def _overlap(one: Origin, other: Origin) -> bool | None:
    """None if their records do not tell."""
    starts, stops = zip(one.entries, other.entries)
    if one.files == other.files:
        first_stop = min(math.inf if stop is None else stop for stop in stops)
        return max(start or 0 for start in starts) < first_stop
    are_whole = one.entries == other.entries == (0, None)
    return True if are_whole and not set(one.files).isdisjoint(other.files) else None
