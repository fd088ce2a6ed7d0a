"""`run` and `run_many`: the command `taureco run`, for Python."""

import warnings

from taureco.core.advice import USE_A_FOLDER, advising, keyword_spellings, reworded
from taureco.core.working_points import DEFAULT_WORKING_POINT
from taureco.edm4hep.events.collection_names import AUTOMATIC
from taureco.errors import TaurecoWarning
from taureco.paths.entries import EntriesLike
from taureco.paths.expansion import Paths, warn_about
from taureco.paths.identity import PathLike
from taureco.running.executors import Cluster
from taureco.running.file_options import FileOptions, Patterns, check_name_fits
from taureco.running.one_output import run_to_file
from taureco.running.output_folder import Campaign, run_to_folder
from taureco.settings import BeamSpotLike, Names, Settings
from taureco.summary import Summary

_SHARED = (*Settings.model_fields, "keep", "drop", "entries", "chunk_size", "force")
_FORMAT = {"--format": "`file_format`"}
_RUN = keyword_spellings(_SHARED) | {USE_A_FOLDER: "give `run_many` a folder"} | _FORMAT
_RUN_MANY = keyword_spellings((*_SHARED, "jobs", "scheduler")) | _FORMAT


def run(
    inputs: Paths,
    output: PathLike,
    *,
    file_format: str | None = None,
    keep: Patterns = (),
    drop: Patterns = (),
    entries: EntriesLike = None,
    chunk_size: int | None = None,
    force: bool = False,
    progress: bool = False,
    warn: bool = True,
    model: PathLike = "default",
    working_point: str = DEFAULT_WORKING_POINT,
    device: str = "auto",
    threads: int | None = None,
    name: str = "Taus",
    particles: str = AUTOMATIC,
    tracks: str | None = None,
    vertices: str | None = None,
    jets: str | None = None,
    exclude: Names = (),
    beam_spot: BeamSpotLike | None = None,
    ignore_lifetime: bool = False,
    truth: bool = False,
    mc_particles: str = AUTOMATIC,
) -> Summary:
    """Reconstruct the taus of EDM4hep files, and write them to one file.

    The options from `model` on are those of [`Reconstructor`][taureco.Reconstructor].

    Args:
        inputs: A file, a URL, a glob or a file list, or several of those. Each file is read once.
        output: A `.root` file, which also gets the input's collections, or a `.parquet` file.
        file_format: `"flat"` for a `.root` file with the taus as plain columns, as FCCAnalyses
            needs. By default the name's ending decides.
        keep: Carry over only the collections that match these globs.
        drop: Do not carry over the collections that match these globs.
        entries: Only these events, counted across all inputs: `"100:200"` or `(100, 200)`.
        chunk_size: The number of events to work on at a time. By default their size decides.
        force: Replace the output if it exists. An input is never replaced.
        progress: Show a progress bar on a terminal.
        warn: Issue the summary's notes as a `TaurecoWarning` when they matter.

    Returns:
        The numbers of events, jets and taus, and what was odd about them.

    Raises:
        TaurecoError: An input, the output or an option cannot be used. Nothing is written.

    Examples:
        >>> import taureco
        >>> summary = taureco.run("examples/events.edm4hep.root", "taus.root", entries=(0, 10))
        >>> summary.events
        10
    """
    with advising(_RUN):
        settings = Settings.from_arguments(locals())
        options = FileOptions.of(keep, drop, entries, chunk_size, force, file_format)
        check_name_fits(output, file_format)
        summary = run_to_file(inputs, output, settings, options, progress)
    if warn:
        _warn_of_notes(summary)
    return summary


def run_many(
    inputs: Paths,
    folder: PathLike,
    *,
    jobs: int = 1,
    scheduler: str | Cluster | None = None,
    file_format: str = "root",
    keep: Patterns = (),
    drop: Patterns = (),
    entries: EntriesLike = None,
    chunk_size: int | None = None,
    force: bool = False,
    progress: bool = False,
    warn: bool = True,
    model: PathLike = "default",
    working_point: str = DEFAULT_WORKING_POINT,
    device: str = "auto",
    threads: int | None = None,
    name: str = "Taus",
    particles: str = AUTOMATIC,
    tracks: str | None = None,
    vertices: str | None = None,
    jets: str | None = None,
    exclude: Names = (),
    beam_spot: BeamSpotLike | None = None,
    ignore_lifetime: bool = False,
    truth: bool = False,
    mc_particles: str = AUTOMATIC,
) -> Campaign:
    """Reconstruct the taus of many EDM4hep files, and write one output for each into a folder.

    An output that is up to date and undamaged is skipped, so a second call does only what is
    left. A bad file costs only its own output. The options from `keep` on are those of
    [`run`][taureco.run].

    Args:
        inputs: A file, a URL, a glob or a file list, or several of those. Each file is read once.
        folder: It is created if need be. The outputs are named `NAME.taus.root`.
        jobs: The number of files at a time, each in a process of its own. With more than one, a
            script needs the usual `if __name__ == "__main__":` guard.
        scheduler: A Dask cluster, or the address of its scheduler, to run the files on.
        file_format: `"root"`, `"flat"` or `"parquet"`.

    Returns:
        The outputs that were written or skipped, and the inputs that failed.

    Raises:
        TaurecoError: An option, the model or the list of inputs cannot be used.

    Examples:
        >>> import taureco
        >>> campaign = taureco.run_many("examples/*.root", "taus/", drop="*")
        >>> [path.name for path in campaign.written], campaign.failed
        (['events.taus.root', 'zh.taus.root'], {})
        >>> len(taureco.run_many("examples/*.root", "taus/", drop="*").skipped)
        2
    """
    with advising(_RUN_MANY):
        campaign = run_to_folder(
            inputs,
            folder,
            Settings.from_arguments(locals()),
            FileOptions.of(keep, drop, entries, chunk_size, force, file_format),
            file_format=file_format,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    campaign.failed = {path: reworded(cause, _RUN_MANY) for path, cause in campaign.failed.items()}
    if warn:
        warn_about(list(campaign.failed), "got no output; the result's `failed` says why")
        _warn_of_notes(campaign.summary)
    return campaign


def _warn_of_notes(summary: Summary) -> None:
    if summary.is_suspicious or summary.not_carried:
        warnings.warn("; ".join(summary.notes()), TaurecoWarning, 3)
