"""Every command and screen, written once for all platforms. A new module joins the list below."""

from adapters.chat.commands import (
    admin,
    admin_access,
    admin_channels,
    answer,
    ask,
    caps,
    councils,
    history,
    leavers,
    more,
    privacy,
    provenance,
    rating,
    retry_later,
    setup,
    solution_path,
    usage,
    welcome,
)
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
