"""Just enough of Markdown's structure to tell code from prose, quickly enough for every write.

A fence inside a list or a quote is moved out to the margin. Every renderer then agrees on where
code starts and ends, and the code is copied out without the list's indentation.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from engine.wording import printable

ZERO_WIDTH = "\u200b"
LONGEST_LABEL = 200

OPENER = re.compile(
    r"^(?P<margin>[ \t>]*+)(?P<bullet>(?:[-*+]|\d{1,9}[.)])[ \t]++)?"
    r"(?P<marker>`{3,}+(?![^\n`]*`)|~{3,}+)(?P<info>.*)\n?",
    re.MULTILINE,
)
TABLE = re.compile(
    r"^(?P<head>(?=[^\n|]*\|).+\n"
    r"(?=[^\n|]*\|)[ \t]*+\|?[ \t]*+:?-++:?[ \t]*+(?:\|[ \t]*+:?-++:?[ \t]*+)*\|?[ \t]*+(?:\n|\Z))"
    r"(?P<rows>(?:(?=[^\n|]*\|).+\n?)*)",
    re.MULTILINE,
)
ESCAPE_OR_CODE = r"\\[!-~]|(?<!`)(?P<ticks>`++).+?(?<!`)(?P=ticks)(?!`)"
INLINE = re.compile(ESCAPE_OR_CODE)
WEB_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE)
IMAGE = re.compile(rf"!\[([^\[\]\n]{{0,{LONGEST_LABEL}}})\]\(")
MARKUP = re.compile(
    r"(?P<url>https?://[\w./?=&%#:~+-]+)"
    r"|[\\`*~\[\]|<]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)"
    r"|^(?P<before>[ \t]*(?:\d+(?=[.)](?:\s|$)))?)(?:[#>+=-]|(?<=\d)[.)])",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Prose:
    source: str


@dataclass(frozen=True, slots=True)
class Table:
    head: str
    """The header line and the rule under it."""
    rows: str

    @property
    def source(self) -> str:
        return self.head + self.rows


@dataclass(frozen=True, slots=True)
class Code:
    marker: str
    info: str
    body: str
    is_closed: bool

    @property
    def opener(self) -> str:
        return f"{self.marker}{self.info}\n"

    @property
    def source(self) -> str:
        return self.opener + self.body + (f"{self.marker}\n" if self.is_closed else "")


Block = Prose | Table | Code


def blocks(markdown: str) -> list[Block]:
    text = printable(markdown)
    found: list[Block] = []
    start = 0
    has_fences = "```" in text or "~~~" in text
    while has_fences and (opener := OPENER.search(text, start)):
        found += _prose_and_tables(text[start : opener.start()])
        if opener["bullet"]:
            found.append(Prose(f"{opener['margin']}{opener['bullet']}\n"))
        code, start = _read_code(text, opener)
        found.append(code)
    found += _prose_and_tables(text[start:])
    return found


def _prose_and_tables(text: str) -> Iterator[Prose | Table]:
    start = 0
    for table in TABLE.finditer(text) if "|" in text else ():
        if table.start() > start:
            yield Prose(text[start : table.start()])
        yield Table(table["head"], table["rows"])
        start = table.end()
    if start < len(text):
        yield Prose(text[start:])


def _read_code(text: str, opener: re.Match[str]) -> tuple[Code, int]:
    marker, info, start = opener["marker"], opener["info"], opener.end()
    quotes = opener["margin"].count(">")
    indent = len(opener["margin"].rpartition(">")[2]) + len(opener["bullet"] or "")
    quoted = rf"(?:[ \t]*>){{{quotes}}}" if quotes else ""
    margin = rf"^{quoted}[ \t]{{0,{indent}}}"
    ending = rf"{margin} {{0,3}}{marker[0]}{{{len(marker)},}}+[ \t]*+$\n?"
    if quotes:
        ending += rf"|^(?!{quoted}|\Z)"
    closer = re.compile(ending, re.MULTILINE).search(text, start)
    body = text[start : closer.start() if closer else None]
    if quotes or indent:
        body = re.sub(margin, "", body, flags=re.MULTILINE)
    return Code(marker, info, body, closer is not None), closer.end() if closer else len(text)


def closed(markdown: str) -> str:
    """The text with its last fence closed, if that was left open."""
    match blocks(markdown):
        case [*_, Code(is_closed=False, marker=marker)]:
            return markdown + ("" if markdown.endswith("\n") else "\n") + marker
    return markdown


def rewrite(text: str, prose: Callable[[str], str], code: Callable[[str], str] = str) -> str:
    """Change the prose and the code spans of some lines, each in its own way."""
    pieces = []
    start = 0
    for match in INLINE.finditer(text) if "`" in text else ():
        if match["ticks"]:
            pieces += [prose(text[start : match.start()]), code(match[0])]
            start = match.end()
    return "".join(pieces) + prose(text[start:])


def without_images(prose: str) -> str:
    """Turn images into links, which load nothing until they are clicked."""
    if "![" not in prose:
        return prose
    linked = IMAGE.sub(lambda image: f"[{image[1] or 'image'}](", prose)
    return linked.replace("![", f"!{ZERO_WIDTH}[")


def literal(text: str) -> str:
    """Markdown that shows the text as it is. Web addresses stay whole, so they still work."""

    def escape(match: re.Match[str]) -> str:
        return match["url"] or f"{match['before'] or ''}\\{match[0][-1]}"

    return MARKUP.sub(escape, printable(text))
