"""Hides keys and tokens in text."""

import re
from collections.abc import Iterable

MASK = "[secret hidden]"
SHORTEST_KNOWN = 12
"""Shorter secrets, such as a local server's `lm-studio`, are also ordinary words."""

_BODY = "[A-Za-z0-9_-]"


def _starting_a_word(prefix: str) -> str:
    # Looking behind after the prefix, not before it, lets the regex engine skip ahead.
    return f"{prefix}(?<![A-Za-z0-9]{prefix})"


_CERTAIN = (
    f"sk-or-v1-{_BODY}{{12,}}",
    f"sk-ant-(?:api|admin|usr|oat|ort){_BODY}{{12,}}",
    f"{_starting_a_word('sk-')}(?:proj|svcacct|admin)-{_BODY}{{20,}}",
    f"AIza{_BODY}{{30,}}",
    _starting_a_word(r"AQ\.") + f"{_BODY}{{30,}}",
    rf"xox(?:e\.xox)?[abeprs]-[0-9]{_BODY}{{10,}}",
    f"xapp-[0-9]{_BODY}{{10,}}",
    f"github_pat_{_BODY}{{40,}}",
    # A Discord token starts with the bot's id in base64.
    *(
        rf"{_starting_a_word(first)}[DTjz]{_BODY}{{21,26}}\.{_BODY}{{6,7}}\.{_BODY}{{27,}}"
        for first in "MNO"
    ),
)
# These also begin names such as `fish_user_key_bindings`, so a long unbroken run must follow.
_DOUBTFUL = tuple(
    f"{_starting_a_word(prefix)}{_BODY}{{0,24}}?[A-Za-z0-9]{{20}}{_BODY}*"
    for prefix in ("sk-", "csk-", "xai-", "gsk_", "fish_", "hf_", "gh[opsu]_")
)
_SECRET = "|".join(_CERTAIN + _DOUBTFUL)


def mask(text: str, known: Iterable[str] = ()) -> str:
    """Replace the known secrets, and whatever has the shape of a key or token."""
    for secret in sorted(known, key=len, reverse=True):
        if len(secret) >= SHORTEST_KNOWN:
            text = text.replace(secret, MASK)
    return re.sub(_SECRET, MASK, text)
