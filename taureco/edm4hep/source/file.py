"""An EDM4hep file of any generation, open for reading."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import fsspec
import uproot
from packaging.version import Version

from taureco.core.ragged import Rows
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Catalog, Chunk
from taureco.edm4hep.metadata import (
    FileMetadata,
    Parameters,
    no_parameters,
    read_id_table,
    read_metadata,
    read_parameters,
)
from taureco.edm4hep.source.catalog_from_branches import infer_catalog
from taureco.edm4hep.source.generations import Columns
from taureco.edm4hep.source.stores import TreeStore, open_store
from taureco.errors import InputError, require
from taureco.rootio.damage import UnreadableError, fetching
from taureco.rootio.stored import StoredFile

_RNTUPLE_UPROOT = "5.7.2"
CAN_READ_RNTUPLE = Version(uproot.__version__) >= Version(_RNTUPLE_UPROOT)
_PARTICLES_PER_CHUNK = 40_000
_MOST_EVENTS_PER_CHUNK = 5000
_MAGIC = b"root"


def is_url(path: str) -> bool:
    return "://" in path


class EventFile:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        if self.path.startswith("root://"):
            require("xrootd", "fsspec_xrootd")
        with self.reading():
            self.directory = self._open()
            self.classes = self.directory.classes
            self._check_contents()
            self.store = open_store(self.directory["events"])
            self.columns = Columns(self.store)
            self.size = self.store.size
            self.metadata = FileMetadata()
            if "podio_metadata" in self.classes:
                self.metadata = read_metadata(open_store(self.directory["podio_metadata"]))
            self.is_current = self._has_current_layout()
            self.catalog = self._catalog()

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
            if not (self.is_current and "metadata" in self.classes):
                return no_parameters()
            frames = read_parameters(open_store(self.directory["metadata"]))
        return frames[0] if frames else no_parameters()

    @property
    def fingerprint(self) -> str:
        """ROOT gives every file a unique ID when it is written."""
        return f"{self.directory.uuid}:{self.directory.end}"

    def chunk(self, start: int, stop: int) -> Chunk:
        def read(collection: str, part: str, members: Sequence[str]) -> Rows:
            with self.reading():
                return self.columns.read(collection, part, members, start, stop)

        return Chunk(stop - start, self.catalog, read)

    def ranges(
        self, particles: str, start: int, stop: int, size: int | None = None
    ) -> list[tuple[int, int]]:
        """Entry ranges of `size` events, or of about the same number of particles; never none."""
        if size is None:
            part = schema.SUBSET if self.catalog[particles].is_subset else ""
            sample = self.chunk(start, min(stop, start + 200))
            total = sample.read(particles, part, ()).offsets[-1] if sample.size else 0
            size = _PARTICLES_PER_CHUNK * sample.size // max(int(total), 1)
            size = min(max(size, 1), _MOST_EVENTS_PER_CHUNK)
        return [
            (first, min(first + size, stop)) for first in range(start, max(stop, start + 1), size)
        ]

    def _open(self) -> StoredFile:
        with fetching():
            try:
                with (
                    fsspec.open(self.path)
                    if is_url(self.path)
                    else Path(self.path).open("rb") as stream
                ):
                    magic = stream.read(len(_MAGIC))
                problem = "is not a ROOT file" if magic else "is empty"
                problem = "" if magic == _MAGIC else f"{problem}; give an EDM4hep file"
            except FileNotFoundError:
                problem = "no such file; check the path"
            except IsADirectoryError:
                problem = "is a folder; name the files in it, such as FOLDER/*.root"
        if problem:
            raise InputError(problem)
        stored = StoredFile(self.path, is_url(self.path))
        if (missing := stored.end - stored.size) > 0:
            raise InputError(f"is truncated, {missing} bytes short; copy or produce it again")
        return stored

    def _check_contents(self) -> None:
        kind = self.classes.get("events")
        if "Delphes" in self.classes:
            raise InputError("is native Delphes output, not EDM4hep; produce it with k4SimDelphes")
        if kind == "ROOT::Experimental::RNTuple":
            raise InputError("is in a pre-release RNTuple format; rewrite it as a TTree with podio")
        if kind == "ROOT::RNTuple" and not CAN_READ_RNTUPLE:
            raise InputError(
                f"is an RNTuple, which needs uproot {_RNTUPLE_UPROOT} or later; upgrade uproot"
            )
        if kind not in ("TTree", "ROOT::RNTuple"):
            raise InputError("has no 'events' tree; give an EDM4hep file that was closed properly")

    def _has_current_layout(self) -> bool:
        """Whether it is from podio 1.0 and EDM4hep 0.99 on, so that today's podio reads it."""
        store = self.store
        particles = [b for b, name in store.types.items() if "ReconstructedParticleData" in name]
        return "GPIntKeys" in store.types and all("PDG" in store.members(b) for b in particles)

    def _catalog(self) -> Catalog:
        listed = self.metadata.categories.get("events")
        if listed is not None and self.is_current:
            # Slimming with ROOT drops branches but leaves them in the metadata.
            present = [
                c
                for c in listed.values()
                if self.columns.branch(c.name, schema.SUBSET if c.is_subset else "")
            ]
            return Catalog(present)
        table = None if listed is None else {c.id: c.name for c in listed.values()}
        if table is None and self.classes.get("metadata") == "TTree":
            old = open_store(self.directory["metadata"])
            assert isinstance(old, TreeStore)
            table = read_id_table(old, "CollectionIDs") if "CollectionIDs" in old.types else None
        catalog = infer_catalog(self.columns, table)
        if self.is_current:
            return catalog
        return Catalog(replace(c, schema=c.new(c.name, c.type).schema) for c in catalog.values())
