"""Jets with their truth, from datasets or straight from event files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from taureco.core.events import Events
from taureco.datasets.dataset import SPLITS, Dataset, split_file
from taureco.datasets.labelled import LabelledJets, labelled_jets
from taureco.edm4hep.events.collection_names import AUTOMATIC, CollectionNames
from taureco.edm4hep.events.gather import gather
from taureco.edm4hep.source.file import EventFile
from taureco.errors import InputError
from taureco.paths.atomic import PathLike
from taureco.paths.expansion import expand_inputs
from taureco.reco.jet_definition import JetDefinition


def is_dataset(path: str) -> bool:
    return Path(path).is_dir() or path.endswith(".parquet")


def sample_files(paths: Sequence[str]) -> list[PathLike]:
    """The files behind these inputs, which no output may replace."""
    return [*paths, *(split_file(path, split) for path in paths for split in SPLITS)]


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
            f"{definition.conventions.partition('@')[0]} --radius {definition.radius} "
            f"--halo {definition.halo}"
        )
    return dataset


def events_with_truth(path: str, definition: JetDefinition) -> Iterator[Events]:
    with EventFile(path) as file, file.naming():
        inputs = CollectionNames(generated=AUTOMATIC).for_jets(definition).resolved(file.catalog)
        for entries in file.ranges(inputs.particles, 0, file.size):
            yield gather(file.chunk(*entries), inputs)


def labelled_sample(
    paths: Sequence[PathLike], definition: JetDefinition, split: str
) -> Iterator[LabelledJets]:
    for path in expand_inputs(paths):
        if is_dataset(path):
            yield from open_dataset(path, definition, split)
        else:
            yield from (
                labelled_jets(events, definition) for events in events_with_truth(path, definition)
            )
