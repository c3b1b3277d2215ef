"""Takes a proposed change to the solution path out of a draft, as the draft streams."""

import re

from engine.council.prompts import PROPOSAL_TAG
from engine.council.untidy import as_line

LONGEST_PROPOSAL = 400
_OPENING, _CLOSING = f"<{PROPOSAL_TAG}>", f"</{PROPOSAL_TAG}>"
_TAG = re.compile(f"({_OPENING}|{_CLOSING})", re.IGNORECASE)


class ProposalFilter:
    def __init__(self) -> None:
        self._held = ""
        self._is_inside = False
        self._hidden: list[str] = []

    @property
    def proposal(self) -> str:
        return as_line("".join(self._hidden), LONGEST_PROPOSAL)

    def feed(self, piece: str) -> str:
        """What may be shown now. What could be the start of a tag is held back."""
        text, self._held = self._held + piece, ""
        before, mark, after = text.rpartition("<")
        if mark and any(tag[1:-1].startswith(after.lower()) for tag in (_OPENING, _CLOSING)):
            text, self._held = before, mark + after
        shown: list[str] = []
        for index, part in enumerate(_TAG.split(text)):
            if index % 2:
                self._is_inside = part.lower() == _OPENING
                self._hidden.append(" ")
            else:
                (self._hidden if self._is_inside else shown).append(part)
        return "".join(shown)

    def rest(self) -> str:
        return "" if self._is_inside else self._held
