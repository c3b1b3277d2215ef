"""The export formats. Each one's name is also its file extension."""

from engine.errors import CouncilError
from engine.export.data import as_json
from engine.export.document import as_markdown
from engine.export.page import as_html
from engine.snapshot import Snapshot
from engine.wording import printable

FORMATS = {"md": as_markdown, "json": as_json, "html": as_html}


def export(run: Snapshot, format: str) -> bytes:  # noqa: A002
    if format not in FORMATS:
        raise CouncilError(f"That is not an export format. Choose one of: {', '.join(FORMATS)}.")
    return printable(FORMATS[format](run)).encode()
