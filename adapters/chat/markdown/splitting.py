"""Divide long Markdown into messages.

A part ends at the first good break after it is nearly full, not at the last one that fits. The
choice then depends only on text already seen, so nothing that was streamed has to be taken back.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from adapters.chat.markdown.unfinished import without_unfinished
from adapters.chat.outbound import Dialect
from engine.markdown import OPENER, ZERO_WIDTH, Code, Table, blocks, closed

LARGEST_MESSAGE = 1 << 14
SHARES = 50
# Each kind of break, and the shares of a message that are still free when it becomes good enough.
BREAKS = (
    (8, re.compile(r"(?<=\n\n)")),
    (5, re.compile(r"(?<=\n)")),
    (3, re.compile(r"(?<=[.!?] )|(?<=[。！？])")),
    (1, re.compile(r"(?<= )")),
)
BREAKS_TRIED = 8
HEADING = re.compile(r"#{1,6} |\*\*.*\*\*:?$")
JOINER = "\u200d"


def excerpt(text: str, length: int) -> str:
    """One line of at most `length` characters, cut at a word where one is near."""
    line = " ".join(text.split(maxsplit=length)[:length])
    if len(line) <= length:
        return line
    space = line.rfind(" ", length * 3 // 4, length)
    return line[: space if space > 0 else length - 1] + "…"


def split(markdown: str, dialect: Dialect) -> list[str]:
    """Prepared parts that each fit a message, with fences and table headers carried over."""
    return Splitter(dialect).split(markdown)


@dataclass(frozen=True)
class _Bookmark:
    parts: tuple[str, ...] = ()
    basis: str = ""
    """The text that decided those parts. They stand for as long as the text starts with it."""
    start: int = 0
    lead: str = ""
    last_length: int = LARGEST_MESSAGE


class Splitter:
    """Splits a growing text again and again, and measures its finished parts only once."""

    def __init__(self, dialect: Dialect) -> None:
        self._prepare = dialect.prepare
        self._ruler = _Ruler(dialect)
        self._bookmark = _Bookmark()

    def split(self, markdown: str) -> list[str]:
        text = "".join(block.source for block in blocks(markdown))
        if not text.startswith(self._bookmark.basis):
            self._bookmark = _Bookmark()
        mark, ruler = self._bookmark, self._ruler
        parts, start, lead, cut = list(mark.parts), mark.start, mark.lead, mark.last_length
        decided = None
        while start < len(text):
            source = lead + text[start : start + ruler.window + 1]
            cut = ruler.cut(source, len(lead), guess=cut)
            start += cut - len(lead)
            if start >= len(text):
                parts.append(self._prepare(source))
                break
            parts.append(self._prepare(closed(source[:cut])))
            next_line, newline, _ = text[start : start + ruler.capacity].partition("\n")
            seen = start + len(next_line + newline)
            lead, skipped = _carry_over(source[:cut], next_line)
            start += skipped
            if len(lead) > ruler.capacity // 4 or not ruler.fits(lead + "x", SHARES // 4):
                # A header or info string this long would leave no room for what it introduces.
                lead = lead[:3] + "\n" if OPENER.match(lead) else ""
            if newline or len(next_line) == ruler.capacity:
                decided = len(parts), seen, start, lead, cut
        if decided:
            count, seen, start, lead, cut = decided
            self._bookmark = _Bookmark(tuple(parts[:count]), text[:seen], start, lead, cut)
        return [part.lstrip("\n").rstrip() for part in parts if part.strip()]


def _carry_over(part: str, next_line: str) -> tuple[str, int]:
    """What the next part must start with, and how much of the next line this part has covered."""
    is_mid_line = not part.endswith("\n")
    match blocks(part)[-1]:
        case Code(is_closed=False) as code:
            if is_mid_line:
                return code.opener, int(not next_line)
            return ("", len(next_line) + 1) if next_line == code.marker else (code.opener, 0)
        case Table(head=head) if "|" in next_line and not is_mid_line:
            return head, 0
    return ZERO_WIDTH if is_mid_line and OPENER.match(next_line) else "", 0


def _is_good_ending(part: str) -> bool:
    if without_unfinished(part) != part:
        return False
    match blocks(part)[-1]:
        case Code() as code:
            return code.is_closed or bool(code.body)
        case Table(rows=rows):
            return bool(rows)
    line = part.rstrip().rpartition("\n")[2]
    return not HEADING.match(line) and not (line.startswith("|") and not part.endswith("\n\n"))


class _Ruler:
    """Measures text the way that a dialect does, which may be in bytes or in blocks."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.capacity = bisect_left(
            range(1, LARGEST_MESSAGE), True, key=lambda size: not dialect.fits("x" * size)
        )
        # Preparing can shorten text, but a part is never sought further ahead than this.
        self.window = 2 * self.capacity
        # A heading, so that a share is also one block where blocks are counted.
        self.share = "\n# ".ljust(self.capacity // SHARES, "x")

    def fits(self, source: str, free_shares: int = 0) -> bool:
        room = self.share * free_shares
        return len(source) + len(room) <= self.window and self.dialect.fits(
            self.dialect.prepare(closed(source)) + room
        )

    def fitting(self, source: str, lengths: Sequence[int], free_shares: int = 0) -> int:
        """How many of these rising lengths give a start of `source` that fits."""
        return bisect_left(lengths, True, key=lambda end: not self.fits(source[:end], free_shares))

    def cut(self, source: str, lead: int, guess: int) -> int:
        # Starting from the last part's length keeps many small parts as cheap as a few large ones.
        best = lead + guess * 5 // 4 + 2
        while best < len(source) and self.fits(source[:best]):
            best *= 2
        best = min(best, len(source))
        reach = lead + 1
        for free_shares, pattern in BREAKS:
            if self.fits(source[:best], free_shares):
                return best
            breaks = [found.end() for found in pattern.finditer(source, reach + 1, best)]
            early = self.fitting(source, breaks, free_shares)
            reach = breaks[early - 1] if early else reach
            tried = breaks[early : early + BREAKS_TRIED]
            best = next((end for end in tried if _is_good_ending(source[:end])), best)
        if self.fits(source[:best]):
            return best
        reach += self.fitting(source, range(reach + 1, best))
        whole = len(without_unfinished(source[:reach]))
        if whole > lead and (whole > reach // 2 or _is_good_ending(source[:whole])):
            return whole
        space = source.rfind(" ", max(lead, reach - len(self.share)), reach)
        return space + 1 if space > 0 else _between_characters(source, reach, lead + 1)


def _between_characters(text: str, position: int, least: int) -> int:
    """Step back from inside an accented letter or a joined emoji."""
    for at in range(position, max(least, position - 16), -1):
        if JOINER not in text[at - 1 : at + 1] and unicodedata.category(text[at]) not in (
            "Mn",
            "Sk",
        ):
            return at
    return position
