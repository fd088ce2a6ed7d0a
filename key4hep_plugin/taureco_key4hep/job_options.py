"""What users write in a Gaudi options file, apart from Gaudi itself."""

import os
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase


def as_property(name: str, value: object) -> object:
    """Gaudi takes only the type of a property's default: a list for Exclude, else mostly text."""
    if name == "Exclude" and isinstance(value, str | tuple):
        return [value] if isinstance(value, str) else list(value)
    if name == "BeamSpot" and isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else "" if value is None else value


def is_written(commands: Iterable[str], name: str, type_name: str) -> bool:
    """By a writer's `outputCommands`, of which the last that matches decides."""
    is_kept = True
    for verb, *words in map(str.split, commands):
        if words == ["type", type_name] or (len(words) == 1 and fnmatchcase(name, words[0])):
            is_kept = verb == "keep"
    return is_kept


def lost_parents(
    writers: Iterable[Sequence[str]], subset: str, parents: Sequence[str], type_name: str
) -> list[str]:
    """The parents that one of the writers would leave out of a file that has the subset."""
    with_subset = [commands for commands in writers if is_written(commands, subset, type_name)]
    return [p for p in parents if not all(is_written(c, p, type_name) for c in with_subset)]
