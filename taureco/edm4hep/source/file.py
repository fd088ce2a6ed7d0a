"""An EDM4hep file of any generation, open for reading."""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import fsspec
import uproot
from packaging.version import Version

from taureco.core.ragged import Rows
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Catalog, Chunk
from taureco.edm4hep.metadata import FileMetadata, read_id_table, read_metadata
from taureco.edm4hep.source.catalog_from_branches import infer_catalog
from taureco.edm4hep.source.generations import Columns
from taureco.edm4hep.source.stores import TreeStore, open_store
from taureco.errors import InputError, TaurecoError, first_line, require
from taureco.rootio.local_source import LocalSource

_RNTUPLE_UPROOT = "5.7.2"
CAN_READ_RNTUPLE = Version(uproot.__version__) >= Version(_RNTUPLE_UPROOT)
_PARTICLES_PER_CHUNK = 40_000
_MOST_EVENTS_PER_CHUNK = 5000
_OUTPUT_FAILURES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def is_url(path: str) -> bool:
    return "://" in path


class EventFile:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        if self.path.startswith("root://"):
            require("xrootd", "fsspec_xrootd")
        with self.reading():
            self.directory = self._open()
            self.classes: dict[str, str] = self.directory.classnames(cycle=False, recursive=False)
            self._check_contents()
            self.columns = Columns(open_store(self.directory["events"]))
            self.size = self.columns.store.size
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
        """Blame this file for any failure: damaged bytes can make a parser raise anything."""
        try:
            with self.naming():
                yield
        except TaurecoError:
            raise
        except Exception as error:
            if isinstance(error, OSError) and error.errno in _OUTPUT_FAILURES:
                raise
            raise InputError(
                f"{self.path}: cannot be read ({first_line(error)}); "
                "if it is damaged or incomplete, copy or produce it again"
            ) from error

    @property
    def fingerprint(self) -> str:
        """ROOT gives every file a unique ID when it is written."""
        return f"{self.directory.file.hex_uuid}:{self.directory.file.fEND}"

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

    def _open(self) -> Any:
        try:
            with (
                fsspec.open(self.path)
                if is_url(self.path)
                else Path(self.path).open("rb") as stream
            ):
                magic = stream.read(4)
        except FileNotFoundError:
            raise InputError("no such file; check the path") from None
        except IsADirectoryError:
            raise InputError("is a folder; name the files in it, such as FOLDER/*.root") from None
        if magic != b"root":
            cause = "is not a ROOT file" if magic else "is empty"
            raise InputError(f"{cause}; give an EDM4hep file")
        options: dict[str, Any] = {"array_cache": None, "use_threads": False}
        if is_url(self.path):
            directory = uproot.open({self.path: None}, **options)
        else:
            # Given a name, uproot would split it at a colon.
            directory = uproot.ReadOnlyFile(
                self.path, handler=LocalSource, **options
            ).root_directory
        missing = directory.file.fEND - directory.file.source.num_bytes
        if missing > 0:
            raise InputError(f"is truncated, {missing} bytes short; copy or produce it again")
        return directory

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
        store = self.columns.store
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
            old = TreeStore(self.directory["metadata"])
            table = read_id_table(old, "CollectionIDs") if "CollectionIDs" in old.types else None
        catalog = infer_catalog(self.columns, table)
        if self.is_current:
            return catalog
        return Catalog(replace(c, schema=c.new(c.name, c.type).schema) for c in catalog.values())
