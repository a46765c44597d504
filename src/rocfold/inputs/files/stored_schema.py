"""Finding durations in a Parquet file, without Arrow.

Parquet has no such type. Arrow, pandas and Polars store them as plain integers, and note their
type in a copy of the Arrow schema, which is a FlatBuffers message in the file's metadata.
"""

import base64
import struct

# The places of fields within their tables, and the code of a type, in Arrow's Message.fbs and
# Schema.fbs.
_HEADER_OF_MESSAGE = 2
_FIELDS_OF_SCHEMA = 1
_NAME_OF_FIELD = 0
_TYPE_CODE_OF_FIELD = 2
_DURATION = 18
# Before the message stand its length and, except in the oldest files, this marker.
_MARKER = b"\xff\xff\xff\xff"
_WORD = 4


def duration_columns(stored_schema: bytes) -> list[str]:
    """Return the names of the columns of durations. A damaged schema names none."""
    try:
        message = base64.b64decode(stored_schema).removeprefix(_MARKER)[_WORD:]
        schema = _follow(message, _slot(message, _follow(message, 0), _HEADER_OF_MESSAGE))
        fields = _follow(message, _slot(message, schema, _FIELDS_OF_SCHEMA))
        names = []
        for index in range(_integer(message, fields, "<I")):
            field = _follow(message, fields + _WORD * (index + 1))
            if message[_slot(message, field, _TYPE_CODE_OF_FIELD)] == _DURATION:
                name = _follow(message, _slot(message, field, _NAME_OF_FIELD))
                names.append(_text(message, name))
    except (ValueError, LookupError, struct.error):
        return []
    return names


def _integer(message: bytes, place: int, layout: str) -> int:
    return int(struct.unpack_from(layout, message, place)[0])


def _follow(message: bytes, place: int) -> int:
    """Return the place to which the offset at this place points."""
    return place + _integer(message, place, "<I")


def _slot(message: bytes, table: int, index: int) -> int:
    """Return the place of a table's field, from the list of offsets that the table points to."""
    offsets = table - _integer(message, table, "<i")
    return table + _integer(message, offsets + _WORD + 2 * index, "<H")


def _text(message: bytes, place: int) -> str:
    start = place + _WORD
    return message[start : start + _integer(message, place, "<I")].decode()
