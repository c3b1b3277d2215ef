"""Deletes runs, live ones too. What stays is their triggers, costs and counts."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from engine.errors import NoSuchRun
from engine.people import THE_BOT, Person, Place
from engine.service import Council
from engine.store.erasure import Selected, Selection, of_place, of_run, requested
from engine.wording import count

STOPPING_PATIENCE = 5
"""Seconds. A run that takes longer to stop is left to `finish_deletions`."""

Unpost = Callable[[str], Awaitable[None]]
"""Takes the bot's messages of a run out of chat."""


async def delete_text(council: Council, selection: Selection) -> Selected:
    """Delete many runs from the store. Their finished answers stay in chat."""
    found = await council.store.erasure.find(selection)
    if not found.all:
        return found
    await council.store.erasure.request(found.open)
    await _stop(council, found.open)
    return await council.store.erasure.erase(selection)


async def delete_run(
    council: Council, run_id: str, actor: Person, unpost: Unpost | None = None
) -> Selected:
    """Delete a run and the runs that copied it."""
    if not (row := await council.runs.row(run_id)):
        raise NoSuchRun
    selection = of_run(run_id)
    deleted = await (
        _with_messages(council, selection, unpost) if unpost else delete_text(council, selection)
    )
    if deleted.all:
        cause = ", as its question was deleted in chat" if actor == THE_BOT else ""
        change = f"deleted run {run_id}{cause}"
        await council.store.audit.append(row.workspace or row.member, actor, change)
    return deleted


async def delete_asked_in(council: Council, place: Place, message_id: str, unpost: Unpost) -> None:
    """Called for every message that anybody deletes, so the usual case is one lookup."""
    for run_id in await council.store.erasure.asked_in(place, message_id):
        await delete_run(council, run_id, THE_BOT, unpost)


async def delete_all_in(council: Council, place: Place) -> None:
    """For a deleted channel or thread, which has taken the bot's messages with it."""
    if (deleted := (await delete_text(council, of_place(place))).all) and place.workspace:
        where = "thread" if place.thread else "channel"
        change = f"deleted {count(len(deleted), 'run')}, as their {where} was deleted in chat"
        await council.store.audit.append(place.workspace, THE_BOT, change)


async def finish_deletions(council: Council, unpost: Unpost) -> None:
    """Carry out what another process asked for, or what a crash or a slow stop left undone."""
    await _with_messages(council, requested(), unpost)


def outcome(deleted: Selected) -> str:
    if not deleted.open:
        return f"Deleted {count(len(deleted.ended), 'run')}."
    return (
        f"Deleted {count(len(deleted.ended), 'run')}, and told {len(deleted.open):,} still running "
        "to stop. The bot deletes those as soon as they have."
    )


async def _with_messages(council: Council, selection: Selection, unpost: Unpost) -> Selected:
    erasure = council.store.erasure
    found = await erasure.find(selection)
    if not found.all:
        return found
    await erasure.request(found.all)
    await _stop(council, found.open)
    for run_id in found.all:  # first, as the messages' ids are erased with the text
        await unpost(run_id)
    still_open = (await erasure.erase(of_run(*found.all))).open
    return Selected([run_id for run_id in found.all if run_id not in still_open], still_open)


async def _stop(council: Council, run_ids: list[str]) -> None:
    await asyncio.gather(*map(council.stop, run_ids))
    with suppress(TimeoutError):
        async with asyncio.timeout(STOPPING_PATIENCE):
            await asyncio.gather(*map(council.settled, run_ids))
