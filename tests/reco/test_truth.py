import numpy as np
import pytest

from taureco.core.events import Generated
from taureco.reco.jet_definition import JetDefinition
from taureco.reco.truth import Identity, label_jets, true_taus

CHARGES = {211: 1, 321: 1, 11: -1, 13: -1, 15: -1}


def decay(*daughters, status=1):
    """A tau- that is last in its record, so that positions and daughter links differ."""
    pdg = np.array([*daughters, 15])
    count = len(daughters)
    return Generated(
        event=np.zeros(count + 1, int),
        pdg=pdg,
        status=np.array([*np.broadcast_to(status, count), 2]),
        charge=np.array([CHARGES.get(abs(code), 0) * np.sign(code) for code in pdg]),
        p4=np.tile([3.0, 0, 0, 3.1], (count + 1, 1)),
        object_id=np.zeros((count + 1, 2), int),
        parent=np.full(count, count),
        daughter=np.arange(count),
    )


@pytest.mark.parametrize(
    ("daughters", "mode"),
    [
        ((-211,), 0),
        ((-321, 111), 1),
        ((-211, 311), 1),
        ((-211, 111, 111, 111), 2),
        ((-211, -211, 211), 10),
        ((-211, -211, 211, 221), 11),
        ((-211, 111, 22), 15),
        ((-211, -211, -211, 211, 211), 15),
    ],
)
def test_decay_modes(daughters, mode):
    taus = true_taus(decay(16, *daughters))
    assert (taus.decay_mode.tolist(), taus.charge.tolist()) == ([mode], [-1])
    assert taus.p4[0, 0] == 3 * len(daughters)


def test_leptonic_decays_and_copies_are_no_hadronic_taus():
    assert not len(true_taus(decay(16, 13, -14)))
    assert not len(true_taus(decay(16, 11, -12, 22)))
    assert not len(true_taus(decay(15, 22)))


def test_daughters_made_by_the_detector_do_not_count():
    assert true_taus(decay(16, -211, 11, status=[1, 1, 0])).decay_mode.tolist() == [0]


def test_only_the_hardest_nearby_jet_is_the_tau_and_a_muon_is_background():
    jets = np.array([[1.0, 0.3, 0, 1.1], [2, 0, 0, 2], [-5, 0, 0, 5]])

    def identities(generated):
        return label_jets(
            generated, np.zeros(3, int), jets, np.zeros(3, bool), JetDefinition()
        ).identity.tolist()

    assert identities(decay(16, -211)) == [Identity.OTHER, Identity.TAU, Identity.OTHER]
    assert identities(decay(16, 13, -14)) == [Identity.OTHER, Identity.MUON, Identity.OTHER]
