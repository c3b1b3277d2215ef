"""Every command and screen, written once for all platforms. A new module joins the list below."""

from adapters.chat.commands import answer, ask, retry_later, setup, welcome
from adapters.chat.handlers import Handlers

HANDLERS = Handlers.joined(
    ask.handlers,
    answer.handlers,
    retry_later.handlers,
    setup.handlers,
    welcome.handlers,
)
