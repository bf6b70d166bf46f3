"""Universal Binary JSON (ubjson.org), as far as XGBoost writes it."""

import io
import struct
from typing import Any

NUMBERS = {b"i": "b", b"U": "B", b"I": "h", b"l": "i", b"L": "q", b"d": "f", b"D": "d"}  # as struct calls each marker
CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def loads(content: bytes) -> Any:
    """Raises ValueError or struct.error if the content is damaged."""
    stream = io.BytesIO(content)

    def numbers(marker: bytes, count: int) -> list[Any]:
        if marker not in NUMBERS:
            raise ValueError(f"no value starts at byte {stream.tell():,}")
        layout = struct.Struct(f">{count}{NUMBERS[marker]}")
        return list(layout.unpack(stream.read(layout.size)))

    def size(marker: bytes) -> int:
        return numbers(marker, 1)[0]

    def text(marker: bytes) -> str:
        return stream.read(size(marker)).decode()

    def array() -> list[Any]:
        if stream.read(1) == b"$":  # numbers of one type: [$d#, and then their count
            marker = stream.read(2)[:1]
            return numbers(marker, size(stream.read(1)))
        return [value(stream.read(1)) for _ in range(size(stream.read(1)))]

    def value(marker: bytes) -> Any:
        if marker == b"{":
            return {text(start): value(stream.read(1)) for start in iter(lambda: stream.read(1), b"}")}
        if marker == b"[":
            return array()
        if marker == b"S":
            return text(stream.read(1))
        return CONSTANTS[marker] if marker in CONSTANTS else numbers(marker, 1)[0]

    return value(stream.read(1))
