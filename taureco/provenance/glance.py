"""A quick look at a file, to learn which one it is and what it was made from."""

from contextlib import closing
from dataclasses import dataclass, field

from taureco.edm4hep.flat_facts import FACTS_OBJECT, flat_facts
from taureco.edm4hep.metadata import read_parameters
from taureco.edm4hep.source.stores import TreeStore, open_store
from taureco.errors import TaurecoError
from taureco.paths.identity import is_remote
from taureco.provenance.facts import Facts, is_parquet, read_facts
from taureco.rootio.damage import UnreadableError
from taureco.rootio.stored import StoredFile


@dataclass
class Glance:
    fingerprint: str | None = None  # as `EventFile` gives it
    frames: list[Facts] = field(default_factory=list)  # hadd leaves one for each of its inputs

    @property
    def facts(self) -> Facts:
        return self.frames[0] if self.frames else {}


def glance(path: str) -> Glance:
    """The events tree stays closed, since it can take a second to parse.

    A file that cannot be read gives nothing here. Whoever opens it in full reports why.
    """
    try:
        if is_parquet(path):
            return Glance(frames=[read_facts(path)])
        with closing(StoredFile(path, is_remote(path))) as stored:
            found = Glance(f"{stored.uuid}:{stored.end}")
            if "metadata" in stored.classes:
                store = open_store(stored["metadata"])
                if isinstance(store, TreeStore) and "GPStringKeys" in store.types:
                    found.frames = [frame["String"] for frame in read_parameters(store)]
            if FACTS_OBJECT in stored.classes:
                found.frames[:1] = [found.facts | flat_facts(stored)]
            return found
    except (TaurecoError, UnreadableError, OSError):
        return Glance()
