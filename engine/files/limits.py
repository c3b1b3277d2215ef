"""How much may be attached to one question."""

from collections.abc import Sequence

from engine.errors import CouncilError

MEGABYTE = 1 << 20
MOST_FILES = 10
LARGEST_FILE = 10 * MEGABYTE
MOST_PAGES = 300
MOST_TOKENS = 2_000_000
"""Of text in one question's files. No window takes more, and handling it would stall the bot."""


def check_files(files: Sequence[tuple[str, int]]) -> None:
    """Refuse by names and sizes alone, before anything is downloaded."""
    if len(files) > MOST_FILES:
        raise CouncilError(
            f"That is {len(files)} files, and a question takes up to {MOST_FILES}. "
            "Attach fewer, or combine some."
        )
    if too_large := [name for name, size in files if size > LARGEST_FILE]:
        raise CouncilError(
            f"{', '.join(too_large)} {'is' if len(too_large) == 1 else 'are'} too large: the limit "
            f"is {LARGEST_FILE // MEGABYTE} MB a file. Attach only the part that matters."
        )
