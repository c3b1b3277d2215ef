"""Lets two people have the same form open without one undoing the other.

A form's action carries a stamp of the values that it opened with, so a submit can tell what its
author changed from what they merely left as it was.
"""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from adapters.chat.context import Context
from engine.errors import CouncilError

Shown = Mapping[str, str | Sequence[str]]
"""A form's values, by field."""


def stamp_of(shown: Shown) -> str:
    return ".".join(map(_stamp, shown.values()))


def edited(context: Context, stamp: str, stored: Shown) -> dict[str, Any]:
    """The fields that this person changed. Raises if somebody else has changed one of them."""
    if len(stamps := stamp.split(".")) != len(stored):
        raise CouncilError("That form is out of date. Open it again.")
    changes = {}
    for (name, now), opened in zip(stored.items(), stamps, strict=True):
        value = context.text(name) if isinstance(now, str) else tuple(context.items(name))
        if name not in context.values or _stamp(value) in (opened, _stamp(now)):
            continue
        if _stamp(now) != opened:
            raise CouncilError(
                "The same setting was changed while your form was open, so nothing was saved. "
                "Open the form again to see how it stands."
            )
        changes[name] = value
    return changes


def _stamp(value: str | Sequence[str]) -> str:
    text = value if isinstance(value, str) else "\n".join(sorted(value))
    return f"{zlib.crc32(text.encode(errors='replace')):x}"
