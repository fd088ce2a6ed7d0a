"""The `podio_metadata` tree and frame parameters, read and written."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from taureco.core.ragged import Rows
from taureco.edm4hep.catalog import Catalog, Collection
from taureco.edm4hep.schema import data_class, struct
from taureco.edm4hep.source.stores import FileStore, NTupleStore, TreeStore, entry_list, one_value
from taureco.errors import InputError
from taureco.rootio.binary import FRAME_BYTES
from taureco.rootio.classes import vector_of
from taureco.rootio.filling import Filler
from taureco.rootio.values import Value, decode_all

PODIO_METADATA = "podio_metadata"
TYPE_INFO, ID_TABLE, MODEL_VERSION = "___CollectionTypeInfo", "___idTable", "___Version"
PARAMETER_TYPES = {"Int": "int", "Float": "float", "Double": "double", "String": "string"}
PARAMETER_BRANCHES = [f"GP{kind}{half}" for kind in PARAMETER_TYPES for half in ("Keys", "Values")]

Version = tuple[int, ...]
Parameters = dict[str, dict[str, list[Value]]]  # by kind, then by name

# podio lists the collections in tuples up to 1.2.99, and in structs from 1.2.999 on.
_TUPLE_LAYOUT, _STRUCT_LAYOUT = (1, 2, 0), (1, 3, 0)
_LAST_WITH_TUPLES, _FIRST_WITH_STRUCTS = (1, 2, 99), (1, 2, 999)
_VERSION = struct("podio::version::Version", ("unsigned short", "major minor patch"))
_DEFINITION = struct("tuple<string,string>", ("string", "_1 _0"))
_IDS = struct(
    "podio::CollectionIDTable",
    ("vector<unsigned int>", "m_collectionIDs"),
    ("vector<string>", "m_names"),
)
_TUPLE = struct(
    "tuple<unsigned int,string,bool,unsigned int>",
    ("unsigned int", "_3"),
    ("bool", "_2"),
    ("string", "_1"),
    ("unsigned int", "_0"),
)
_WRITE_INFO = struct(
    "podio::root_utils::CollectionWriteInfo",
    ("unsigned int", "collectionID"),
    ("string", "dataType"),
    ("bool", "isSubset"),
    ("unsigned int", "schemaVersion"),
    ("string", "name storageType"),
)
_TUPLE_FIELDS = _ID, _TYPE, _IS_SUBSET, _SCHEMA = "_0", "_1", "_2", "_3"
_DEFINITION_FIELDS = ("_0", "_1")  # a data model's name, and its description in JSON
_INFO_FIELDS = ("name", "collectionID", "dataType", "isSubset", "schemaVersion")


@dataclass
class FileMetadata:
    """The default has the layout that the most podio versions read."""

    categories: dict[str, Catalog] = field(default_factory=dict)
    podio_version: Version = _TUPLE_LAYOUT
    model_versions: dict[str, Version] = field(default_factory=dict)
    definitions: list[tuple[str, str]] = field(default_factory=list)


def read_metadata(store: FileStore) -> FileMetadata:
    if isinstance(store, NTupleStore):
        return _read_ntuple(store)
    metadata = FileMetadata(podio_version=_version(store, "PodioBuildVersion"))
    for branch in store.types:
        if branch.endswith(TYPE_INFO):
            category = branch.removesuffix(TYPE_INFO)
            metadata.categories[category] = _read_catalog(store, category)
        elif branch.endswith(MODEL_VERSION):
            metadata.model_versions[branch] = _version(store, branch)
    if "EDMDefinitions" in store.types:
        names, texts = (_strings(store, "EDMDefinitions", member) for member in _DEFINITION_FIELDS)
        metadata.definitions = list(zip(names, texts))
    # podio picks the layout by the version alone, and some nightly builds stamped the wrong one.
    if any(branch.endswith(ID_TABLE) for branch in store.types):
        metadata.podio_version = min(metadata.podio_version, _LAST_WITH_TUPLES)
    elif metadata.podio_version < _FIRST_WITH_STRUCTS:
        metadata.podio_version = _STRUCT_LAYOUT
    return metadata


def read_id_table(store: TreeStore, branch: str) -> dict[int, str]:
    """hadd leaves an entry for each of its inputs. They must not contradict each other."""
    members = store.children(branch)
    table: dict[int, str] = {}
    entries = (entry_list(members[name], 0, store.size) for name in ("m_collectionIDs", "m_names"))
    for ids, names in dict.fromkeys(zip(*entries)):
        for number, name in zip(
            one_value("vector<unsigned int>", ids[FRAME_BYTES:]),
            one_value("vector<string>", names[FRAME_BYTES:]),
        ):
            if table.setdefault(number, name) != name:
                raise InputError(
                    f"was merged from files that give the same ID to {table[number]} and {name}, "
                    "so its relations are mixed up; give those files instead"
                )
    return table


def _body(store: TreeStore, branch: str, member: str) -> bytes:
    return store.children(branch)[member].entries(0, 1)[0][FRAME_BYTES:].tobytes()


def _strings(store: TreeStore, branch: str, member: str) -> list[str]:
    return decode_all("string", _body(store, branch, member))


def _version(store: TreeStore, branch: str) -> Version:
    parts = store.children(branch).values()
    return tuple(part.entries(0, 1)[0].view(">u2").item() for part in parts)


def _read_catalog(store: TreeStore, category: str) -> Catalog:
    branch = category + TYPE_INFO
    present = store.members(branch)

    def numbers(member: str) -> list[int]:
        return store.read(branch, [member], 0, 1)[member].tolist()

    columns: list[list[Value]]
    if "name" in present:
        columns = [
            _strings(store, branch, name) if name in ("name", "dataType") else numbers(name)
            for name in _INFO_FIELDS
        ]
    else:
        names, ids = read_id_table(store, category + ID_TABLE), numbers(_ID)
        schemas = numbers(_SCHEMA) if _SCHEMA in present else [1] * len(ids)
        types = _strings(store, branch, _TYPE)
        columns = [[names[number] for number in ids], ids, types, numbers(_IS_SUBSET), schemas]
    return Catalog(map(Collection, *columns))


def _read_ntuple(store: NTupleStore) -> FileMetadata:
    entry = {branch: store.lists(branch)[0] for branch in store.types}
    metadata = FileMetadata(podio_version=tuple(entry["PodioBuildVersion"]))
    metadata.definitions = entry.get("EDMDefinitions", [])
    metadata.model_versions = {b: tuple(v) for b, v in entry.items() if b.endswith(MODEL_VERSION)}
    for category in entry["availableCategories"]:
        # Before podio 1.3 there is no such field, and the branches have to tell.
        if infos := entry.get(category + TYPE_INFO):
            collections = (Collection(*[info[name] for name in _INFO_FIELDS]) for info in infos)
            metadata.categories[category] = Catalog(collections)
    return metadata


def write_metadata(tree: Filler, metadata: FileMetadata) -> None:
    def one_entry(names: Sequence[str], records: Sequence[Sequence[str | int]]) -> Rows:
        columns = {name: [record[at] for record in records] for at, name in enumerate(names)}
        return Rows(np.array([0, len(records)]), columns)

    for category, catalog in metadata.categories.items():
        records = [
            (c.name, c.id, c.type, c.is_subset, c.schema, _storage_type(c.type))
            for c in catalog.values()
        ]
        if metadata.podio_version >= _FIRST_WITH_STRUCTS:
            rows = one_entry((*_INFO_FIELDS, "storageType"), records)
            tree.fill(category + TYPE_INFO, _WRITE_INFO, rows)
        else:
            rows = one_entry(("m_names", *_TUPLE_FIELDS), records)
            table = {"m_collectionIDs": rows[_ID], "m_names": rows["m_names"]}
            tree.fill_object(category + ID_TABLE, _IDS, table)
            tree.fill(category + TYPE_INFO, _TUPLE, rows)
    versions = {"PodioBuildVersion": metadata.podio_version, **metadata.model_versions}
    for branch, version in versions.items():
        tree.fill_object(branch, _VERSION, dict(zip(("major", "minor", "patch"), version)))
    tree.fill("EDMDefinitions", _DEFINITION, one_entry(_DEFINITION_FIELDS, metadata.definitions))


def _storage_type(collection_type: str) -> str:
    if collection_type.startswith("podio::UserDataCollection"):
        return collection_type.replace("podio::UserDataCollection", "std::vector")
    return f"std::vector<{data_class(collection_type)}>"


def no_parameters() -> Parameters:
    return {kind: {} for kind in PARAMETER_TYPES}


def read_parameters(store: FileStore, start: int = 0, stop: int | None = None) -> list[Parameters]:
    """One for each frame. A kind whose branches were slimmed away is empty."""
    stop = store.size if stop is None else stop
    entries = [no_parameters() for _ in range(start, stop)]
    for kind in PARAMETER_TYPES:
        branches = f"GP{kind}Keys", f"GP{kind}Values"
        if all(branch in store.types for branch in branches):
            keys, values = (store.lists(branch, start, stop) for branch in branches)
            for entry, names, lists in zip(entries, keys, values):
                entry[kind].update(zip(names, lists))
    return entries


def write_parameters(tree: Filler, entries: Sequence[Parameters]) -> None:
    for kind, item in PARAMETER_TYPES.items():
        keys = [list(entry[kind]) for entry in entries]
        values = [list(entry[kind].values()) for entry in entries]
        tree.fill_lists(f"GP{kind}Keys", "vector<string>", keys)
        tree.fill_lists(f"GP{kind}Values", vector_of(vector_of(item)), values)
