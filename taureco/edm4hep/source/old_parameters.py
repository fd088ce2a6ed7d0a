"""Parameters from before podio 1.0, which stored them as maps in a `podio::GenericParameters`."""

from collections import defaultdict

from taureco.edm4hep.metadata import PARAMETER_TYPES, Parameters, no_parameters
from taureco.edm4hep.source.stores import TreeStore, entry_list
from taureco.rootio.binary import FRAME_BYTES
from taureco.rootio.classes import vector_of
from taureco.rootio.stored import TREE, StoredBranch, StoredFile
from taureco.rootio.values import decode_all, decode_maps

# Before podio had frames, these trees and branches held what is not a collection.
LEGACY_BRANCHES = {
    "metadata": "CollectionIDs",
    "evt_metadata": "evtMD",
    "run_metadata": "runMD",
    "col_metadata": "colMD",
}
_MAPS = {kind: f"_{kind.lower()}Map" for kind in PARAMETER_TYPES}
_NEW_NAMES = {"CellIDEncodingString": "CellIDEncoding"}
_JOB_OPTIONS = "gaudiConfigOptions"


def read_old_parameters(branch: StoredBranch, start: int, stop: int) -> list[Parameters]:
    """One for each entry of the branch `PARAMETERS`, or `evtMD`."""
    frames = [no_parameters() for _ in range(start, stop)]
    children = {child.name.rpartition(".")[2]: child for child in branch.children}
    for kind, item in PARAMETER_TYPES.items():
        pairs = children.get(_MAPS[kind])
        if pairs is None or not pairs.entries(start, stop)[0].any():  # those are the maps' sizes
            continue
        keys, values = (entry_list(half, start, stop) for half in pairs.children)
        for frame, names, lists in zip(frames, keys, values):
            frame[kind].update(
                zip(
                    decode_all("string", names[FRAME_BYTES:]),
                    decode_all(vector_of(item), lists[FRAME_BYTES:]),
                )
            )
    return frames


def legacy_trees(file: StoredFile, events: int) -> dict[str, TreeStore]:
    """Those that the file has. The events' parameters are of no use once events were removed."""
    found = {
        name: TreeStore(file.tree(name))
        for name in LEGACY_BRANCHES
        if file.classes.get(name) == TREE
    }
    return {
        name: store
        for name, store in found.items()
        if LEGACY_BRANCHES[name] in store.types and (name != "evt_metadata" or store.size == events)
    }


def legacy_frames(
    trees: dict[str, TreeStore], id_table: dict[int, str]
) -> dict[str, list[Parameters]]:
    """The contents of the trees of runs, collections and job options, by today's category."""
    frames: dict[str, list[Parameters]] = defaultdict(list)
    for entry in _numbered_parameters(trees, "run_metadata"):
        for number, parameters in entry.items():
            parameters["Int"].setdefault("runNumber", [number])
            frames["runs"].append(parameters)
    for entry in _numbered_parameters(trees, "col_metadata"):
        frame = no_parameters()
        for number, parameters in entry.items():
            prefix = f"{id_table.get(number, number)}__"
            for kind, values in parameters.items():
                frame[kind] |= {prefix + _NEW_NAMES.get(k, k): v for k, v in values.items()}
        frames["metadata"].append(frame)
    if (store := trees.get("metadata")) and _JOB_OPTIONS in store.types:
        for options in store.lists(_JOB_OPTIONS):
            frame = no_parameters() | {"String": {_JOB_OPTIONS: options}}
            frames["configuration_metadata"].append(frame)
    return dict(frames)


def _numbered_parameters(trees: dict[str, TreeStore], name: str) -> list[dict[int, Parameters]]:
    """The entries of a `map<int, GenericParameters>`."""
    if name not in trees:
        return []
    store = trees[name]
    children = store.children(LEGACY_BRANCHES[name])
    entries = [
        {number: no_parameters() for number in decode_all("int", data)}
        for data in entry_list(children["first"], 0, store.size)
    ]
    for kind, item in PARAMETER_TYPES.items():
        maps = children.get(f"second.{_MAPS[kind]}")
        for entry, data in zip(entries, entry_list(maps, 0, store.size) if maps else ()):
            for parameters, values in zip(entry.values(), decode_maps(vector_of(item), data)):
                parameters[kind] = values
    return entries
