"""Inputs share an output's branches only if they store the same things in the same way."""

from taureco.core.advice import USE_A_FOLDER
from taureco.errors import InputError

_MOST_NAMED = 3


def refusal(difference: str, *droppable: str) -> InputError:
    """`droppable` are the names that differ."""
    remedies = [f"{USE_A_FOLDER} for one output each"]
    if len(droppable) > _MOST_NAMED:
        remedies.append("--keep only what they share")
    elif droppable:
        remedies.append("leave it out with " + " ".join(f"--drop {name}" for name in droppable))
    return InputError(f"{difference}; {', or '.join(remedies)}")


class Layout:
    """How each collection and branch of a category is stored."""

    def __init__(self) -> None:
        self._stored: dict[str, dict[str, str]] = {"collection": {}, "branch": {}}
        self._owners: dict[str, str] = {}

    def add(self, owner: str, kind: str, stored: dict[str, str]) -> None:
        self._stored[kind] |= stored
        self._owners |= dict.fromkeys(stored, owner)

    def check_joins(self, first: "Layout", category: str) -> None:
        for kind, plural in (("collection", "collections"), ("branch", "branches")):
            ours, theirs = self._stored[kind], first._stored[kind]
            lacking = [name for name in theirs if name not in ours]
            extra = [name for name in ours if name not in theirs]
            unlike = [name for name in ours if theirs.get(name, ours[name]) != ours[name]]
            if lacking or extra:
                found = [
                    f"{verb} {_some(n)}" for verb, n in (("lacks", lacking), ("adds", extra)) if n
                ]
                difference = f"it {' and '.join(found)}"
            elif unlike:
                difference = f"{unlike[0]} is {ours[unlike[0]]}, not {theirs[unlike[0]]}"
            else:
                continue
            owners = first._owners | self._owners
            names = dict.fromkeys(owners[name] for name in (*lacking, *extra, *unlike))
            is_events = category == "events"
            place = "" if is_events else f" in its {category} frames"
            raise refusal(
                f"has other {plural}{place} than the earlier inputs: {difference}",
                *(names if is_events else [category]),
            )


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
