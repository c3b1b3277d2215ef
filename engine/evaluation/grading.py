"""Finds a reply's final answer, and compares it with the known one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from engine.evaluation.cases import Case

_FINAL = re.compile(r"final answer(?:(?: is)?[\s*_]*[:：]| is\b)[\s*_]*(.+)", re.IGNORECASE)
_BOXED = re.compile(r"\\(?:boxed|text)\{([^{}]*)\}")
_NUMBER = re.compile(r"[$€£]?(-?(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?)\s*%?")
# A comma before three digits groups thousands. Any other is a decimal comma.
_DECIMAL_COMMA = re.compile(r"\A([$€£]?-?(?:0(?=,)|\d+(?=,(?!\d{3}\b)))),(?=\d+(?:[ %]|\Z))")
_NUMBER_AND_UNIT = re.compile(rf"{_NUMBER.pattern}(?: (?!thousand|[mb]illion)[^\W\d]+){{1,2}}")
_CHOICE = re.compile(r"(?:option )?\(?([a-j])(?:[).:]|\Z)")
_ARTICLE = re.compile(r"\A(?:the|an?) ")


def final_answer(reply: str, case: Case) -> str:
    """In a form that is equal for equal answers; empty if the reply is."""
    lines = _FINAL.findall(reply) or reply.strip().splitlines() or [""]
    said, known = _plain(lines[-1]), [_plain(answer) for answer in case.answers]
    if all(re.fullmatch("[a-j]", answer) for answer in known) and (found := _CHOICE.match(said)):
        return found[1]
    if all(map(_NUMBER.fullmatch, known)) and (found := _NUMBER_AND_UNIT.fullmatch(said)):
        said = found[1]
    return _canonical(said)


def is_right(answer: str, case: Case) -> bool:
    return answer in {_canonical(_plain(known)) for known in case.answers}


def vote(answers: Sequence[str]) -> str:
    """The commonest answer. A tie goes to the earlier seat."""
    tally = Counter(filter(None, answers))
    return tally.most_common(1)[0][0] if tally else ""


def _plain(text: str) -> str:
    text = _BOXED.sub(r"\1", unicodedata.normalize("NFKC", text)).casefold().replace("−", "-")
    text = " ".join(text.split()).lstrip("*_`\"'“‘$ ").rstrip("*_`\"'”’$.! ")
    return _DECIMAL_COMMA.sub(r"\1.", _ARTICLE.sub("", text))


def _canonical(plain: str) -> str:
    number = _NUMBER.fullmatch(plain)
    return f"{Decimal(number[1].replace(',', '')).normalize():f}" if number else plain
