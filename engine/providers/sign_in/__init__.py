"""Credentials that come from signing in."""

from engine.keys import Key
from engine.providers.sign_in.renewal import current_key
from engine.providers.table import PROVIDERS

__all__ = ["current_key", "is_terminal_only"]


def is_terminal_only(key: Key) -> bool:
    sign_ins = PROVIDERS[key.provider].sign_ins
    return any(sign_in.terminal_only and sign_in.id == key.method for sign_in in sign_ins)
