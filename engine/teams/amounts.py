"""Caps as people type them, and as they read them."""

import re
from collections.abc import Mapping
from decimal import Decimal

from engine.errors import CouncilError
from engine.funding.rules import Caps
from engine.wording import count, money

CAP_NAMES = {
    "per_run": "Dollars per run",
    "daily_questions": "Questions per day",
    "daily": "Dollars per day",
    "monthly": "Dollars per month",
}
NO_CAP = ("", "none", "no cap", "off", "unlimited")
LARGEST = 1_000_000
_SIGN = re.compile(r"^(?:us)?\$|^usd|(?:\$|usd|dollars?)$")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]{1,6})?")
_PLAIN = re.compile(r"[0-9]+(?:\.[0-9]{0,6}|,[0-9]{1,2})?|\.[0-9]{1,6}")

CapChanges = dict[str, Decimal | int | None]


def read_caps(typed: Mapping[str, str]) -> CapChanges:
    """Takes texts named as the fields of Caps. A blank one is no cap."""
    return {name: _read(name, text.strip().lower()) for name, text in typed.items()}


def _read(name: str, text: str) -> Decimal | int | None:
    if text in NO_CAP:
        return None
    if name == "daily_questions":
        number = _number(text)
        if number is not None and number == int(number):
            return int(number)
        kind = "a whole number such as 25"
    elif (number := _number(_SIGN.sub("", text).strip())) is not None:
        return number
    else:
        kind = "an amount such as 2, $2 or 2.50"
    raise CouncilError(
        f"{CAP_NAMES[name]} takes {kind}, from 0 to {LARGEST:,}, or none. Nothing was changed."
    )


def _number(text: str) -> Decimal | None:
    if _GROUPED.fullmatch(text):
        number = Decimal(text.replace(",", ""))
    elif _PLAIN.fullmatch(text):
        number = Decimal(text.replace(",", "."))
    else:
        return None
    return number if number <= LARGEST else None


def as_typed(caps: Caps) -> dict[str, str]:
    return {name: "" if cap is None else f"{Decimal(cap):f}" for name, cap in caps}


def caps_in_words(caps: Caps, *, shared: bool) -> str:
    daily = [
        *([] if caps.daily_questions is None else [count(caps.daily_questions, "question")]),
        *([] if caps.daily is None else [money(caps.daily)]),
    ]
    parts = (
        "" if caps.per_run is None else f"{money(caps.per_run)} per run",
        f"{' and '.join(daily)} per {'member per ' * shared}day" if daily else "",
        "" if caps.monthly is None else f"{money(caps.monthly)} per month",
    )
    return ", ".join(filter(None, parts)) or "no caps"
