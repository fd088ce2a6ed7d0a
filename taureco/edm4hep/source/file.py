"""An EDM4hep file of any generation, open for reading."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import uproot
from packaging.version import Version

from taureco.core.ragged import Rows
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Chunk
from taureco.edm4hep.metadata import (
    PODIO_METADATA,
    FileMetadata,
    Parameters,
    no_parameters,
    read_id_table,
    read_metadata,
)
from taureco.edm4hep.source.frames import Frames, holds_frames
from taureco.edm4hep.source.generations import has_old_layout
from taureco.edm4hep.source.old_parameters import LEGACY_BRANCHES, legacy_frames, legacy_trees
from taureco.edm4hep.source.stores import FileStore, open_store
from taureco.errors import InputError, require
from taureco.rootio.damage import UnreadableError
from taureco.rootio.stored import NTUPLE, TREE, StoredFile

_RNTUPLE_UPROOT = "5.7.2"
CAN_READ_RNTUPLE = Version(uproot.__version__) >= Version(_RNTUPLE_UPROOT)
_PARTICLES_PER_CHUNK = 40_000
_MOST_EVENTS_PER_CHUNK = 4000
_EVENTS_SAMPLED = 200
_XROOTD, _HTTP = ("xrootd", "fsspec_xrootd", "XRootD"), ("http", "aiohttp")
_EXTRAS = {"root": _XROOTD, "http": _HTTP, "https": _HTTP}  # by protocol: the extra, its modules


def is_url(path: str) -> bool:
    return "://" in path


class EventFile:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        if is_url(self.path) and (extra := _EXTRAS.get(self.path.partition("://")[0])):
            require(*extra)
        with self.reading(), ExitStack() as on_failure:
            self.directory = StoredFile(self.path, is_url(self.path))
            on_failure.callback(self.directory.close)
            self.classes = self.directory.classes
            self._check_contents()
            self.store = open_store(self.directory["events"])
            self.size, self.is_current = self.store.size, not has_old_layout(self.store)
            self.metadata = FileMetadata()
            if PODIO_METADATA in self.classes:
                self.metadata = read_metadata(open_store(self.directory[PODIO_METADATA]))
            self.legacy_trees = {} if self.is_current else legacy_trees(self.directory, self.size)
            self._legacy_ids = None
            if table := self.legacy_trees.get("metadata"):
                self._legacy_ids = read_id_table(table, LEGACY_BRANCHES["metadata"])
            self.events = self._frames("events", self.store)
            if beside := self.legacy_trees.get("evt_metadata"):
                self.events.old_parameters = beside.branches[LEGACY_BRANCHES["evt_metadata"]]
            self.columns, self.catalog = self.events.columns, self.events.catalog
            on_failure.pop_all()

    def __enter__(self) -> "EventFile":
        return self

    def __exit__(self, *_: object) -> None:
        self.directory.close()

    @contextmanager
    def naming(self) -> Iterator[None]:
        """Name this file in input errors."""
        try:
            yield
        except InputError as error:
            cause = str(error).removeprefix(f"{self.path}: ")
            raise InputError(f"{self.path}: {cause}") from error

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Also report damage and failures to fetch as input errors."""
        with self.naming():
            try:
                yield
            except UnreadableError as error:
                raise InputError(str(error)) from error

    def verify(self) -> None:
        """Read and decompress every basket and object. Raises InputError if one is damaged."""
        with self.reading():
            self.directory.verify()

    def metadata_parameters(self) -> Parameters:
        """The parameters of the `metadata` frame."""
        with self.reading():
            frames = self.frames("metadata")
            return frames.parameters(0, 1)[0] if frames and frames.size else no_parameters()

    def frames(self, name: str) -> Frames | None:
        """The frames of that category, if the file's object of that name holds any."""
        if self.classes.get(name) not in (TREE, NTUPLE):
            return None
        store = open_store(self.directory[name])
        is_frames = name in self.metadata.categories or holds_frames(store)
        return self._frames(name, store) if is_frames else None

    def legacy_frames(self) -> dict[str, list[Parameters]]:
        """By category, what a file from before podio's frames holds besides its events."""
        return legacy_frames(self.legacy_trees, self._legacy_ids or {})

    @property
    def fingerprint(self) -> str:
        """ROOT gives every file a unique ID when it is written."""
        return f"{self.directory.uuid}:{self.directory.end}"

    def chunk(self, start: int, stop: int) -> Chunk:
        events = self.events.chunk(start, stop)

        def read(collection: str, part: str, members: Sequence[str]) -> Rows:
            with self.reading():
                return events.read(collection, part, members)

        return Chunk(events.size, self.catalog, read)

    def ranges(
        self, particles: str, start: int, stop: int, size: int | None = None
    ) -> list[tuple[int, int]]:
        """Entry ranges of `size` events, or of about the same number of particles; never none."""
        if size is None:
            part = schema.SUBSET if self.catalog[particles].is_subset else ""
            sample = self.chunk(start, min(stop, start + _EVENTS_SAMPLED))
            total = sample.read(particles, part, ()).offsets[-1] if sample.size else 0
            size = _PARTICLES_PER_CHUNK * sample.size // max(int(total), 1)
            size = min(max(size, 1), _MOST_EVENTS_PER_CHUNK)
        return [
            (first, min(first + size, stop)) for first in range(start, max(stop, start + 1), size)
        ]

    def _check_contents(self) -> None:
        if (missing := self.directory.end - self.directory.size) > 0:
            raise InputError(f"is truncated, {missing} bytes short; copy or produce it again")
        kind = self.classes.get("events")
        if "Delphes" in self.classes:
            raise InputError("is native Delphes output, not EDM4hep; produce it with k4SimDelphes")
        if kind == "ROOT::Experimental::RNTuple":
            raise InputError("is in a pre-release RNTuple format; rewrite it as a TTree with podio")
        if kind == NTUPLE and not CAN_READ_RNTUPLE:
            raise InputError(
                f"is an RNTuple, which needs uproot {_RNTUPLE_UPROOT} or later; upgrade uproot"
            )
        if kind not in (TREE, NTUPLE):
            raise InputError("has no 'events' tree; give an EDM4hep file that was closed properly")

    def _frames(self, name: str, store: FileStore) -> Frames:
        listed = self.metadata.categories.get(name)
        ids = self._legacy_ids if listed is None else {c.id: c.name for c in listed.values()}
        return Frames(store, self.is_current, listed, ids)
