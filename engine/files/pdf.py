"""The text of a PDF, page by page."""

import io

from pypdf import PdfReader
from pypdf.errors import LimitReachedError

from engine.files.parsed import Parsed, Unreadable, check_pages

PAGES_NAMED = 10


def parse(data: bytes) -> Parsed:
    reader = PdfReader(io.BytesIO(data))
    # Many PDFs are encrypted only to restrict printing, and open with an empty password.
    if reader.is_encrypted and not reader.decrypt(""):
        raise Unreadable("is encrypted with a password. Save a copy without one and attach that.")
    check_pages(len(reader.pages))
    try:
        pages = {number: page.extract_text().strip() for number, page in enumerate(reader.pages, 1)}
    except LimitReachedError:
        raise Unreadable("unpacks to too much data. Attach a smaller or simpler copy.") from None
    if not any(pages.values()):
        raise Unreadable(
            "has no text: it looks scanned. Run it through OCR, or attach its pages as images."
        )
    sections = [f"[Page {number}]\n{text}" for number, text in pages.items() if text]
    fields = (reader.get_fields() or {}).items()
    if filled := [
        f"{name}: {field['/V']}" for name, field in fields if _is_filled(field.get("/V"))
    ]:
        sections.append("\n".join(["[Form fields]", *filled]))
    return Parsed("\n\n".join(sections), note=_note([n for n, text in pages.items() if not text]))


def _is_filled(value: object) -> bool:
    return bool(value) and not isinstance(value, dict)  # a dictionary is a signature


def _note(unread: list[int]) -> str:
    if not unread:
        return ""
    pages = ", ".join(map(str, unread[:PAGES_NAMED]))
    if len(unread) > PAGES_NAMED:
        pages += f" and {len(unread) - PAGES_NAMED} more"
    return f"no text was found on page{'s' * (len(unread) > 1)} {pages} (scanned or blank)."
