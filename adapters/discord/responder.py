"""The private replies to one interaction, and its acknowledgement."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

import discord

from adapters.chat.outbound import ContentRefused, WriteFailed
from adapters.chat.ui import notice
from adapters.discord.components import Json
from adapters.discord.failures import as_write_failure
from adapters.discord.screens import PRIVATE_MARK, Page, private_pages
from adapters.discord.views import ReadyModal, message_arguments

log = logging.getLogger(__name__)

WAIT_FOR_A_FORM = 1.8
"""Discord allows 3 s, and a modal can only be the first response, so deferring is put off."""
WAIT_FOR_A_SCREEN = 0.3
"""Where no modal can follow, only long enough for a quick screen to be the one response."""

REFUSED = (
    "Discord refused to show this: a file is too large, or this server's filters stopped it. "
    "Try the same in a direct message with Council, or tell the operator."
)


class Responder:
    """Use it as a context manager. A reply that fails is logged, since nobody can be told."""

    def __init__(self, interaction: discord.Interaction[Any], patience: float) -> None:
        self._interaction = interaction
        self._patience = patience
        self._lock = asyncio.Lock()
        self._is_hurried = asyncio.Event()
        self._has_responded = False
        self._is_thinking = False  # Discord is showing a private placeholder
        self._on_private_screen = _is_private_screen(interaction.message)

    async def __aenter__(self) -> "Responder":
        self._deadline = asyncio.create_task(self._acknowledge_in_time())
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is asyncio.CancelledError:
            self._deadline.cancel()
            return
        self.hurry()
        await self._deadline
        async with self._replying():
            if self._is_thinking:
                self._is_thinking = False
                await self._interaction.delete_original_response()

    def hurry(self) -> None:
        """Acknowledge now, in the background: no form will follow."""
        self._is_hurried.set()

    async def open_modal(self, modal: Json) -> bool:
        async with self._replying():
            is_submit = self._interaction.type is discord.InteractionType.modal_submit
            if not (self._has_responded or is_submit):
                self._has_responded = True
                await self._interaction.response.send_modal(ReadyModal(modal))
                return True
        return False

    async def show(self, pages: Sequence[Page], *, replace: bool) -> None:
        async with self._replying():
            try:
                with as_write_failure():
                    await self._show_first(pages[0], replace=replace and self._on_private_screen)
                    for page in pages[1:]:
                        await self._follow_up(page)
            except ContentRefused:
                self._has_responded = self._interaction.response.is_done()
                await self._show_first(private_pages(notice(REFUSED))[0], replace=False)
                raise

    async def _show_first(self, page: Page, *, replace: bool) -> None:
        interaction = self._interaction
        if self._on_private_screen and not replace:
            await self._defer()  # so that "the original" stays the screen, for a later replace
        is_first_response, self._has_responded = not self._has_responded, True
        if is_first_response and replace:
            await interaction.response.edit_message(**message_arguments(page, "attachments"))
        elif is_first_response:
            await interaction.response.send_message(
                **message_arguments(page, "files"), ephemeral=True
            )
        elif replace or self._is_thinking:
            await interaction.edit_original_response(**message_arguments(page, "attachments"))
            self._is_thinking = False
        else:
            await self._follow_up(page)

    async def _follow_up(self, page: Page) -> None:
        await self._interaction.followup.send(**message_arguments(page, "files"), ephemeral=True)

    async def _acknowledge_in_time(self) -> None:
        timer = asyncio.get_running_loop().call_later(self._patience, self.hurry)
        try:
            await self._is_hurried.wait()
        finally:
            timer.cancel()
        async with self._replying():
            await self._defer()

    async def _defer(self) -> None:
        if not self._has_responded:
            self._has_responded = True
            # Where there is a message, a deferred update is silent and leaves nothing to remove.
            needs_placeholder = self._interaction.message is None
            await self._interaction.response.defer(ephemeral=True, thinking=needs_placeholder)
            self._is_thinking = needs_placeholder

    @asynccontextmanager
    async def _replying(self) -> AsyncIterator[None]:
        async with self._lock:
            try:
                with as_write_failure():
                    yield
            except WriteFailed as failure:
                log.warning("Discord did not take a private reply: %s", failure)


def _is_private_screen(message: discord.Message | None) -> bool:
    if message is None:
        return False
    is_marked = any(getattr(part, "id", None) == PRIVATE_MARK for part in message.components)
    return message.flags.ephemeral or is_marked
