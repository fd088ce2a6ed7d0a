"""What inputs say of themselves as a whole: metadata parameters, and objects beside the trees.

An output must say nothing that is untrue of its own events.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import reduce
from typing import Generic, TypeVar

import numpy as np

from taureco.edm4hep.metadata import Parameters, no_parameters
from taureco.edm4hep.write.joining import refusal
from taureco.edm4hep.write.keep_and_drop import KeepAndDrop
from taureco.rootio.classes import NUMBERS
from taureco.rootio.stored import StoredObject
from taureco.rootio.values import Value

Fact = TypeVar("Fact")
Key = tuple[str, str]  # a parameter's kind or an object's class, and the name

# These match a name's words, in lower case and joined by blanks.
_COUNTER = re.compile(
    r"sum (of )?(gen |event )?(w|weights?)( ?2| squared)?|sumw2?|weights? sum"
    r"|(n|num|number of|total) ?events|events (processed|selected)|(processed|selected) events"
    r"|event (count|filter stats)"
)
_MAY_COUNT = re.compile(r"\b(sum\w*|n?events|n?evts|count(s|er)?|total|processed|lumi\w*)\b")
# Lists of where the events came from, which only grow.
_SOURCES = ("provenance", "MergedInputFiles", "taureco_simulate", "inputs", "not_carried")
_TEXT_CLASSES = ("TNamed", "TObjString", "string")
_LARGEST_INT = 2**31 - 1
_MOST_SHOWN = 60


class _ConflictError(Exception):
    """Completes the sentence "its parameter X ..."."""


def _words(name: str) -> str:
    own = name.rpartition("__")[2]
    return " ".join(re.findall(r"[A-Z]?[a-z0-9]+|[A-Z0-9]+(?![a-z])", own)).lower()


def _may_count(name: str) -> bool:
    return bool(_COUNTER.fullmatch(_words(name)) or _MAY_COUNT.search(_words(name)))


def _joined_numbers(name: str, earlier: list[Value], new: list[Value]) -> list[Value]:
    if _COUNTER.fullmatch(_words(name)) and len(earlier) == len(new):
        return [a + b for a, b in zip(earlier, new)]
    if _may_count(name):
        raise _ConflictError("may be a count, which would be wrong for several inputs")
    return _agreed(earlier, new)


def _agreed(earlier: list[Value], new: list[Value]) -> list[Value]:
    if repr(earlier) == repr(new):  # by which NaN equals itself
        return earlier
    ours, theirs = (", ".join(map(repr, values)) for values in (new, earlier))
    same = next((at for at, (a, b) in enumerate(zip(ours, theirs)) if a != b), 0)
    start = max(same - _MOST_SHOWN // 2, 0) if max(len(ours), len(theirs)) > _MOST_SHOWN else 0
    ours, theirs = (
        "..." * (start > 0)
        + text[start : start + _MOST_SHOWN]
        + "..." * (len(text) > start + _MOST_SHOWN)
        for text in (ours, theirs)
    )
    raise _ConflictError(f"is [{ours}], but [{theirs}] in the earlier inputs")


class _Joined(ABC, Generic[Fact]):
    """One input's facts stay as they are. A further input's are joined with them, or refused."""

    what: str

    def __init__(self, keeping: KeepAndDrop) -> None:
        self._keeping = keeping
        self.sets: list[dict[Key, Fact]] = []  # hadd leaves one for each of its inputs
        self.left_out: list[str] = []

    def _add(self, sets: list[dict[Key, Fact]], is_whole: bool) -> None:
        for key in (key for facts in sets for key in facts):
            if key[1] in self._keeping.drop or (not is_whole and self._is_of_whole_file(*key)):
                self._leave_out(key[1])
        self.sets = [reduce(self._join_sets, self.sets + sets)] if self.sets else sets
        self.sets = [{k: v for k, v in s.items() if k[1] not in self.left_out} for s in self.sets]

    def _leave_out(self, name: str) -> None:
        if name not in self.left_out:
            self.left_out.append(name)

    def _join_sets(self, earlier: dict[Key, Fact], new: dict[Key, Fact]) -> dict[Key, Fact]:
        joined = {}
        for key in earlier | new:
            kind, name = key
            try:
                if name not in self.left_out:
                    joined[key] = self._join(kind, name, earlier.get(key), new.get(key))
            except _ConflictError as conflict:
                if self._keeping.wants(name, described_collection(name)):
                    raise refusal(f"its {self.what} {name} {conflict}", name) from None
                self._leave_out(name)
        return joined

    def _join(self, kind: str, name: str, earlier: Fact | None, new: Fact | None) -> Fact:
        if earlier is None:
            raise _ConflictError("is not in the earlier inputs")
        if new is None:
            raise _ConflictError("is missing, though the earlier inputs have it")
        return self._join_both(kind, name, earlier, new)

    @abstractmethod
    def _join_both(self, kind: str, name: str, earlier: Fact, new: Fact) -> Fact: ...

    @abstractmethod
    def _is_of_whole_file(self, kind: str, name: str) -> bool:
        """Whether it could be untrue of a part of the events."""


def described_collection(parameter: str) -> str:
    """podio names a collection's parameters `Collection__Parameter`."""
    return parameter.rpartition("__")[0] or parameter


