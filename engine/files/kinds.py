"""What a file is, from its first bytes and its name."""

import re
from pathlib import PurePath
from typing import Literal

from engine.errors import CouncilError

Kind = Literal["text", "image", "pdf", "docx"]

SIGNATURES: dict[Kind, bytes] = {
    "image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP|BM.{4}\0{4}|II\*\0|MM\0\*",
    "pdf": rb"(?:\xef\xbb\xbf)?\s*%PDF-",
    "docx": rb"PK\x03\x04",
}
OLD_OR_LOCKED_OFFICE_FILE = b"\xd0\xcf\x11\xe0"
WEB_PAGE = re.compile(rb"<(?:!doctype html|html|head|body)\b", re.IGNORECASE)
PROMISES = {
    **dict.fromkeys(("png", "jpg", "jpeg", "gif", "webp", "bmp", "tif", "tiff"), "an image"),
    "pdf": "a PDF",
    "docx": "a Word document",
}
UNSUPPORTED = {
    ("a spreadsheet", 'Save the sheet as "CSV UTF-8"'): ("xlsx", "xlsm", "xls", "ods", "numbers"),
    ("a presentation", "Export it as a PDF"): ("pptx", "ppt", "odp"),
    ("a document", "Save it as DOCX or PDF"): (
        "doc",
        "docm",
        "dotx",
        "odt",
        "pages",
        "rtf",
        "epub",
    ),
    ("a picture", "Save it as JPEG or PNG"): ("heic", "heif", "avif", "psd"),
    ("an archive", "Unpack it, pick the files that matter"): (
        "zip",
        "gz",
        "tgz",
        "tar",
        "7z",
        "rar",
    ),
    ("a recording", "Make a transcript"): ("mp3", "m4a", "wav", "ogg", "mp4", "mov", "webm"),
}


def kind_of(name: str, data: bytes) -> Kind:
    """The content decides, so a JPEG named .png is read. Anything else is tried as text."""
    if not data:
        raise CouncilError(f"{name} is empty. Check the file and attach it again.")
    suffix = PurePath(name).suffix.lower().removeprefix(".")
    for (what, fix), suffixes in UNSUPPORTED.items():
        if suffix in suffixes:
            raise CouncilError(
                f"{name} is {what} in a format that Council cannot read. {fix} and attach that."
            )
    for kind, signature in SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return kind
    if data.startswith(OLD_OR_LOCKED_OFFICE_FILE):
        raise CouncilError(
            f"{name} is encrypted with a password, or in an old Office format. "
            "Save a copy as DOCX or PDF, without a password, and attach that."
        )
    if suffix not in PROMISES:
        return "text"
    if WEB_PAGE.search(data, 0, 1024):
        raise CouncilError(
            f"{name} is a web page (HTML), not {PROMISES[suffix]}: a sign-in page may have come in "
            "its place. Download it again. In Slack, check that the app has the files:read scope."
        )
    raise CouncilError(
        f"{name} is named as {PROMISES[suffix]} but is not one, or is damaged. "
        "Save it again and attach the new copy."
    )
