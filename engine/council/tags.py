"""Keeps Council's own tags out of a draft or an answer, as it streams."""

import re

from engine.council.prompts import PROPOSAL_TAG
from engine.council.untidy import as_line

LONGEST_PROPOSAL = 400
_TAG = re.compile(r'(</?council-[a-z-]{1,30}(?: label="[^"<\n]{0,100}")?>)', re.IGNORECASE)
_UNFINISHED_TAG = re.compile(r"/?council-[^>\n]{0,140}", re.IGNORECASE)


class TagFilter:
    """Hides a proposed change to the solution path, and drops the tags that small models copy
    from their prompt. A tag that is opened within a line is being talked about, and stays."""

    def __init__(self) -> None:
        self._held = ""
        self._is_inside = False
        self._at_line_start = True
        self._hidden: list[str] = []

    @property
    def proposal(self) -> str:
        return as_line("".join(self._hidden), LONGEST_PROPOSAL)

    def feed(self, piece: str) -> str:
        """What may be shown now. What could be the start of a tag is held back."""
        text, self._held = self._held + piece, ""
        if "<" not in text:
            return self._show(text)
        before, mark, after = text.rpartition("<")
        if "council-".startswith(after.removeprefix("/").lower()) or _UNFINISHED_TAG.fullmatch(
            after
        ):
            text, self._held = before, mark + after
        parts = enumerate(_TAG.split(text))
        return "".join(self._tag(part) if odd % 2 else self._show(part) for odd, part in parts)

    def rest(self) -> str:
        return "" if self._is_inside else self._held

    def _tag(self, tag: str) -> str:
        name, is_closing = tag.strip("</>").lower(), tag.startswith("</")
        if name == PROPOSAL_TAG:
            self._is_inside = not is_closing
            self._hidden.append(" ")
            return ""
        is_copied = is_closing or self._at_line_start
        return "" if is_copied else self._show(tag)

    def _show(self, text: str) -> str:
        if self._is_inside:
            self._hidden.append(text)
            return ""
        if text:
            self._at_line_start = text[-1] == "\n"
        return text
