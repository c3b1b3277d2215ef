"""Reads values from a model's JSON, where anything may be of any type or length."""

from typing import Any


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_line(value: Any, longest: int) -> str:
    line = " ".join(value.split()) if isinstance(value, str) else ""
    return line if len(line) <= longest else line[: longest - 1] + "…"


def as_lines(value: Any, longest: int) -> tuple[str, ...]:
    """Each once, and none empty."""
    return tuple(dict.fromkeys(filter(None, (as_line(item, longest) for item in as_list(value)))))
