"""How a flat file was made: JSON in the title of a TNamed, since its metadata is the input's."""

import json

from taureco.rootio.binary import named
from taureco.rootio.damage import parsing
from taureco.rootio.keys import key_length
from taureco.rootio.stored import StoredFile, StoredObject

FACTS_OBJECT = "taureco_flat"


def facts_object(facts: dict[str, list[str]]) -> StoredObject:
    names = ("TNamed", FACTS_OBJECT, "")
    return StoredObject(*names, key_length(*names), named(FACTS_OBJECT, json.dumps(facts)))


def flat_facts(file: StoredFile) -> dict[str, list[str]]:
    """Empty for any other file."""
    if FACTS_OBJECT not in file.classes:
        return {}
    payload = file.object(FACTS_OBJECT).payload
    with parsing():
        return json.loads(payload[payload.index(b'{"') :])
