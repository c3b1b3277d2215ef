"""An admin removes the data of somebody who has left."""

import asyncio

from adapters.chat.commands.privacy import KEEP, WHAT_STAYS
from adapters.chat.context import Context, prose
from adapters.chat.handlers import Handlers
from adapters.chat.markdown import literal
from adapters.chat.ui import (
    Block,
    Button,
    Buttons,
    Choice,
    Form,
    PickField,
    Screen,
    Select,
    Small,
    Text,
    TextField,
    action,
    notice,
)
from engine.errors import CouncilError
from engine.privacy.deletion import outcome
from engine.privacy.forgetting import belongs_to, remove_leaver
from engine.privacy.holders import Holder, holder_named, holders
from engine.wording import clock, count

handlers = Handlers()

PAGE = 25
TITLE = "Remove a leaver's data"


@handlers.action("leaver_form")
async def show_holders(context: Context, after: str = "") -> None:
    """A list, because the platforms' own pickers no longer show somebody who has left."""
    everyone = await holders(context.council, await context.administered())
    if not everyone:
        return await context.show(notice("Council keeps nothing of any member here."))
    start = next((n for n, holder in enumerate(everyone[:-1], 1) if holder.member == after), 0)
    page = everyone[start : start + PAGE]
    names = await asyncio.gather(*(context.turn.name_of("member", h.member) for h in page))
    choices = [
        Choice(holder.member, name or holder.member, _summary(holder))
        for holder, name in zip(page, names, strict=True)
    ]
    buttons = [Button("Find by name or id", action("leaver_find"))]
    if start + PAGE < len(everyone):
        buttons.append(Button("More members", action("leaver_form", page[-1].member)))
    blocks: list[Block] = [
        Text(f"Council keeps something of {count(len(everyone), 'member')}, longest silent first."),
        Select("Choose a member", action("leaver"), choices),
        Buttons([*buttons, Button("Back", action("admin"))]),
    ]
    await context.show(Screen(blocks, title=TITLE))


@handlers.action("leaver_find")
async def open_form(context: Context) -> None:
    await context.administered()
    fields: list[PickField | TextField] = [
        PickField("picked", "Member", of="member", many=False),
        TextField("id", "Or their member id", hint="For somebody whom the picker does not show."),
    ]
    await context.open(Form(TITLE, action("leaver"), fields, submit="Next"))


@handlers.action("leaver")
async def ask_to_remove(context: Context) -> None:
    workspace = await context.administered()
    named = [text for name in ("choice", "picked", "id") if (text := context.text(name))]
    if len(named) != 1:
        raise CouncilError("Either pick a member or enter an id.")
    holder = await holder_named(context.council, named[0], workspace)
    name = literal(await context.turn.name_of("member", holder.member))
    runs = count(holder.runs, "run")
    what = (
        f"their {runs}, keys, seats and settings"
        if belongs_to(holder.member, workspace)
        else f"their {runs} in this server. Their own keys and seats stay theirs"
    )
    blocks: list[Block] = [
        Text(f"Remove the data of **{name}**? This deletes {what}. It cannot be undone."),
        Small(
            "They also lose any access or admin right that was given to them by name. Messages in "
            f"chat stay. {WHAT_STAYS}"
        ),
        Buttons(
            [Button("Remove for good", action("leaver_remove", holder.member), "danger"), KEEP]
        ),
    ]
    await context.show(Screen(blocks, title=TITLE))


@handlers.action("leaver_remove")
async def remove(context: Context, member: str) -> None:
    workspace = await context.administered()
    holder = await holder_named(context.council, member, workspace)
    deleted = await remove_leaver(context.council, workspace, holder.member, context.person)
    done = prose(f"Their data here is removed. {outcome(deleted)}")
    await context.show(notice(done, Button("Back", action("admin"))))


def _summary(holder: Holder) -> str:
    if not holder.runs:
        return "No runs"
    return f"{count(holder.runs, 'run')}, the last on {clock(holder.last_asked)}"
