"""A podio file being written."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from taureco.edm4hep.catalog import Catalog, Collection
from taureco.edm4hep.content import Content
from taureco.edm4hep.metadata import (
    PODIO_METADATA,
    FileMetadata,
    no_parameters,
    write_metadata,
    write_parameters,
)
from taureco.edm4hep.schema import PORTABLE_SCHEMA
from taureco.rootio.file import RootFile
from taureco.rootio.filling import Portion
from taureco.rootio.tree import Tree


class FramesPortion:
    """Some frames, encoded for an output of that schema. Any thread or process can make them."""

    def __init__(self, category: str, schema: int) -> None:
        self.tree, self._schema = Portion(category), schema
        self.collections: list[Collection] = []
        self.losses: list[str] = []  # what the input holds that has no place in them

    def add(self, contents: Iterable[Content]) -> None:
        for content in contents:
            self.collections.append(content.collection.in_schema(self._schema))
            for filling in replace(content, collection=self.collections[-1]).branches():
                self.tree.fill(*filling)


class PodioOutput:
    def __init__(self, file: RootFile) -> None:
        self.file = file
        self.metadata = FileMetadata()
        self.schema = PORTABLE_SCHEMA  # of the oldest EDM4hep that is to read the file
        self.frames = [no_parameters()]  # of the metadata tree; podio reads the first
        self._trees: dict[str, Tree] = {}

    def tree(self, category: str) -> Tree:
        if category not in self._trees:
            self._trees[category] = Tree(self.file, category)
        return self._trees[category]

    def register(self, category: str, collections: Iterable[Collection]) -> None:
        known = self.metadata.categories.get(category, Catalog())
        self.metadata.categories[category] = Catalog([*known.values(), *collections])

    def add(self, contents: Iterable[Content], category: str = "events") -> None:
        """Append to collections."""
        portion = FramesPortion(category, self.schema)
        portion.add(contents)
        self.append(portion)

    def append(self, portion: FramesPortion) -> None:
        category = portion.tree.name
        known = self.metadata.categories.get(category, Catalog())
        self.register(category, (c for c in portion.collections if c.name not in known))
        self.tree(category).extend(portion.tree.filled)

    def add_empty_parameters(self, events: int) -> None:
        write_parameters(self.tree("events"), [no_parameters()] * events)

    def close(self) -> None:
        write_parameters(self.tree("metadata"), self.frames)
        self.register("metadata", [])
        write_metadata(self.tree(PODIO_METADATA), self.metadata)
        for tree in self._trees.values():
            tree.close()
        self.file.close()


@contextmanager
def podio_output(path: Path, name: str) -> Iterator[PodioOutput]:
    """`name` is the file's name as recorded inside it."""
    with path.open("wb") as stream:
        output = PodioOutput(RootFile(stream, name))
        yield output
        output.close()
