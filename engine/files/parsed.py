"""What a parser hands back."""

from dataclasses import dataclass

from engine.files.limits import MOST_PAGES


@dataclass(frozen=True)
class Parsed:
    text: str = ""
    image: bytes = b""
    media_type: str = "text/plain"
    note: str = ""


class Unreadable(Exception):
    """Its message follows the file's name: the cause, then the next step."""


def check_pages(pages: int) -> None:
    if pages > MOST_PAGES:
        raise Unreadable(
            f"has {pages:,} pages, and the limit is {MOST_PAGES}. Attach only those that matter."
        )
