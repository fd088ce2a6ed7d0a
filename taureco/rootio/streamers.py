"""TStreamerInfo records, which tell a reader without dictionaries how classes are laid out."""

from taureco.rootio.binary import fields, frame, i32, named, new_pointer, object_array, string, u32
from taureco.rootio.classes import NUMBERS, VECTOR_VERSION, Member, Struct, checksum, item_of

_INFO_VERSION, _ELEMENT_VERSION, _STL_VERSION, _SUBCLASS_VERSION = 9, 4, 3, 2
_IS_COMPILED = 0x10000
_STL_CODE, _OBJECT_CODE, _STRING_CODE, _VECTOR_KIND = 500, 61, 365, 1


def streamer_infos(described: str | Struct) -> dict[str, bytes]:
    """The infos of a struct or a vector type, and of the structs inside, by class name."""
    if isinstance(described, str):
        element = _vector_element("This", described, size=0)
        return {described: _info(described, checksum(described), VECTOR_VERSION, [element])}
    elements = [_member_element(member) for member in described.members]
    infos = {described.name: _info(described.name, described.checksum, described.version, elements)}
    for member in described.members:
        if isinstance(member.type, Struct):
            infos |= streamer_infos(member.type)
    return infos


def _info(name: str, class_checksum: int, version: int, elements: list[bytes]) -> bytes:
    members = fields(
        fCheckSum=u32(class_checksum),
        fClassVersion=i32(version),
        fElements=new_pointer("TObjArray", object_array(elements)),
    )
    return new_pointer(
        "TStreamerInfo", frame(_INFO_VERSION, named(name, bits=_IS_COMPILED), members)
    )


def _element(name: str, code: int, size: int, type_name: str, length: int = 0) -> bytes:
    """A TStreamerElement, the base of the classes that describe one member."""
    members = fields(
        fType=i32(code),
        fSize=i32(size),
        fArrayLength=i32(length),
        fArrayDim=i32(length > 0),
        fMaxIndex=i32(length) + 4 * i32(0),
        fTypeName=string(type_name),
    )
    return frame(_ELEMENT_VERSION, named(name), members)


def _container(name: str, type_name: str, size: int, kind: int, item_code: int) -> bytes:
    members = fields(fSTLtype=i32(kind), fCtype=i32(item_code))
    return frame(_STL_VERSION, _element(name, _STL_CODE, size, type_name), members)


def _vector_element(name: str, type_name: str, size: int) -> bytes:
    number = NUMBERS.get(item_of(type_name))
    item_code = number.code if number else _OBJECT_CODE
    return new_pointer("TStreamerSTL", _container(name, type_name, size, _VECTOR_KIND, item_code))


def _member_element(member: Member) -> bytes:
    name, size, type_name = member.name, member.memory.itemsize, member.type_name
    if type_name.startswith("vector<"):
        return _vector_element(name, type_name, size)
    if type_name == "string":
        kind = "TStreamerSTLstring"
        base = _container(name, type_name, size, _STRING_CODE, _STRING_CODE)
    else:
        kind = "TStreamerBasicType" if type_name in NUMBERS else "TStreamerObjectAny"
        base = _element(name, member.type_code, size, type_name, member.length)
    return new_pointer(kind, frame(_SUBCLASS_VERSION, base))
