"""Hands ready-made components to discord.py.

Its own views keep callbacks in memory until a timeout or a restart. These say that they are
finished, so it stores nothing, and every click and submit is routed by its custom_id alone.
"""

import io
from typing import Any, Literal

import discord

from adapters.discord.components import Json
from adapters.discord.screens import Page


class _Layout(discord.ui.LayoutView):
    def __init__(self, components: list[Json]) -> None:
        super().__init__(timeout=None)
        self._ready_made = components
        self.stop()

    def to_components(self) -> list[Json]:
        return self._ready_made

    def has_components_v2(self) -> bool:
        return True


class ReadyModal(discord.ui.Modal):
    def __init__(self, payload: Json) -> None:
        super().__init__(title=payload["title"])
        self._ready_made = payload
        self.stop()

    def to_dict(self) -> Json:
        return self._ready_made


def message_arguments(page: Page, files_as: Literal["files", "attachments"]) -> dict[str, Any]:
    """For discord.py's methods that send, which take `files`, or edit, which take `attachments`."""
    files = [discord.File(io.BytesIO(content), name) for name, content in page.files.items()]
    arguments = {
        "view": _Layout(page.components),
        "allowed_mentions": discord.AllowedMentions.none(),
    }
    # An edit always names its files, so that those of the screen it replaces are dropped.
    return arguments | ({files_as: files} if files or files_as == "attachments" else {})
