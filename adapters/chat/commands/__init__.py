"""Every command and screen, written once for all platforms. A new module joins the list below."""

from adapters.chat.commands import (
    answer,
    ask,
    history,
    leavers,
    more,
    privacy,
    provenance,
    retry_later,
    setup,
    solution_path,
    welcome,
)
from adapters.chat.commands import admin, admin_access, admin_channels, caps, councils, rating, usage
from adapters.chat.handlers import Handlers

HANDLERS = Handlers.joined(
    ask.handlers,
    answer.handlers,
    more.handlers,
    provenance.handlers,
    solution_path.handlers,
    history.handlers,
    retry_later.handlers,
    setup.handlers,
    councils.handlers,
    caps.handlers,
    usage.handlers,
    rating.handlers,
    admin.handlers,
    admin_access.handlers,
    admin_channels.handlers,
    privacy.handlers,
    leavers.handlers,
    welcome.handlers,
)
