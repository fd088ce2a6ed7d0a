"""Arrow tables as awkward arrays. With most versions, `ak.from_arrow` needs pandas installed."""

import awkward as ak
import numpy as np
import pyarrow as pa

from taureco.core.ragged import offsets_of


def from_arrow(table: pa.Table) -> ak.Array:
    """For lists, structs and numbers. A missing list is empty, and a missing number is zero."""
    columns = [_layout(column.combine_chunks()) for column in table.columns]
    return ak.Array(ak.contents.RecordArray(columns, table.column_names, len(table)))


def _layout(values: pa.Array) -> ak.contents.Content:
    if isinstance(values, pa.StructArray):
        names = [field.name for field in values.type]
        return ak.contents.RecordArray(list(map(_layout, values.flatten())), names, len(values))
    if isinstance(values, pa.ListArray | pa.LargeListArray):
        offsets = offsets_of(_numbers(values.value_lengths()))
        return ak.contents.ListOffsetArray(ak.index.Index64(offsets), _layout(values.flatten()))
    return ak.contents.NumpyArray(_numbers(values))


def _numbers(values: pa.Array) -> np.ndarray:
    if values.null_count:
        values = values.cast(pa.float64() if pa.types.is_null(values.type) else values.type)
        values = values.fill_null(pa.scalar(0).cast(values.type))
    return values.to_numpy(zero_copy_only=False)
