"""`read`: outputs back as awkward arrays."""

import awkward as ak
import numpy as np

from taureco.core.advice import advising, keyword_spellings
from taureco.core.vectors import behavior, joined
from taureco.edm4hep.catalog import Chunk
from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.taus.arrays import collection_array
from taureco.edm4hep.taus.names import OutputNames
from taureco.errors import InputError
from taureco.paths.entries import EntriesLike, EntryCounter
from taureco.paths.expansion import Paths
from taureco.provenance.facts import Facts, is_parquet, open_parquet, parquet_facts, tau_names
from taureco.provenance.repeats import distinct_inputs
from taureco.running.related_arrays import (
    id_array,
    link_array,
    pi0_array,
    prong_array,
    rest_array,
    vertex_array,
)

_KEYWORDS = keyword_spellings(["name", "entries"])


def read(path: Paths, name: str = "Taus", *, entries: EntriesLike = None) -> ak.Array:
    """Read one collection of the outputs of [`run`][taureco.run], `run_many` or `k4run`.

    | Collection | Fields of each object |
    |---|---|
    | `Taus`, `TauLeptons`, `TauTruth` | [as `reconstruct_all` has](output.md#arrays-and-parquet) |
    | `TauProngs` | a momentum, `charge`, and the indices `track` and `particle` |
    | `TauDecayVertices`, `TauPrimaryVertex` | a point, with `covariance`, `chi2` and `ndf` |
    | `TauID`, and so on | `type`, `PDG`, `algorithmType`, `likelihood`, `particle`, parameters |
    | `TauPi0s` | a momentum, with `particles`: the indices of its photons |
    | `TauRest` | the input particle's momentum and energy, `charge`, `pdg` and `index` |
    | `TauMCLink` | `tau` and `true`: indices of a tau and of a generator particle; `weight` |

    Args:
        path: A `.root` or `.parquet` output, a glob or a file list, or several of those.
        name: The collection. With `name="HpsTaus"` in `run`, they are `HpsTaus`, `HpsTauID`
            and so on. A Parquet output holds the first three alone.
        entries: Only these events, counted across all files: `"100:200"` or `(100, 200)`.

    Returns:
        An array of type `events * var * object`. Momenta behave as those of `vector` do.

    Raises:
        TaurecoError: A file is damaged, or does not hold that collection.

    Examples:
        >>> import taureco
        >>> _ = taureco.run("examples/events.edm4hep.root", "taus.root")
        >>> taus = taureco.read("taus.root", entries=(10, 15))
        >>> len(taus), taus.fields[:7]
        (5, ['px', 'py', 'pz', 'mass', 'charge', 'score', 'decay_mode'])
        >>> taureco.read("taus.root", "TauRest").fields
        ['px', 'py', 'pz', 'energy', 'charge', 'pdg', 'index']
    """
    with advising(_KEYWORDS):
        counter, arrays = EntryCounter(entries), []
        for found in counter.while_needed(distinct_inputs(path)):
            arrays.append((read_parquet if is_parquet(found) else _read_root)(found, name, counter))
            if arrays[-1].fields != arrays[0].fields:
                raise InputError(f"{found}: has other fields than the first file; read it alone")
    return joined(arrays)


def _lacks(name: str, present: list[str]) -> str:
    remedy = f"it has {', '.join(present)}" if present else "give an output of taureco run"
    return f"has no taus named {name!r}; {remedy}"


def _read_root(path: str, name: str, counter: EntryCounter) -> ak.Array:
    with EventFile(path) as file, file.naming():
        facts = file.metadata_parameters()["String"]
        ours = {
            collection: names
            for names in (OutputNames(taus, with_truth=True) for taus in tau_names(facts))
            for collection in names.all
            if collection in file.catalog
        }
        if name not in ours:
            raise InputError(_lacks(name, list(ours)))
        return _as_array(file.chunk(*counter.next_file(file.size)), name, ours[name], facts)


def _as_array(chunk: Chunk, name: str, names: OutputNames, facts: Facts) -> ak.Array:
    plain = {
        names.prongs: prong_array,
        names.pi0s: pi0_array,
        names.decay_vertices: vertex_array,
        names.primary_vertex: vertex_array,
        names.rest: rest_array,
        names.links: link_array,
    }
    if name in plain:
        return plain[name](chunk, name)
    ids = names.ids_of.get(name, name)
    if (parameter_names := facts.get(key := f"{ids}__ParameterNames")) is None:
        raise InputError(f"its metadata lack {key}; produce it again")
    if name == ids:
        return id_array(chunk, name, parameter_names)
    return collection_array(chunk, name, names, {ids: parameter_names})


def read_parquet(path: str, name: str, counter: EntryCounter) -> ak.Array:
    """Only the row groups that hold the wanted entries are read."""
    with open_parquet(path) as file:
        from taureco.core.arrow import from_arrow  # pyarrow is optional

        columns = {
            collection: column
            for taus in tau_names(parquet_facts(file))
            for collection, column in OutputNames(taus, with_truth=True).fields.items()
            if column in file.schema_arrow.names
        }
        if name not in columns:
            raise InputError(f"{path}: {_lacks(name, list(columns))}")
        sizes = [file.metadata.row_group(n).num_rows for n in range(file.num_row_groups)]
        edges, (start, stop) = np.cumsum([0, *sizes]), counter.next_file(sum(sizes))
        first = edges.searchsorted(start, "right") - 1
        groups, column = range(first, edges.searchsorted(stop)), columns[name]
        table = file.read_row_groups(groups, [column], use_threads=False)
        taus = from_arrow(table)[column][start - edges[first] : stop - edges[first]]
    return ak.Array(_as_vectors(taus.layout), behavior=behavior)


def _as_vectors(layout: ak.contents.Content) -> ak.contents.Content:
    """Parquet keeps the fields of records, but not their names."""
    if layout.is_list:
        return layout.copy(content=_as_vectors(layout.content))
    if not layout.is_record:
        return layout
    name = "Momentum4D" if layout.has_field("px") else "Vector3D"
    return layout.copy(
        contents=list(map(_as_vectors, layout.contents)), parameters={"__record__": name}
    )
