"""Tells somebody, privately, that they typed a key where it does not belong."""

import re

from adapters.chat.context import Context
from adapters.chat.scope import MINE
from adapters.chat.ui import Button, action
from engine.masking import MASK, mask

FEWEST_OTHER_WORDS = 4
UNPREFIXED_KEY = re.compile(r"\b(?=\w{0,31}[a-z])(?=\w{0,31}[A-Z])(?=\w{0,31}\d)[A-Za-z0-9]{32}\b")
"""The shape of Mistral's keys. Other ids share it, so it counts only when nearly alone."""


def masked(context: Context, text: str) -> str:
    safe = mask(text, (*context.council.means.secrets, *context.secrets))
    doubtful = UNPREFIXED_KEY.sub(MASK, safe)
    return doubtful if is_just_a_key(doubtful) else safe


def is_just_a_key(masked_text: str) -> bool:
    """Such as "my key is ...", which is an attempt at set-up and no question."""
    rest = masked_text.replace(MASK, " ")
    return rest != masked_text and len(rest.split()) < FEWEST_OTHER_WORDS and len(rest) < 40


async def warn_of_leak(context: Context) -> None:
    delete = " Delete your message too: others may read it." if context.turn.message_id else ""
    await context.say(
        "That held something that looks like a key or token. Council did not keep it or send it "
        f"to a model, but it has passed through chat, so rotate it with its provider.{delete} "
        "To give Council a key, use the private form.",
        Button("Add a key", action("key_form", MINE)),
    )
