"""A member's say over their data: delete a run, export everything, be forgotten."""

from adapters.chat.context import Context, Denied, prose
from adapters.chat.handlers import Handlers
from adapters.chat.markdown import literal
from adapters.chat.ui import Block, Button, Buttons, File, Screen, Small, Text, action, notice
from engine.conversation import title_of
from engine.files.limits import MEGABYTE
from engine.privacy import deletion
from engine.privacy.archive import archives
from engine.privacy.forgetting import belongs_to, forget_member
from engine.snapshot import Snapshot
from engine.store.erasure import of_run
from engine.wording import count

handlers = Handlers()

LARGEST_UPLOAD = 9 * MEGABYTE  # Discord takes 10 MiB without a boost
KEEP = Button("Cancel", action("privacy_cancel"))
WHAT_STAYS = "Costs and counts stay, so no cap is reset."


@handlers.command("privacy", "See what is kept of you, and export it")
@handlers.action("privacy")
async def show_privacy(context: Context) -> None:
    days = count(context.council.config.retention_days, "day")
    buttons = [
        Button("Export everything", action("export_mine")),
        Button("Forget me", action("forget"), "danger"),
    ]
    blocks: list[Block] = [
        Text(
            f"Council keeps {await _kept(context)} of yours, encrypted. A run's question, files, "
            f"drafts and answer are deleted after {days}. To delete one sooner, open it in "
            "`/council history`, or delete the message that asked it."
        ),
        Small(
            "Your text is seen by this chat service, by the people where you ask, and by the "
            "providers of the seats. Whoever runs this bot can read what it keeps."
        ),
    ]
    await context.show(Screen([*blocks, Buttons(buttons)], title="Your data"))


@handlers.action("export_mine")
async def export_mine(context: Context) -> None:
    member, number = context.person.member, 0
    async for content in archives(context.council, member, LARGEST_UPLOAD):
        number += 1
        name = "council-export.zip" if number == 1 else f"council-export-{number}.zip"
        note = "Your runs, seats and settings. Keys are masked." if number == 1 else "Continued:"
        await context.show(Screen([Text(note), File(name, content)]), replace=False)
    if number > 1:
        await context.say(f"That is all. It took {number} files to stay within the upload limit.")


@handlers.command("forget", "Delete your keys, seats and questions")
@handlers.action("forget")
async def ask_to_forget(context: Context) -> None:
    person = context.person
    where = "" if belongs_to(person.member, person.workspace or "") else ", in every server"
    blocks: list[Block] = [
        Text(
            f"Delete your {await _kept(context)}, with your seats, settings and all that Council "
            f"remembers of your questions{where}? This cannot be undone."
        ),
        Small(
            "Messages in chat stay. To take an answer out of chat, delete it in "
            f"`/council history` first. {WHAT_STAYS}"
        ),
    ]
    buttons = [
        Button("Delete everything", action("forget_confirm"), "danger"),
        Button("Export first", action("export_mine")),
        KEEP,
    ]
    await context.show(Screen([*blocks, Buttons(buttons)], title="Forget me"))


@handlers.action("forget_confirm")
async def forget(context: Context) -> None:
    deleted = await forget_member(context.council, context.person.member, context.person)
    await context.show(
        notice(
            f"Council has forgotten you. {prose(deletion.outcome(deleted))} Your keys still work "
            "at their providers until you revoke them there."
        )
    )


@handlers.action("delete_run")
async def ask_to_delete(context: Context, run_id: str) -> None:
    run = await _deletable(context, run_id)
    copies = len((await context.council.store.erasure.find(of_run(run_id))).all) - 1
    also = f" So does {count(copies, 'run')} that repeated it or went deeper." if copies > 0 else ""
    blocks: list[Block] = [
        Text(f"Delete **{literal(title_of(run) or 'this run')}**?"),
        Small(
            "Its question, files, drafts and answer go for good, with Council's messages about "
            f"it.{also} {WHAT_STAYS}"
        ),
    ]
    buttons = [Button("Delete for good", action("delete_run_confirm", run_id), "danger"), KEEP]
    await context.show(Screen([*blocks, Buttons(buttons)]))


@handlers.action("delete_run_confirm")
async def delete_run(context: Context, run_id: str) -> None:
    run = await _deletable(context, run_id)
    deleted = await deletion.delete_run(
        context.council, run_id, context.person, context.replies.erase
    )
    own = " Council cannot delete the message that asked it." if run.question.message_id else ""
    await context.show(notice(prose(deletion.outcome(deleted) + own)))


@handlers.action("privacy_cancel")
async def cancel(context: Context) -> None:
    await context.show(notice("Nothing was deleted."))


async def _deletable(context: Context, run_id: str) -> Snapshot:
    run = await context.run(run_id)
    if run.question.asker.member != context.person.member and not await context.is_admin():
        raise Denied("Only the asker or an admin can delete this.")
    return run


async def _kept(context: Context) -> str:
    council, member = context.council, context.person.member
    runs, keys = await council.runs.ids_of(member), await council.keyring.keys(member)
    return f"{count(len(runs), 'run')} and {count(len(keys), 'key')}"
