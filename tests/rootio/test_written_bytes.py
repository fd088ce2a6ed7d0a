"""The writer still gives the bytes of a file that real podio has read.

After a deliberate change, run `python tests/support/every_type.py`, and commit the new file only
once tests/key4hep/test_podio.py passes with both podio 1.2 and the latest.
"""

import uuid

import numpy as np
from every_type import EVERY_TYPE, write_every_type

from taureco.rootio import file, filling
from taureco.rootio.compression import payload_of
from taureco.rootio.keys import DIRECTORY, KeyHead
from taureco.rootio.stored import StoredFile


def records(path):
    """Each one's key, its payload as it is stored, and that decompressed."""
    data, position = np.fromfile(path, np.uint8), DIRECTORY
    while position < len(data):
        record = data[position : position + data[position : position + 4].view(">i4").item()]
        head = KeyHead.of(record)
        yield head, record[head.fKeylen :].tobytes(), payload_of(record, head).tobytes()
        position += len(record)


def test_the_bytes_are_those_that_podio_has_read(tmp_path, monkeypatch):
    # The date and the ID are new each time, and each version of zstd compresses in its own way.
    committed = list(records(EVERY_TYPE))
    stored = {plain: compressed for _, compressed, plain in committed}
    for module in (file, filling):
        monkeypatch.setattr(module, "compressed", lambda plain: stored.get(plain, plain))
    monkeypatch.setattr(file, "_datime", lambda: committed[0][0].fDatime)
    monkeypatch.setattr(uuid, "uuid4", lambda: uuid.UUID(StoredFile(str(EVERY_TYPE)).uuid))
    written = write_every_type(tmp_path / "again.root")
    is_same = written.read_bytes() == EVERY_TYPE.read_bytes()
    assert is_same, __doc__
