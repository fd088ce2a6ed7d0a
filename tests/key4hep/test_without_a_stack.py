"""The parts of the plugin that need neither podio nor Gaudi."""

from pathlib import Path

from helpers import python


def test_the_options_file_is_found_from_anywhere(tmp_path):
    path = Path(python("-m", "taureco_key4hep", cwd=tmp_path).strip())
    assert "ApplicationMgr(" in path.read_text()
