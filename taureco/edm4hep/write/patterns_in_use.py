"""A pattern of `--keep` or `--drop` that would do nothing is a mistake."""

from collections.abc import Sequence

from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.taus.names import OutputNames
from taureco.edm4hep.write.frames_copy import FramesCopy
from taureco.edm4hep.write.keep_and_drop import KeepAndDrop, unmatched
from taureco.errors import InputError, SettingsError


def check_patterns(
    keeping: KeepAndDrop, outputs: OutputNames, first: EventFile, others: Sequence[str]
) -> None:
    """The `others` among the inputs are opened only for patterns that the first has no use for."""
    for name in keeping.drop:
        if name == outputs.links and outputs.with_truth:
            raise SettingsError(f"{name} is what --truth adds; leave out one of the two")
        if name in outputs.all and name != outputs.rest:
            raise SettingsError(
                f"{name} is a part of the taus; of the new collections, "
                f"only {outputs.rest} can be dropped"
            )
    drop = [pattern for pattern in keeping.drop if pattern != outputs.rest]
    unused = _unused([*unmatched(keeping.keep, outputs.all), *drop], first)
    for path in others:
        if unused:
            with EventFile(path) as file:
                unused = _unused(unused, file)
    if unused:
        purpose = "keep" if unused[0] in keeping.keep else "drop"
        remedy = f"it has {', '.join(first.catalog)}"
        if not unmatched(unused[:1], [outputs.rest]):
            remedy = f"{outputs.rest} is dropped only by its full name"
        raise InputError(f"has no collection like {unused[0]!r} to {purpose}; {remedy}")


def _unused(patterns: list[str], file: EventFile) -> list[str]:
    """A glob chooses among the events' collections. Anything else takes its full name."""
    if not (patterns := unmatched(patterns, file.catalog)):
        return []
    with file.reading():
        events, legacy = FramesCopy("events", file.events), file.legacy_frames()
        frames = [file.metadata_parameters(), *legacy.get("metadata", ())]
    patterns = unmatched(
        patterns, [*events.collections, *events.loose_branches, *events.impossible]
    )
    names = {*file.classes, *legacy} - {"events", "podio_metadata"}
    names.update(name for frame in frames for named in frame.values() for name in named)
    return [pattern for pattern in patterns if pattern not in names]
