"""The text of a Word document.

This walks the XML, because python-docx's own paragraphs leave out tracked insertions, content
controls, text boxes and footnotes.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml import parse_xml

from engine.files.limits import MEGABYTE
from engine.files.parsed import Parsed, Unreadable, check_pages

LARGEST_UNPACKED = 100 * MEGABYTE
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
STRICT_FORMAT = b"purl.oclc.org/ooxml"
SIDE_PARTS = ("header", "footer", "footnotes", "endnotes", "comments")
NOTES = {
    "//a:blip": "its pictures were left out. Attach them as images if they matter.",
    "//m:oMath": "its equations were read as plain text, and may lack some symbols.",
}
CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deleted text, settings, and the second copy of a text box that is kept for old readers.
SKIPPED = ("del", "moveFrom", "pPr", "Fallback")
# Without these, 10³ would read as 103, and an equation's one half as 12.
LAYOUTS = {
    "superscript": "^({})",
    "subscript": "_({})",
    "sup": "^({})",
    "sub": "_({})",
    "num": "({})/",
    "den": "({})",
    "rad": "root({})",
    "d": "({})",
}


def parse(data: bytes) -> Parsed:
    _check_archive(data)
    document = docx.Document(io.BytesIO(data))
    sections = list(_blocks(document.element.body))
    for relation in document.part.rels.values():
        if (kind := relation.reltype.rpartition("/")[2]) in SIDE_PARTS and (
            text := "\n".join(_blocks(parse_xml(relation.target_part.blob)))
        ):
            sections.append(f"[{kind.capitalize()}]\n{text}")
    if not sections:
        raise Unreadable(
            "has no text: it is empty or scanned. Attach any pictures in it as images."
        )
    notes = [note for path, note in NOTES.items() if document.element.xpath(path)]
    return Parsed("\n\n".join(sections), note=" ".join(notes))


def _check_archive(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > LARGEST_UNPACKED:
            raise Unreadable(
                f"unpacks to more than {LARGEST_UNPACKED // MEGABYTE} MB. "
                "Attach only the part that matters."
            )
        names = archive.namelist()
        if not any(name.startswith("word/") for name in names):
            raise Unreadable(
                "is a ZIP archive, not a Word document. Attach it as DOCX, PDF, CSV or plain text."
            )
        if STRICT_FORMAT in archive.read("_rels/.rels"):
            raise Unreadable('is in Word\'s "Strict Open XML" format. Save it as a Word Document.')
        if "docProps/app.xml" in names and (
            pages := re.search(rb"<Pages>(\d+)", archive.read("docProps/app.xml"))
        ):
            check_pages(int(pages[1]))


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _find(parent: Any, *names: str) -> Iterator[Any]:
    """The outermost elements with these names, whatever they are wrapped in."""
    for child in parent:
        if _name(child) in names:
            yield child
        elif _name(child) not in SKIPPED:
            yield from _find(child, *names)


def _blocks(parent: Any) -> Iterator[str]:
    for block in _find(parent, "p", "tbl"):
        if text := _paragraph(block) if _name(block) == "p" else _table(block):
            yield text


def _paragraph(paragraph: Any) -> str:
    text = _text(paragraph).strip()
    style = paragraph.find(f"{W}pPr/{W}pStyle")
    style_name = "" if style is None else style.get(f"{W}val", "")
    if heading := re.fullmatch(r"Heading([1-6])", style_name):
        return text and f"{'#' * int(heading[1])} {text}"
    is_item = style_name.startswith("List") or paragraph.find(f"{W}pPr/{W}numPr") is not None
    return f"- {text}" if text and is_item else text


def _text(parent: Any) -> str:
    return "".join(map(_piece, _find(parent, "r", "t", "txbxContent", *CHARACTERS, *LAYOUTS)))


def _piece(element: Any) -> str:
    name = _name(element)
    if name == "txbxContent":
        return "\n".join(("", *_blocks(element), ""))
    if name == "t" or name in CHARACTERS:
        return CHARACTERS.get(name) or element.text or ""
    position = element.find(f"{W}rPr/{W}vertAlign")
    layout = LAYOUTS.get(name if position is None else position.get(f"{W}val"), "{}")
    text = _text(element)
    return text and layout.format(text)


def _table(table: Any) -> str:
    lines = []
    for row in _find(table, "tr"):
        cells = []
        for cell in _find(row, "tc"):
            cells.append(" ".join(" ".join(_blocks(cell)).split()).replace("|", "\\|"))
            if (span := cell.find(f"{W}tcPr/{W}gridSpan")) is not None:
                cells += [""] * (int(span.get(f"{W}val")) - 1)
        if any(cells):
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
