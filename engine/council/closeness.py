"""Finds earlier answers that are close to a question, with no model and next to no CPU."""

import asyncio
import re
import time
from array import array
from collections import Counter
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from engine.conversation import QUESTION_GIST
from engine.snapshot import Snapshot
from engine.store.search import Found, Search

MOST_ANSWERS = 200
MOST_AUDIENCES = 128
MOST_CANDIDATES = 12
FEWEST_SHARED = 2
CLOSE = 0.4
"""The share of the shorter question's terms that the other must have too."""
ENOUGH_TERMS = 15
"""A longer question counts as having this many, or no two long ones would ever be close."""
RARE_ENOUGH = 8
COMMON = 0.2
"""A term in more than this share of a channel's questions, and more than RARE_ENOUGH, is noise."""
SAME_TEMPLATE = 0.7
OVERLAP = 60
"""Seconds that each refresh reads again, for runs that were stored a while after they ended."""

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")  # Chinese and Japanese have no spaces
_FILLER = """
about after again all also and any are been before best better between both but can could council
did does don for from get give good had has have help her here him his how into its just know like
make many may more most much need not now one only other our out over please question she should
some tell than that the their them then there these they thing think this those use used using
very want was way were what when where which while who why will with without would you your
"""
FILLER = frozenset(_FILLER.split())


class _Entry(NamedTuple):
    conversation: str
    created_at: float
    terms: "array[int]"


@dataclass
class _Index:
    entries: dict[str, _Entry] = field(default_factory=dict)
    read_at: float = 0
    reading: asyncio.Lock = field(default_factory=asyncio.Lock)


class Indexes:
    """The hashed terms of each audience's latest questions. The text itself is always read from
    the store again, so what was erased is never found."""

    def __init__(self) -> None:
        self._indexes: dict[str, _Index] = {}

    async def close_to(self, run: Snapshot, search: Search) -> list[Found]:
        """Closest first."""
        question, audience = run.question.text[:QUESTION_GIST], run.question.place.audience
        if len(terms := _terms(question)) < FEWEST_SHARED:
            return []
        index = await self._index(audience, search)
        if not (closest := _closest(terms, index, run.conversation)):
            return []
        results = await search.in_audience(
            audience, exclude_conversation=run.conversation, among=closest, limit=len(closest)
        )
        found = [one for one in results.found if not _is_twin(question, one.digest.question)]
        return sorted(found, key=lambda one: closest.index(one.run_id))

    async def _index(self, audience: str, search: Search) -> _Index:
        wanted_at = time.time()
        index = self._indexes[audience] = self._indexes.pop(audience, _Index())
        if len(self._indexes) > MOST_AUDIENCES:
            del self._indexes[next(iter(self._indexes))]
        async with index.reading:
            if index.read_at <= wanted_at:  # questions that arrive together share one read
                await _refresh(index, audience, search)
        return index


async def _refresh(index: _Index, audience: str, search: Search) -> None:
    now, entries = time.time(), index.entries
    results = await search.in_audience(
        audience,
        ended_after=index.read_at and index.read_at - OVERLAP,
        known=entries,
        limit=MOST_ANSWERS,
    )
    for found in results.found:
        terms = _terms(" ".join((found.digest.question, *found.digest.tags)))
        entries[found.run_id] = _Entry(found.conversation, found.created_at, array("I", terms))
    if len(entries) > MOST_ANSWERS:
        for run_id in sorted(entries, key=lambda key: entries[key].created_at)[:-MOST_ANSWERS]:
            del entries[run_id]
    index.read_at = now


def _terms(text: str) -> set[int]:
    """Stems, roughly: "retry" and "retries" are one."""
    return {
        hash(word.rstrip("seiy")[:6]) & 0xFFFFFFFF
        for word in set(_WORD.findall(text.casefold())) - FILLER
        if (len(word) > 2 or word >= "\u3040") and not word.isdigit()
    }


def _closest(terms: set[int], index: _Index, conversation: str) -> list[str]:
    others = {key: e for key, e in index.entries.items() if e.conversation != conversation}
    shared = {key: both for key, e in others.items() if (both := terms.intersection(e.terms))}
    uses = Counter(term for both in shared.values() for term in both)
    noise = {term for term, used in uses.items() if used > max(RARE_ENOUGH, COMMON * len(others))}
    scores = []
    for key, both in shared.items():
        telling, entry = len(both - noise), others[key]
        score = telling / min(len(terms), len(entry.terms), ENOUGH_TERMS)
        if telling >= FEWEST_SHARED and score >= CLOSE:
            scores.append((score, entry.created_at, key))
    return [key for *_, key in sorted(scores, reverse=True)[:MOST_CANDIDATES]]


def _is_twin(question: str, earlier: str) -> bool:
    """The same question, whose asker wants a fresh look, or one template filled in differently."""
    ours, theirs = _WORD.findall(question.casefold()), _WORD.findall(earlier.casefold())
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    return ours == theirs or (
        matcher.ratio() >= SAME_TEMPLATE
        and any(
            step == "replace" and set(ours[a:b]) - FILLER and set(theirs[c:d]) - FILLER
            for step, a, b, c, d in matcher.get_opcodes()
        )
    )
