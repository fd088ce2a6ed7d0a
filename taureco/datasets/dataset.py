"""A dataset file of either layout, read a row group at a time."""

import json
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from taureco.datasets import future, parquet
from taureco.datasets.labelled import LabelledJets
from taureco.errors import InputError, first_line
from taureco.paths.atomic import PathLike
from taureco.reco.jet_definition import JetDefinition

SPLITS = ("train", "validation", "test")


class Dataset:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        try:
            self._file = pq.ParquetFile(self.path)
        except (OSError, pa.ArrowException) as error:
            raise InputError(
                f"{path}: is not a readable Parquet file ({first_line(error)}); "
                "make a dataset with taureco prepare"
            ) from error
        layout = self._file.schema_arrow
        header = json.loads((layout.metadata or {}).get(parquet.METADATA_KEY, "{}"))
        self.is_future = "jets" not in header
        if header.get("format_version", 0) > parquet.FORMAT_VERSION:
            raise InputError(f"{path}: is a newer kind of dataset; upgrade taureco")
        if self.is_future and (missing := set(future.COLUMNS) - set(layout.names)):
            raise InputError(
                f"{path}: is neither from taureco prepare nor a Fuτure file "
                f"(it lacks {min(missing)}); give one of those"
            )
        self.definition = future.definition() if self.is_future else JetDefinition(**header["jets"])
        metadata = self._file.metadata
        self.group_sizes = [metadata.row_group(n).num_rows for n in range(metadata.num_row_groups)]
        self._starts = [0, *accumulate(self.group_sizes)]

    def __len__(self) -> int:
        return self._starts[-1]

    def read(self, groups: Sequence[int]) -> LabelledJets:
        try:
            table = self._file.read_row_groups(groups, use_threads=False)
        except (OSError, pa.ArrowException) as error:
            raise InputError(
                f"{self.path}: is damaged ({first_line(error)}); copy it again"
            ) from error
        if self.is_future:
            return future.from_table(table, self._starts[groups[0]])
        return parquet.from_table(table)

    def __iter__(self) -> Iterator[LabelledJets]:
        return (self.read([group]) for group in range(len(self.group_sizes)))


def split_file(folder: PathLike, split: str) -> Path:
    return Path(folder) / f"{split}.parquet"
