"""Parts the judge's answer from the verdict that follows it, and checks the verdict's quotes."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic_core import from_json

from engine.council.prompts import VERDICT_CLOSING, VERDICT_OPENING
from engine.council.untidy import as_line, as_list
from engine.snapshot import Call, Claim, Evidence, Verdict

OPENING, CLOSING = re.escape(VERDICT_OPENING), re.escape(VERDICT_CLOSING)
MOST_CLAIMS = 8
LONGEST_LINE = 300
_MAYBE_OPENING = re.compile(r"\s*(?:`{1,3}\w{0,4}\s*)?(?:\[/?[A-Z-]{0,12})?\Z")
_LONGEST_OPENING = 48
_TRAILER = re.compile(rf"{OPENING}\s*(?:```\w*\s*)?(?=\{{|{CLOSING}|\Z)")
_OUR_TAG = re.compile(f"{OPENING}|{CLOSING}")
_MISUSED_TAG = re.compile(f"^{OPENING}|{CLOSING}", re.MULTILINE)
"""Around prose, where the verdict's JSON should have been."""
_FENCE_AT_END = re.compile(r"```\w*\s*\Z")
_NOT_WORDS = re.compile(r"[\W_]+")
_LABEL = re.compile(r"(?:draft\s+)?([A-H])", re.IGNORECASE)
_NAMED_DRAFTS = re.compile(r"\b[Dd]rafts? ([A-H](?:(?:,? and |, | or )[A-H])*)\b")


class AnswerFilter:
    """Lets the answer through as it streams, and holds back what may be the verdict."""

    def __init__(self) -> None:
        self._held = ""
        self._has_begun = False
        self._has_ended = False

    def feed(self, piece: str) -> str:
        if self._has_ended:
            return ""
        text, *after_tag = _OUR_TAG.split(self._held + piece, maxsplit=1)
        self._has_ended = bool(after_tag)
        if not self._has_begun:
            text = text.lstrip()
        tail = _MAYBE_OPENING.search(text, max(0, len(text) - _LONGEST_OPENING))
        assert tail
        ready, self._held = text[: tail.start()], text[tail.start() :]
        self._has_begun = self._has_begun or bool(ready)
        return ready


def split_reply(reply: str) -> tuple[str, str | None]:
    """The answer, and the verdict's JSON if the judge got that far."""
    found = _TRAILER.search(reply)
    if not found:
        return _clean(reply), None
    answer = reply[: found.start()]
    trailer, _, after = reply[found.end() :].partition(VERDICT_CLOSING)
    if answer.count("```") % 2 and _FENCE_AT_END.search(answer[-_LONGEST_OPENING:]):
        answer = answer[: answer.rindex("```")]  # the judge fenced its verdict
        after = after.strip().removeprefix("```")
    return "\n\n".join(filter(None, (_clean(answer), _clean(after)))), trailer


def _clean(answer: str) -> str:
    return _MISUSED_TAG.sub("", answer).strip()


def read_verdict(trailer: str | None, drafts: Mapping[str, Call]) -> Verdict | None:
    """`drafts` are by label. Whatever is malformed is left out."""
    try:
        said = from_json((trailer or "").strip().removesuffix("```"), allow_partial=True)
    except ValueError:
        return None
    if not isinstance(said, dict) or not isinstance(said.get("agreed"), list):
        return None
    claims = [
        Claim(
            text=text,
            support=_evidence(claim.get("support"), drafts),
            dispute=_evidence(claim.get("dispute"), drafts),
        )
        for claim in as_list(said.get("claims"))[:MOST_CLAIMS]
        if isinstance(claim, dict) and (text := _line(claim.get("claim"), drafts))
    ]
    return Verdict(
        drafts=len(drafts),
        agreed=_seats(said["agreed"], drafts),
        used=_seats(said.get("used"), drafts),
        dissent=_line(said.get("dissent"), drafts),
        claims=tuple(claims),
    )


def _draft(label: Any, drafts: Mapping[str, Call]) -> Call | None:
    found = _LABEL.fullmatch(str(label).strip())
    return drafts.get(found[1].upper()) if found else None


def _seats(labels: Any, drafts: Mapping[str, Call]) -> tuple[str, ...]:
    return tuple(
        sorted({call.seat for label in as_list(labels) if (call := _draft(label, drafts))})
    )


def _line(text: Any, drafts: Mapping[str, Call]) -> str:
    """One short line, with seats' names in place of the labels that only the judge saw."""

    def seat(label: re.Match[str]) -> str:
        return drafts[label[0]].seat if label[0] in drafts else label[0]

    line = as_line(text, LONGEST_LINE)
    return _NAMED_DRAFTS.sub(lambda named: re.sub("[A-H]", seat, named[1]), line)


def _evidence(quotes: Any, drafts: Mapping[str, Call]) -> tuple[Evidence, ...]:
    by_label = quotes if isinstance(quotes, dict) else dict.fromkeys(map(str, as_list(quotes)), "")
    return tuple(
        Evidence(seat=call.seat, quote=_found_in(call.text, str(quote)))
        for label, quote in by_label.items()
        if (call := _draft(label, drafts))
    )


def _found_in(draft: str, quote: str) -> str:
    """The draft's own words, found regardless of case, spacing and Markdown marks."""
    words = [word for word in _NOT_WORDS.split(quote[:LONGEST_LINE]) if word]
    if not words:
        return ""
    pattern = r"[\W_]+".join(map(re.escape, words))
    start, end = (r"(?<![A-Za-z0-9])", r"(?![A-Za-z0-9])" * (len(quote) <= LONGEST_LINE))
    found = re.search(start + pattern + end, draft, re.IGNORECASE)
    return " ".join(found[0].split()) if found else ""
