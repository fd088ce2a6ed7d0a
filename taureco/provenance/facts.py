"""The text parameters in an output's metadata."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import fsspec

from taureco.edm4hep.flat_facts import flat_facts
from taureco.edm4hep.source.file import EventFile
from taureco.errors import InputError, first_line, require
from taureco.paths.identity import PathLike, is_remote

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

Facts = dict[str, list[str]]

PARQUET_KEY = "taureco"
_VERSION, _ORIGIN = "__taureco_version", "__inputs"


@dataclass(frozen=True)
class Origin:
    """Which events an output holds. With the model and the settings, this decides its content."""

    files: list[str]  # the inputs' fingerprints
    entries: tuple[int, int | None]  # counted across those files
    keep: list[str]
    drop: list[str]
    # In a folder: a hash of the input's path.
    place: str | None = field(default=None, compare=False)
    is_flat: bool | None = None

    def as_facts(self, name: str) -> Facts:
        recorded = {key: value for key, value in asdict(self).items() if value is not None}
        return {name + _ORIGIN: [json.dumps(recorded)]}

    @classmethod
    def parse(cls, text: str) -> "Origin":
        recorded = json.loads(text)
        start, stop = recorded["entries"]
        files, keep, drop = recorded["files"], recorded["keep"], recorded["drop"]
        return cls(files, (start, stop), keep, drop, recorded.get("place"), recorded.get("is_flat"))


def tau_names(facts: Facts) -> list[str]:
    return [key.removesuffix(_VERSION) for key in facts if key.endswith(_VERSION)]


def origins(facts: Facts) -> dict[str, Origin]:
    """By tau collection, oldest first. An output of an output has several, and k4run's has none."""
    try:
        return {
            key.removesuffix(_ORIGIN): Origin.parse(texts[0])
            for key, texts in facts.items()
            if key.endswith(_ORIGIN) and len(texts) == 1
        }
    except (ValueError, KeyError, TypeError):
        return {}  # another program's parameter, or a damaged one


def latest_origin(facts: Facts) -> Origin | None:
    return next(reversed(origins(facts).values()), None)


def is_parquet(path: PathLike) -> bool:
    return Path(path).suffix == ".parquet"


@contextmanager
def open_parquet(path: PathLike) -> Iterator["ParquetFile"]:
    """A failure to read it, there or in the block, becomes an input error."""
    require("parquet", "pyarrow")
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with fsspec.open(path).open() if is_remote(path) else Path(path).open("rb") as stream:
            yield pq.ParquetFile(stream, page_checksum_verification=True)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file; check the path") from None
    except (OSError, pa.ArrowException, UnicodeError, json.JSONDecodeError) as error:
        raise InputError(
            f"{path}: cannot be read ({first_line(error)}); "
            "if it is damaged or incomplete, copy or produce it again"
        ) from error


def parquet_facts(file: "ParquetFile") -> Facts:
    return json.loads((file.metadata.metadata or {}).get(PARQUET_KEY.encode(), "{}"))


def read_facts(path: PathLike) -> Facts:
    if is_parquet(path):
        with open_parquet(path) as parquet:
            return parquet_facts(parquet)
    with EventFile(path) as file:
        return file_facts(file)


def file_facts(file: EventFile) -> Facts:
    with file.reading():
        return file.metadata_parameters()["String"] | flat_facts(file.directory)
