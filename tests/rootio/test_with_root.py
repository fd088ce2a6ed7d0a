"""ROOT itself reads the outputs; it needs no EDM4hep dictionaries for that."""

import shutil
import subprocess

import awkward as ak
import pytest
import uproot
from current_files import BASELINE, current_file
from helpers import EXAMPLE, MIXED, REPOSITORY, RNTUPLE, ZH, Editable, assert_same_taus
from old_files import old_file

import taureco

pytestmark = pytest.mark.skipif(not shutil.which("hadd"), reason="ROOT is not installed")

READ_ALL = """
void read(const char* path) {
  TFile file(path);
  for (auto key : *file.GetListOfKeys()) {
    auto tree = file.Get<TTree>(key->GetName());
    for (Long64_t entry = 0; entry < tree->GetEntries(); ++entry)
      if (tree->GetEntry(entry) <= 0) gSystem->Exit(1);
  }
  ROOT::RDataFrame frame("events", path);
  auto sum = [&](const char* column) {
    return *frame.Define("x", Form("double(Sum(%s))", column)).Sum<double>("x");
  };
  printf("%f %f %f", sum("Taus.momentum.z"), sum("TauID.type"), sum("_Taus_particles.index"));
}
"""


def root(*words):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    complaints = [line for line in done.stderr.splitlines() if not line.startswith("Info in")]
    assert [line for line in complaints if "no dictionary for class" not in line] == []
    return done.stdout


def printed(path, expression, mode="READ"):
    line = f'TFile f("{path}", "{mode}"); cout << {expression} << endl; f.Close();'
    return root("root", "-l", "-b", "-q", "-e", line).strip()


@pytest.mark.parametrize("source", [MIXED, ZH, RNTUPLE, None])
def test_root_reads_every_branch_and_the_right_values(source, tmp_path, out):
    taureco.run(source or Editable().write(tmp_path / "in.root"), out, chunk_size=7, truth=True)
    (tmp_path / "read.C").write_text(READ_ALL)
    sums = root("root", "-l", "-b", "-q", f'{tmp_path}/read.C("{out}")').split()[-3:]
    taus = taureco.read(out)
    expected = [ak.sum(taus.pz), ak.sum(taus.decay_mode), ak.sum(taus.particles)]
    assert list(map(float, sums)) == pytest.approx(expected, abs=1e-2)


def test_root_notices_a_flipped_bit(tmp_path, out):
    taureco.run(EXAMPLE, out, drop="*")
    key = uproot.open(out)["events/Taus.momentum.z"].basket_key(0)
    data = bytearray(out.read_bytes())
    data[key.fSeekKey + (key.fKeylen + key.fNbytes) // 2] ^= 1
    out.write_bytes(data)
    (tmp_path / "read.C").write_text(READ_ALL)
    with pytest.raises(AssertionError, match="checksum"):
        root("root", "-l", "-b", "-q", f'{tmp_path}/read.C("{out}")')


def test_root_reads_what_comes_from_later_and_from_old_inputs(tmp_path, out):
    """Without dictionaries, it needs the descriptions of their classes."""
    sources = [
        current_file(tmp_path / "a.root"),
        current_file(tmp_path / "b.root", frames={"runs": 5}),
    ]
    taureco.run(sources, out, **BASELINE)
    assert printed(out, 'f.Get<TTree>("runs")->GetMaximum("RunHeader.runNumber")') == "5"
    sources = [old_file(tmp_path / f"{n}.root") for n in (5, 700)]
    for path in sources:
        printed(path, f'TParameter<float>("sumOfWeights", {path.stem}).Write()', "UPDATE")
    taureco.run(sources, out, force=True, **BASELINE)
    assert printed(out, 'f.Get<TParameter<float>>("sumOfWeights")->GetVal()') == "705"


def test_hadd_works_before_and_after(tmp_path, out, example_taus):
    root("hadd", tmp_path / "in.root", EXAMPLE, EXAMPLE)
    taureco.run(tmp_path / "in.root", out, working_point="none")
    root("hadd", "-ff", tmp_path / "merged.root", out, out)
    assert_same_taus(taureco.read(tmp_path / "merged.root"), ak.concatenate([example_taus] * 4))


def test_the_friend_tree_example(out):
    taureco.run(EXAMPLE, out, drop="*")
    taus = taureco.read(out)
    lines = root(
        "root", "-l", "-b", "-q", f'{REPOSITORY}/examples/friend_tree.C("{EXAMPLE}", "{out}")'
    )
    assert f"{ak.sum(ak.num(taus) == 2)} events with two taus" in lines
