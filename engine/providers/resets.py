"""When a rate limit ends, wherever the provider chose to say so."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from email.utils import parsedate_to_datetime
from zoneinfo import ZoneInfo

DAY = 86_400
LONGEST_WAIT = 32 * DAY
_NUMBER = r"\d{1,15}(?:\.\d{1,15})?"
_PART = rf"({_NUMBER}) ?(ms|h|m|s)"
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def seconds_to_wait(headers: Mapping[str, str], words: str, now: float) -> float | None:
    """`headers` has lower-case names, and `words` is the whole error body in lower case."""
    if re.search(r'"quotaid":"[^"]{0,200}perday', words):
        # Gemini's retryDelay stays under a minute even when the day's quota is gone.
        return _until_midnight(ZoneInfo("America/Los_Angeles"), now)
    stated = _retry_after(headers, now)
    reset = _reset(headers.get("x-ratelimit-reset", ""), now)
    if is_daily_free_cap(words):
        stated = reset or _until_midnight(UTC, now)
    for wait in (stated, reset, _in_words(words), _emptied_bucket(headers)):
        if wait is not None:
            return min(max(wait, 0), LONGEST_WAIT)
    return None


def is_daily_free_cap(words: str) -> bool:
    return "free-models-per-day" in words or "openrouter_free_tier_daily" in words


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(_NUMBER, text) else None


def _duration(text: str) -> float | None:
    """Reads `48`, `345ms` or `2m59.5s`."""
    parts = re.findall(_PART, text)
    return sum(float(count) * _UNITS[unit] for count, unit in parts) if parts else _number(text)


def _retry_after(headers: Mapping[str, str], now: float) -> float | None:
    if (milliseconds := _number(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    try:
        return parsedate_to_datetime(value).timestamp() - now
    except (ValueError, OverflowError):
        return _number(value)


def _reset(value: str, now: float) -> float | None:
    """OpenRouter gives epoch milliseconds; other servers, epoch seconds or a wait."""
    number = _number(value)
    if number is None or number < 1e9:
        return number
    return (number / 1000 if number > 1e11 else number) - now


def _in_words(words: str) -> float | None:
    found = re.search(rf"(?:try again|retry) (?:in|after) ((?:{_PART}){{1,3}})", words)
    found = found or re.search(rf'"retry(?:delay|_after)":"?({_NUMBER})', words)
    return _duration(found[1]) if found else None


def _emptied_bucket(headers: Mapping[str, str]) -> float | None:
    waits = (
        _duration(headers.get(name.replace("remaining", "reset"), ""))
        for name, left in headers.items()
        if name.startswith("x-ratelimit-remaining-") and left == "0"
    )
    return max(filter(None, waits), default=None)


def _until_midnight(zone: tzinfo, now: float) -> float:
    tomorrow = datetime.fromtimestamp(now, zone) + timedelta(days=1)
    return tomorrow.replace(hour=0, minute=0, second=0, microsecond=0).timestamp() - now
