"""No pattern is ignored."""

import pytest
from current_files import BASELINE, current_file

import taureco
from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.taus.names import OutputNames

TAUS = set(OutputNames().all) - {"TauRest"}
INPUT = {"MCParticles", "PandoraPFOs", "RecoMCTruthLink", "Chosen"}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return current_file(tmp_path_factory.mktemp("in") / "in.root")


@pytest.mark.parametrize(
    ("options", "kept", "not_carried"),
    [
        ({"drop": "TauRest"}, INPUT, []),
        ({"keep": "TauRest"}, {"PandoraPFOs", "TauRest"}, []),
        ({"keep": "TauRest", "drop": "*"}, {"PandoraPFOs", "TauRest"}, []),
        ({"keep": "Taus"}, set(), []),
        ({"keep": "Chosen", "drop": "*"}, {"Chosen", "PandoraPFOs", "TauRest"}, []),
        ({"keep": "Chosen", "drop": "Pandora*"}, set(), ["Chosen"]),
        ({"drop": "PandoraPFOs"}, {"MCParticles", "RecoMCTruthLink"}, ["Chosen"]),
        ({"keep": "*MC*", "drop": "*Link"}, {"MCParticles"}, []),
        ({"keep": "MC*", "drop": "*MC*"}, set(), []),
    ],
)
def test_what_is_kept(options, kept, not_carried, source, out):
    assert taureco.run(source, out, **BASELINE | options).not_carried == not_carried
    with EventFile(out) as file:
        assert set(file.catalog) == kept | TAUS
        assert file.events.branches.keys() - {None} == kept | TAUS
    assert len(taureco.read(out)) == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"drop": "Typo"}, "no collection like 'Typo' to drop; it has MCParticles, "),
        ({"drop": ["Chosen", "chosen*"]}, r"like 'chosen\*' to drop"),
        ({"drop": "Chosen,MCParticles"}, "to drop"),
        ({"drop": "events"}, "to drop"),
        ({"drop": "TauMCLink"}, "to drop"),
        ({"keep": "Typo"}, "no collection like 'Typo' to keep"),
        ({"keep": "TauMCLink"}, "to keep"),
        ({"drop": "*Rest"}, "only by its full name"),
        ({"drop": "TauID"}, "only TauRest can be dropped"),
        ({"drop": "TauMCLink", "truth": True}, "leave out one of the two"),
        ({"keep": "Chosen", "drop": "Chosen"}, "both to keep and to drop"),
        ({"keep": "TauRest", "drop": "PandoraPFOs"}, "TauRest is a subset of PandoraPFOs"),
    ],
)
def test_a_pattern_that_cannot_be_followed_is_an_error(options, cause, source, out):
    with pytest.raises(taureco.TaurecoError, match=cause):
        taureco.run(source, out, **BASELINE | options)
    assert not out.exists()
