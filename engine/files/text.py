"""Bytes to text."""

import io

from engine.errors import CouncilError


def text_of(name: str, data: bytes) -> str:
    """UTF-8, with or without a byte-order mark, with every kind of line ending as a newline."""
    not_text = CouncilError(
        f"{name} is not UTF-8 text: it has another encoding, or is not a text file. "
        'Save it as UTF-8 (in Excel, "CSV UTF-8") and try again.'
    )
    if b"\0" in data:
        raise not_text
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise not_text from None
