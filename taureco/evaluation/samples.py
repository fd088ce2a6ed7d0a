"""Jets with their truth, from datasets or straight from event files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from taureco.core.advice import flag_of
from taureco.datasets.dataset import SPLITS, Dataset, split_file
from taureco.datasets.labelled import LabelledJets, labelled_jets
from taureco.edm4hep.events.gather import gather
from taureco.edm4hep.source.file import EventFile
from taureco.errors import InputError, SettingsError
from taureco.paths.atomic import PathLike
from taureco.paths.expansion import expand_inputs
from taureco.reco.jet_definition import JetDefinition
from taureco.settings import Settings

INPUT_OPTIONS = "particles", "tracks", "vertices", "beam_spot", "jets", "exclude", "mc_particles"


def is_dataset(path: str) -> bool:
    return Path(path).is_dir() or path.endswith(".parquet")


def sample_files(paths: Sequence[str]) -> list[PathLike]:
    """The files behind these inputs, which no output may replace."""
    return [*paths, *(split_file(path, split) for path in paths for split in SPLITS)]


def check_options_apply(settings: Settings, paths: Sequence[str]) -> None:
    """A dataset's jets were made when it was prepared."""
    given = settings.model_dump(include=set(INPUT_OPTIONS), exclude_defaults=True)
    if given and (dataset := next(filter(is_dataset, paths), None)):
        raise SettingsError(
            f"{dataset}: {flag_of(min(given))} has no effect on a dataset; give event files"
        )


def open_dataset(path: str, definition: JetDefinition, split: str) -> Dataset:
    """A folder stands for that split of it."""
    dataset = Dataset(split_file(path, split) if Path(path).is_dir() else path)
    # A wider halo than the model's does no harm.
    fitting = dataset.definition.model_copy(
        update={"halo": min(dataset.definition.halo, definition.halo)}
    )
    if fitting != definition:
        raise InputError(
            f"{path}: its jets are not defined as the model's are; prepare it with --conventions "
            f"{definition.option} --radius {definition.radius} "
            f"--halo {definition.halo}"
        )
    return dataset


def labelled_sample(
    paths: Sequence[PathLike],
    definition: JetDefinition,
    split: str,
    settings: Settings | None = None,
) -> Iterator[LabelledJets]:
    """`settings` say how to read event files, and must ask for the truth."""
    for path in expand_inputs(paths):
        if not is_dataset(path):
            yield from _from_events(path, definition, settings or Settings(truth=True))
            continue
        dataset = open_dataset(path, definition, split)
        for group in dataset:  # Fuτure files do not say which jets share an event
            yield replace(group, events=0) if dataset.is_future else group


def _from_events(
    path: str, definition: JetDefinition, settings: Settings
) -> Iterator[LabelledJets]:
    definition = settings.jet_definition(definition)
    with EventFile(path) as file, file.naming():
        inputs = settings.inputs.for_jets(definition).resolved(file.catalog)
        for entries in file.ranges(inputs.particles, 0, file.size):
            yield labelled_jets(gather(file.chunk(*entries), inputs), definition)
