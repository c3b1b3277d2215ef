"""`/council help`, and the Home tab."""

from adapters.chat.commands.setup.seats import payer_here
from adapters.chat.context import Context, prose
from adapters.chat.handlers import Handlers
from adapters.chat.markdown import literal
from adapters.chat.scope import MINE
from adapters.chat.ui import Block, Button, Buttons, Divider, Screen, Small, Text, action
from engine.wording import PAYERS, count

handlers = Handlers()

HOW_IT_WORKS = """\
Several models draft at once, and a judge gives you one answer in a thread. Each draft is a \
button away.

Ask with `/council ask`, by mentioning me, or in a direct message. To go on, press **Follow up** \
or mention me in the thread; other talk there costs nothing."""


@handlers.command("help", "How Council works")
@handlers.action("help")
async def show_help(context: Context) -> None:
    await context.show(Screen([*_guide(context), _buttons(is_ready=True)], title="Council"))


@handlers.action("home")
async def show_home(context: Context) -> None:
    payer = await payer_here(context)
    if isinstance(payer, str):
        is_ready, state = False, prose(payer)
    else:
        lineup = await context.council.planner.lineup(payer, payer.default_council)
        is_ready, pays = lineup.is_ready, PAYERS.get(payer.kind, "your key")
        state = (
            f"**{'Ready' if is_ready else 'Not ready'}.** {lineup.readiness}, on {literal(pays)}."
        )
    blocks = [Text(state), _buttons(is_ready=is_ready), Divider(), *_guide(context)]
    await context.show(Screen(blocks, title="Council"))


def _guide(context: Context) -> list[Block]:
    from adapters.chat.commands import HANDLERS  # this module is one of its parts

    verbs = [f"- `/council {spec.name}`: {spec.summary}" for spec, _ in HANDLERS.commands.values()]
    kept = count(context.council.config.retention_days, "day")
    privacy = (
        "A question, its files and its conversation go to the providers of the seats that answer "
        f"it. Council keeps that text, encrypted, for {kept}, and then only costs and counts. "
        f"Messages in {context.person.platform.title()} stay until they are deleted there."
    )
    return [Text(HOW_IT_WORKS), Text("\n".join(verbs)), Small(privacy)]


def _buttons(*, is_ready: bool) -> Buttons:
    ask = [Button("Ask", action("ask_form"), "primary")] if is_ready else []
    keys = Button("Keys", action("keys", MINE), "plain" if is_ready else "primary")
    return Buttons(
        [*ask, keys, Button("Seats", action("seats", MINE)), Button("Privacy", action("privacy"))]
    )
