"""The checksum that ends a model file.

It is one more entry of the ONNX metadata, and holds the SHA-256 of all the bytes before that
entry. Protocol buffers allow fields to be appended, so neither side needs the onnx package.
"""

import hashlib

from taureco.errors import ModelError

_KEY = b"taureco_sha256"
_HEX_DIGITS = 64


def _field_start(number: int, length: int) -> bytes:
    """The tag and length of a field below 128 bytes, in the protocol buffers' wire format."""
    return bytes([number << 3 | 2, length])


_ENTRY = _field_start(1, len(_KEY)) + _KEY + _field_start(2, _HEX_DIGITS)  # key, and value's start
_MARKER = _field_start(14, len(_ENTRY) + _HEX_DIGITS) + _ENTRY  # 14: ModelProto.metadata_props


def with_checksum(content: bytes) -> bytes:
    return content + _MARKER + hashlib.sha256(content).hexdigest().encode()


def checked_digest(content: bytes, origin: str) -> str:
    """The SHA-256 of the whole file. One without a checksum, from taureco 0.1, passes."""
    body, marker, stored = content.rpartition(_MARKER)
    digest = hashlib.sha256(body)
    if marker and digest.hexdigest().encode() != stored:
        raise ModelError(
            f"{origin}: is damaged, or was edited (its checksum differs); copy or export it again"
        )
    digest.update(marker + stored)
    return digest.hexdigest()
