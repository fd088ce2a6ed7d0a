"""What a run reads and carries over, beyond the reconstruction's own settings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from taureco.core.advice import USE_A_FOLDER
from taureco.edm4hep.write.keep_and_drop import KeepAndDrop
from taureco.errors import OutputError, SettingsError
from taureco.paths.entries import Entries, EntriesLike
from taureco.paths.identity import PathLike
from taureco.provenance.facts import Origin

Patterns = str | Iterable[str]

ENDINGS = {"root": "root", "flat": "root", "parquet": "parquet"}  # of file names, by format


@dataclass(frozen=True)
class FileOptions:
    keeping: KeepAndDrop
    entries: Entries
    chunk_size: int | None
    force: bool
    is_flat: bool = False

    @classmethod
    def of(
        cls,
        keep: Patterns,
        drop: Patterns,
        entries: EntriesLike,
        chunk_size: int | None,
        force: bool,
        file_format: str | None = None,
    ) -> "FileOptions":
        if file_format not in (None, *ENDINGS):
            raise SettingsError("--format must be root, flat or parquet")
        if chunk_size is not None and chunk_size < 1:
            raise SettingsError("--chunk-size must be at least 1")
        keep, drop = ((x,) if isinstance(x, str) else tuple(x) for x in (keep, drop))
        return cls(
            KeepAndDrop(keep, drop),
            Entries.parse(entries),
            chunk_size,
            force,
            file_format == "flat",
        )

    def check_format(self, file_format: str) -> None:
        if file_format == "parquet" and self.keeping.keep:
            raise SettingsError(
                "a Parquet output has no input collections; leave out --keep, or write a ROOT file"
            )

    def origin(self, fingerprints: Sequence[str], place: str | None = None) -> Origin:
        keep, drop = list(self.keeping.keep), list(self.keeping.drop)
        return Origin(list(fingerprints), self.entries, keep, drop, place, self.is_flat or None)


def check_name_fits(output: PathLike, file_format: str | None) -> None:
    if file_format and Path(output).suffix != f".{ENDINGS[file_format]}":
        raise OutputError(
            f"{output}: does not fit --format {file_format}; "
            f"end the name in .{ENDINGS[file_format]}, or {USE_A_FOLDER} (ending in /)"
        )
