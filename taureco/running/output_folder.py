"""Many event files, with one output each in a folder."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path

from tqdm import tqdm

from taureco.core.parallel import default_threads
from taureco.edm4hep.source.file import EventFile
from taureco.errors import OutputError, SettingsError, TaurecoError
from taureco.paths.atomic import IS_AN_INPUT, check_output_folder
from taureco.paths.entries import Entries, EntryCounter
from taureco.paths.expansion import Paths, expand_inputs, warn_about
from taureco.paths.identity import PathLike, identity, is_remote
from taureco.pipeline import Pipeline, Recipe
from taureco.provenance.facts import latest_origin
from taureco.provenance.glance import glance
from taureco.provenance.repeats import LEFT_OUT, without_repeats
from taureco.running.earlier_outputs import check_loses_no_taus, why_outdated
from taureco.running.executors import Cluster, Failure, on_dask, on_processes
from taureco.running.file_options import ENDINGS, FileOptions
from taureco.running.one_output import write_taus
from taureco.running.output_names import output_names, place_of
from taureco.settings import Settings
from taureco.summary import Summary

Outcome = Summary | Failure | None  # written, failed, or up to date


@dataclass
class Campaign:
    """What became of each input of [`run_many`][taureco.run_many].

    Attributes:
        summary: The counts of all the files that were written.
        written: The outputs that this run made.
        skipped: The outputs that were already up to date.
        failed: The cause, for each input that got no output.
    """

    summary: Summary = field(default_factory=Summary)
    written: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Task:
    path: str
    output: Path
    options: FileOptions


def run_to_folder(
    inputs: Paths,
    folder: PathLike,
    settings: Settings,
    options: FileOptions,
    *,
    file_format: str,
    jobs: int,
    scheduler: str | Cluster | None,
    progress: bool,
) -> Campaign:
    if jobs < 1:
        raise SettingsError("--jobs must be at least 1")
    if scheduler and jobs > 1:
        raise SettingsError("the cluster decides how many files run at once; leave out --jobs")
    options.check_format(file_format)
    check_output_folder(folder)
    began, campaign = time.perf_counter(), Campaign()
    work = partial(_run_one, _recipe(settings, 0 if scheduler else jobs))
    tasks = _plan(inputs, Path(folder).absolute(), ENDINGS[file_format], options, campaign)
    Path(folder).mkdir(parents=True, exist_ok=True)

    outcomes: Iterable[tuple[_Task, Outcome]]
    if scheduler:
        outcomes = on_dask(work, tasks, scheduler)
    else:
        outcomes = on_processes(work, tasks, jobs) if jobs > 1 else zip(tasks, map(work, tasks))
    for task, outcome in tqdm(
        outcomes, total=len(tasks), unit=" files", leave=False, disable=None if progress else True
    ):
        if isinstance(outcome, Summary):
            campaign.summary.add(outcome)
            campaign.written.append(task.output)
        elif outcome is None:
            campaign.skipped.append(task.output)
        else:
            campaign.failed[task.path] = outcome.cause.removeprefix(f"{task.path}: ")
    campaign.summary.seconds = time.perf_counter() - began
    return campaign


def _recipe(settings: Settings, local_jobs: int) -> Recipe:
    """Each job on this machine gets its share of the cores, and each on a cluster one core."""
    share = max(default_threads() // local_jobs, 1) if local_jobs else 1
    shared = settings.model_copy(update={"threads": settings.threads or share})
    checked_here = Pipeline(settings.model_copy(update={"device": "cpu"}))
    return Recipe(shared.with_absolute_model(), checked_here.model.digest)


def _plan(
    inputs: Paths, folder: Path, file_format: str, options: FileOptions, campaign: Campaign
) -> list[_Task]:
    """Inputs that can have no output go into `campaign.failed`."""
    # Workers may have another working directory.
    named = [p if is_remote(p) else str(Path(p).absolute()) for p in expand_inputs(inputs)]
    paths = _without_stale_outputs(without_repeats(named))
    protected, outputs = set(map(identity, paths)), output_names(paths, folder, file_format)
    tasks = []
    for path, entries in _entries_by_file(paths, options.entries).items():
        output = outputs[path]
        if identity(output) in protected:
            campaign.failed[path] = f"{output}: {IS_AN_INPUT}; choose another folder"
        else:
            # A file that appears under that name later is another job's.
            force = options.force and output.exists()
            tasks.append(_Task(path, output, replace(options, entries=entries, force=force)))
            protected.add(identity(output))
    return tasks


def _without_stale_outputs(paths: Sequence[str]) -> list[str]:
    """A glob also finds the outputs of inputs that have been produced anew since."""
    places = set(map(place_of, paths))
    suspects = [path for path in paths if ".taus." in Path(path).name and not is_remote(path)]
    origins = {path: latest_origin(glance(path).facts) for path in suspects}
    stale = [path for path, origin in origins.items() if origin and origin.place in places]
    warn_about(stale, LEFT_OUT)
    return [path for path in paths if path not in stale]


def _entries_by_file(paths: Sequence[str], entries: Entries) -> dict[str, Entries]:
    """The range counts across all inputs. Those outside it are left out."""
    if len(paths) == 1 or entries == Entries():
        return dict.fromkeys(paths, entries)
    counter, shares = EntryCounter(entries), {}
    for path in counter.while_needed(paths):
        with EventFile(path) as file:
            start, stop = counter.next_file(file.size)
            if start < stop:
                shares[path] = Entries(start, None if stop == file.size else stop)
    return shares


_pipeline = lru_cache(maxsize=1)(Recipe.build)


def _run_one(recipe: Recipe, task: _Task) -> Outcome:
    try:
        pipeline = _pipeline(recipe)
        if task.output.exists():
            with EventFile(task.path) as file:
                origin = task.options.origin([file.fingerprint])
                start, stop = EntryCounter(task.options.entries).next_file(file.size)
            fault = why_outdated(task.output, pipeline, origin, stop - start)
            if fault is None:
                return None
            check_loses_no_taus(task.output, pipeline.names.taus, task.path)
            if not task.options.force:
                raise OutputError(f"{task.output} {fault}; replace it with --force")
        return write_taus(
            pipeline, [task.path], task.output, task.options, place=place_of(task.path)
        )
    except TaurecoError as error:
        return Failure(str(error))
