"""Looks up what channels, groups and members are called."""

import asyncio
from collections.abc import Iterable
from typing import Literal

from adapters.chat.context import Context

MARKS: dict[Literal["channel", "group", "member"], str] = {
    "channel": "#",
    "group": "",
    "member": "",
}


async def names_of(
    context: Context,
    *,
    channels: Iterable[str] = (),
    groups: Iterable[str] = (),
    members: Iterable[str] = (),
) -> dict[str, str]:
    """By id, as plain text. Each may cost a call to the platform."""
    wanted = {
        id_: kind
        for kind, ids in zip(MARKS, (channels, groups, members), strict=True)
        for id_ in filter(None, ids)
    }
    found = await asyncio.gather(*(context.turn.name_of(of, id_) for id_, of in wanted.items()))
    return {id_: MARKS[of] + name for (id_, of), name in zip(wanted.items(), found, strict=True)}
