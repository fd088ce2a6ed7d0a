import numpy as np
import pytest

from taureco.core.ragged import best_by, distinct, offsets_from_owners, offsets_of, order_by


def test_the_best_is_the_first_of_a_tie_and_nan_only_for_want_of_another():
    owners = np.array([3, 0, 0, 3, 0, 1, 1, 3])
    merit = np.array([np.nan, 1, 2, -5, 2, np.nan, np.nan, -7])
    assert best_by(owners, 10 + np.arange(8), merit, 5).tolist() == [12, 15, -1, 13, -1]


def test_the_order_is_lexsorts():
    rng = np.random.default_rng(0)
    owners, key = rng.integers(9, size=200), rng.choice([-np.inf, -1, 0, 2.5, np.nan], 200)
    assert order_by(owners, key).tolist() == np.lexsort((key, owners)).tolist()


@pytest.mark.parametrize("ids", [[], [4], [7, 7, 2, 2, 7, 9]])
def test_distinct(ids):
    assert distinct(np.array(ids, int)) == sorted(set(ids))


@pytest.mark.parametrize("lists", [0, 5, 1000])
def test_offsets_from_owners_with_empty_lists_anywhere(lists):
    counts = np.arange(lists) % 4 % 3
    owners = np.arange(lists).repeat(counts)
    assert offsets_from_owners(owners, lists).tolist() == offsets_of(counts).tolist()
