import inspect
import io
import pickle
import shutil

import pytest
import uproot
from helpers import DATA, EXAMPLE, MIXED, RNTUPLE, assert_same_taus, needs_rntuple

import taureco
from taureco.cli.main import cli


@pytest.mark.parametrize("function", [taureco.Reconstructor, taureco.run, taureco.run_many])
def test_every_setting_is_in_the_signature_with_its_default(function):
    parameters = inspect.signature(function).parameters
    settings = {name: field.default for name, field in taureco.Settings.model_fields.items()}
    assert {name: parameters[name].default for name in settings} == settings


def test_the_command_has_the_options_of_the_functions():
    command = {parameter.name for parameter in cli.commands["run"].params}
    function = set(inspect.signature(taureco.run_many).parameters)
    assert command ^ function == {"output", "folder", "quiet", "progress", "warn", "debug"}


def test_a_pickled_reconstructor_finds_its_model_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DATA / "format1.onnx", "mine.onnx")
    reconstructor = taureco.Reconstructor("mine.onnx", working_point="tight")
    pickled = pickle.dumps(reconstructor)
    monkeypatch.chdir(DATA)
    copy = pickle.loads(pickled)
    assert_same_taus(copy.reconstruct(EXAMPLE), reconstructor.reconstruct(EXAMPLE), 0)


def test_a_pickled_reconstructor_refuses_another_model():
    reconstructor = taureco.Reconstructor("baseline")
    pickled = pickle.dumps(reconstructor, 0).replace(b"baseline", b"hps")
    with pytest.raises(taureco.ModelError, match="not the model that this job started with"):
        pickle.loads(pickled)


def test_it_takes_what_uproot_has_open(every_jet, example_taus):
    with uproot.open(EXAMPLE) as file:
        assert_same_taus(every_jet.reconstruct(file), example_taus, 0)
        for events in (file["events"], file["events"].arrays()):
            assert_same_taus(every_jet.reconstruct(events, entries="5:9"), example_taus[5:9])
        with pytest.raises(taureco.InputError, match="/metadata is not the events"):
            every_jet.reconstruct(file["metadata"])
    with pytest.raises(taureco.InputError, match=r"arrays\(\)"):
        every_jet.reconstruct(uproot.open(io.BytesIO(EXAMPLE.read_bytes()))["events"])


@needs_rntuple
def test_it_takes_an_rntuple(every_jet, example_taus):
    assert_same_taus(every_jet.reconstruct(uproot.open(RNTUPLE)["events"]), example_taus[:8])


def test_it_takes_what_run_takes(every_jet, tmp_path, out):
    (tmp_path / "files.txt").write_text(f"{EXAMPLE.parent}/ev*.root")
    inputs = [tmp_path / "files.txt", f"file://{MIXED}"]
    taureco.run(inputs, out, working_point="none", entries="30:50")
    assert_same_taus(every_jet.reconstruct(inputs, entries="30:50"), taureco.read(out))


def test_anything_else_is_a_clear_error(every_jet):
    with pytest.raises(taureco.InputError, match="not understood"):
        every_jet.reconstruct([[{"px": 1.0}]])


def test_errors_advise_keywords_not_flags(out):
    with pytest.raises(taureco.InputError, match="give `particles` one of: PandoraPFOs"):
        taureco.Reconstructor(particles="PFOs").reconstruct(EXAMPLE)
    out.touch()
    with pytest.raises(taureco.OutputError, match="replace it with force=True"):
        taureco.run(EXAMPLE, out)
