"""`/council help`, and the Home tab."""

from adapters.chat.context import Context
from adapters.chat.handlers import Handlers
from adapters.chat.scope import MINE
from adapters.chat.ui import Block, Button, Buttons, Screen, Small, Text, action

handlers = Handlers()

HOW_IT_WORKS = """\
Several models draft at once, and a judge gives you one answer in a thread. Each draft is a \
button away.

Ask with `/council ask`, by mentioning me, or in a direct message. To go on, press **Follow up** \
or mention me in the thread; other talk there costs nothing."""


@handlers.command("help", "How Council works")
@handlers.action("help")
@handlers.action("home")
async def show_help(context: Context) -> None:
    from adapters.chat.commands import HANDLERS  # this module is one of its parts

    verbs = [f"- `/council {spec.name}`: {spec.summary}" for spec, _ in HANDLERS.commands.values()]
    days = context.council.config.retention_days
    buttons = [
        Button("Ask", action("ask_form"), "primary"),
        Button("Keys", action("keys", MINE)),
        Button("Seats", action("seats", MINE)),
    ]
    blocks: list[Block] = [
        Text(HOW_IT_WORKS),
        Text("\n".join(verbs)),
        Small(
            f"Questions go to the seats' providers, and are kept here, encrypted, for {days} days."
        ),
        Buttons(buttons),
    ]
    await context.show(Screen(blocks, title="Council"))