class JoinedParameters(_Joined[list[Value]]):
    what = "metadata parameter"

    def add(self, frames: Sequence[Parameters], is_whole: bool) -> None:
        sets = [
            {
                (kind, name): values
                for kind, named in frame.items()
                for name, values in named.items()
            }
            for frame in frames
        ]
        self._add(sets or [{}], is_whole)

    def frames(self) -> list[Parameters]:
        frames = [no_parameters() for _ in self.sets or [{}]]
        for frame, facts in zip(frames, self.sets):
            for (kind, name), values in facts.items():
                frame[kind][name] = values
        return frames

    def _is_of_whole_file(self, kind: str, name: str) -> bool:
        return kind != "String" and _may_count(name)

    def _join(
        self, kind: str, name: str, earlier: list[Value] | None, new: list[Value] | None
    ) -> list[Value]:
        if kind == "String" and name.rpartition("__")[2] in _SOURCES:
            earlier, new = earlier or [], new or []
            return earlier if set(new) <= set(earlier) else earlier + new
        return super()._join(kind, name, earlier, new)

    def _join_both(
        self, kind: str, name: str, earlier: list[Value], new: list[Value]
    ) -> list[Value]:
        if kind == "String":
            return _agreed(earlier, new)
        return _fitting(_joined_numbers(name, earlier, new), is_int=kind == "Int")


class JoinedObjects(_Joined[StoredObject]):
    what = "object"

    def add(self, objects: Sequence[StoredObject], is_whole: bool) -> None:
        self._add([{(stored.class_name, stored.name): stored for stored in objects}], is_whole)

    def objects(self) -> list[StoredObject]:
        return [stored for facts in self.sets for stored in facts.values()]

    def _is_of_whole_file(self, kind: str, name: str) -> bool:
        return _may_count(name) if _number_in(kind) else kind not in _TEXT_CLASSES

    def _join_both(
        self, kind: str, name: str, earlier: StoredObject, new: StoredObject
    ) -> StoredObject:
        if number := _number_in(kind):  # its value ends its record
            dtype = NUMBERS[number].dtype
            values = (np.frombuffer(o.payload[-dtype.itemsize :], dtype) for o in (earlier, new))
            total = _joined_numbers(name, *(value.tolist() for value in values))
            value = np.array(_fitting(total, is_int=number == "int"), dtype).tobytes()
            return earlier._replace(payload=earlier.payload[: -dtype.itemsize] + value)
        if kind not in _TEXT_CLASSES:
            raise _ConflictError(f"is a {kind}, which cannot be added to the earlier inputs'")
        if earlier.payload != new.payload:
            raise _ConflictError("is not that of the earlier inputs")
        return earlier


def _number_in(class_name: str) -> str | None:
    """The type of a `TParameter`'s value."""
    item = class_name.removeprefix("TParameter<").removesuffix(">")
    return item if item in NUMBERS and item != class_name else None


def _fitting(values: list[Value], is_int: bool) -> list[Value]:
    if is_int and any(abs(value) > _LARGEST_INT + (value < 0) for value in values):
        raise _ConflictError("adds up to more than its type can hold")
    return values
