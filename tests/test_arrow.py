import pytest

pa = pytest.importorskip("pyarrow")

from taureco.core.arrow import from_arrow


def test_slices_chunks_and_missing_values():
    rows = [
        {"taus": [{"pt": 9.0, "passes": False}], "jet": {"size": 9}},
        {"taus": [{"pt": 1.5, "passes": True}, {"pt": None, "passes": None}], "jet": {"size": 2}},
        {"taus": None, "jet": None},
    ]
    table = pa.Table.from_pylist(rows)
    expected = [
        {"taus": [{"pt": 1.5, "passes": True}, {"pt": 0, "passes": False}], "jet": {"size": 2}},
        {"taus": [], "jet": {"size": 0}},
    ]
    assert from_arrow(table[1:]).tolist() == expected
    assert from_arrow(pa.concat_tables([table[1:], table[:1]])).tolist() == [*expected, rows[0]]
