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
    f"glpat-{_BODY}{{20,}}",
    *(f"{kind}k_live_[A-Za-z0-9]{{20,}}" for kind in "sr"),  # Stripe
    "A[KS]IA[A-Z2-7]{16}(?<!EXAMPLE)(?![A-Za-z0-9])",  # AWS
    rf"eyJ(?<!{_BODY}eyJ){_BODY}{{10,}}\.eyJ{_BODY}{{10,}}\.{_BODY}{{20,}}",  # a signed JWT
    # A Discord token starts with the bot's id in base64.
    *(
        rf"{_starting_a_word(first)}[DTjz]{_BODY}{{21,26}}\.{_BODY}{{6,7}}\.{_BODY}{{27,}}"
        for first in "MNO"
    ),
)
# These also begin names such as `fish_user_key_bindings`, so a long unbroken run must follow.
_DOUBTFUL = tuple(
    f"{_starting_a_word(prefix)}{_BODY}{{0,24}}?[A-Za-z0-9]{{20}}{_BODY}*"
    for prefix in ("sk-", "csk-", "xai-", "gsk_", "fish_", "hf_", "npm_", "gh[opsu]_")
)
_SECRET = "|".join(_CERTAIN + _DOUBTFUL)

# Digits tell a secret from a placeholder or a variable's name.
_RANDOM = r"(?=(?:[A-Za-z_+/-]{0,40}\d){3})(?=[\w+/-]{0,40}?[A-Za-z0-9]{12})[\w+/-]{16,}+=*(?!\()"
_NAME = "api.?key|access.key|token|secret|password"
_LABEL = rf"""(?i:bearer |authorization: \w{{1,9}} |(?:{_NAME})["']? ?[:=] ?["']?)"""
_LABELLED = (
    rf"({_LABEL}){_RANDOM}",
    r"(://[\w.%-]{0,64}:)(?=[^\s/@]{0,128}\d)[^\s/@${}<>]{6,128}(?=@)",
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\s?)[A-Za-z0-9+/=\s\\]{40,}(?<!\s)",
)


def mask(text: str, known: Iterable[str] = ()) -> str:
    """Also replace what its surroundings give away, as in a pasted trace or config file."""
    text = mask_keys(text, known)
    for pattern in _LABELLED:
        text = re.sub(pattern, rf"\1{MASK}", text, flags=re.ASCII)
    return text


def mask_keys(text: str, known: Iterable[str] = ()) -> str:
    """Replace the known secrets, and whatever has the shape of a key or token.

    That is enough for a model's words, whose made-up passwords belong to its examples.
    """
    for secret in sorted(known, key=len, reverse=True):
        if len(secret) >= SHORTEST_KNOWN:
            text = text.replace(secret, MASK)
    return re.sub(_SECRET, MASK, text)
