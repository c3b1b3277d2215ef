"""Slack's own Stop control, which appears while an agent app marks a thread as processing."""

import asyncio
from collections import defaultdict
from contextlib import suppress

from adapters.chat.outbound import WriteFailed
from adapters.chat.ui import Button, Buttons, Screen
from adapters.slack.workspaces import Workspace
from engine.people import Place

AGENT_SCOPE = "assistant:write"


def _offers_stop(screen: Screen) -> bool:
    rows = (block.items for block in screen.blocks if isinstance(block, Buttons))
    return any(isinstance(b, Button) and b.action.startswith("stop|") for row in rows for b in row)


class Sessions:
    """A thread is processing for as long as a message in it shows Council's Stop button."""

    def __init__(self) -> None:
        self._stoppable: dict[Place, set[str]] = {}
        self._in_order: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def note(
        self, workspace: Workspace, place: Place, message_id: str, screen: Screen | None
    ) -> None:
        """Call after each write, without a screen for a deletion."""
        if AGENT_SCOPE not in workspace.api.scopes or not place.thread:
            return
        before = self._stoppable.pop(place, set())
        after = before | {message_id} if screen and _offers_stop(screen) else before - {message_id}
        if after:
            self._stoppable[place] = after
        if bool(before) != bool(after):
            self.report(workspace, place)

    def report(self, workspace: Workspace, place: Place, *, stopped: bool = False) -> None:
        if stopped:
            self._stoppable.pop(place, None)
        workspace.api.network.tasks.spawn(self._set_status(workspace, place))

    async def _set_status(self, workspace: Workspace, place: Place) -> None:
        async with self._in_order[workspace.team]:
            with suppress(WriteFailed):  # Council's own button remains
                await workspace.api.call_patiently(
                    "agents.sessions.setStatus",
                    channel_id=place.channel,
                    thread_ts=place.thread,
                    status="processing" if place in self._stoppable else "active",
                )
