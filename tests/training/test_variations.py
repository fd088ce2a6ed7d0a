from copy import deepcopy

import numpy as np
import pytest
from helpers import MIXED, load_events

from taureco.datasets.labelled import labelled_jets
from taureco.reco import geometry
from taureco.reco.jet_definition import JetDefinition
from taureco.training.variations import VARIATIONS


@pytest.fixture(scope="module")
def jets():
    found = labelled_jets(load_events(MIXED, generated="auto"), JetDefinition()).jets
    return found.take(np.flatnonzero(found.lengths))


def are_same(one, other):
    columns = zip(vars(one.tokens).values(), vars(other.tokens).values())
    return all(a.shape == b.shape and np.allclose(a, b, equal_nan=True) for a, b in columns)


@pytest.mark.parametrize("name", VARIATIONS)
def test_a_variation_changes_the_chosen_jets_alone_and_leaves_them_whole(name, jets):
    before, chosen = deepcopy(jets), np.arange(len(jets)) % 4 > 0
    after = VARIATIONS[name][1](jets, chosen, np.random.default_rng(0))
    assert are_same(jets, before)
    assert not are_same(after, before)
    assert are_same(*(x.take(np.flatnonzero(~chosen)) for x in (after, before)))
    assert after.total(after.is_constituent).min() > 0
    np.testing.assert_allclose(
        after.p4, after.total(after.tokens.p4 * after.is_constituent[:, None])
    )
    assert (np.diff(after.tokens.energy)[np.diff(after.owner) == 0] <= 0).all()


def test_a_vertex_offset_moves_a_jets_tracks_as_one_point_would(jets):
    busiest = jets.take(jets.total(jets.tokens.has_track).argmax(keepdims=True))
    moved = VARIATIONS["vertex_offset"][1](busiest, np.ones(1, bool), np.random.default_rng(0))
    rows = busiest.tokens.has_track
    phi, shift = (
        geometry.phi(busiest.tokens.p4[rows]),
        (moved.tokens.dxy - busiest.tokens.dxy)[rows],
    )
    (x, y), residual, *_ = np.linalg.lstsq(np.c_[np.sin(phi), -np.cos(phi)], shift, rcond=None)
    assert residual < 1e-20 < 0.001 < np.hypot(x, y)
