"""The private screens for keys, seats, Smart setup, Boost and saved defaults.

Every action takes a scope as its first argument, and is authorised by it afresh.
"""

from adapters.chat.commands.setup import (
    boost,
    defaults,
    key_forms,
    keys,
    models,
    plan,
    seat,
    seats,
)
from adapters.chat.handlers import Handlers

handlers = Handlers.joined(
    *(part.handlers for part in (keys, key_forms, seats, seat, models, plan, boost, defaults))
)
