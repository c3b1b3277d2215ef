"""Credentials that come from signing in."""

from engine.keys import Key
from engine.providers.http import Http
from engine.providers.table import PROVIDERS


def is_terminal_only(key: Key) -> bool:
    sign_ins = PROVIDERS[key.provider].sign_ins
    return any(sign_in.terminal_only and sign_in.id == key.method for sign_in in sign_ins)


async def fresh_key(http: Http, key: Key) -> Key:
    """The same object, unless its secret had to be renewed."""
    return key
