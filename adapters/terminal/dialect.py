"""Text for a terminal, which obeys any control code that it is sent."""

from engine.wording import printable


def inert(text: str) -> str:
    """Works on single characters, so a sequence that is split between pieces is caught too."""
    return printable(text.replace("\r", ""))
