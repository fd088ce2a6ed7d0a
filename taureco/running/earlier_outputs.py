"""What may be done with a file that already has an output's name."""

from pathlib import Path

from taureco.edm4hep.source.file import EventFile
from taureco.errors import InputError, OutputError
from taureco.paths.entries import EntryCounter
from taureco.pipeline import Pipeline
from taureco.provenance.facts import (
    Facts,
    Origin,
    is_parquet,
    origins,
    read_facts,
    tau_names,
)
from taureco.provenance.glance import glance
from taureco.running.read_back import read_parquet


def check_loses_no_taus(output: Path, name: str, source: str) -> None:
    """Not even --force replaces taus of another name, unless the input brings them along."""
    lost = set(tau_names(glance(str(output)).facts)) - {name}
    if lost and (lost := lost.difference(tau_names(glance(source).facts))):
        raise OutputError(
            f"{output}: holds the taus named {min(lost)}, which this run would throw away; "
            "write somewhere else, and give this file as the input to have both"
        )


def why_outdated(output: Path, pipeline: Pipeline, origin: Origin, events: int) -> str | None:
    """None only if it was made as asked, and all of it can still be read."""
    try:
        if not _is_made_as_asked(read_facts(output), pipeline, origin):
            return "is from another input, model or settings"
        is_whole = _verified_size(output, pipeline) == events
    except InputError:
        is_whole = False
    return None if is_whole else "is damaged, or is not from taureco"


def _is_made_as_asked(facts: Facts, pipeline: Pipeline, origin: Origin) -> bool:
    same_settings = pipeline.metadata()["String"].items() <= facts.items()
    return same_settings and origins(facts).get(pipeline.names.taus) == origin


def _verified_size(output: Path, pipeline: Pipeline) -> int | None:
    if is_parquet(output):
        # No checksum covers the footer, which holds the fields' names.
        expected = pipeline.empty_result()
        for collection, column in pipeline.names.fields.items():
            found = read_parquet(str(output), collection, EntryCounter())
            if found.type.content != expected[column].type.content:
                return None
        return len(found)
    with EventFile(output) as file:
        file.verify()
        return file.size
