"""`/council defaults`: the options that a question gets unless it says otherwise."""

from adapters.chat.commands.options import SWITCHES
from adapters.chat.commands.setup.panel import OUT_OF_DATE, Panel, is_on, seats_field, whole_number
from adapters.chat.context import Context
from adapters.chat.handlers import Handlers
from adapters.chat.scope import MINE
from adapters.chat.ui import Block, Buttons, Choice, Form, Select, Small, Text
from engine.errors import CouncilError
from engine.seats import MOST_ROUNDS
from engine.setup.editor import SUPERCHARGEABLE
from engine.setup.facts import FREE_DETOURS, default_state
from engine.wording import count

handlers = Handlers()


@handlers.command("defaults", "Choose the options that your questions start with")
@handlers.action("defaults")
async def open_defaults(context: Context, scope: str = MINE) -> None:
    await _show(await Panel.of(context, scope))


async def _show(panel: Panel) -> None:
    settings = await panel.editor.settings()
    rounds = [
        Choice(
            str(number),
            count(number, "critique round"),
            "One more call per thinker for each" * bool(number),
        )
        for number in range(MOST_ROUNDS + 1)
    ]
    blocks: list[Block] = [
        Small(f"For questions that {panel.whose} keys pay for. Each question can say otherwise."),
        Select(
            "Critique rounds",
            panel.scope.action("default_rounds"),
            rounds,
            default_state(settings, "rounds"),
        ),
    ]
    for name, about in (SWITCHES | FREE_DETOURS).items():
        state = default_state(settings, name)
        other = "on" if state == "off" else "off"
        blocks.append(
            Text(f"{about}: **{state}**", panel.button(f"Turn {other}", "default", name, other))
        )
    supercharged = (
        f"Make four attempts and merge them: **{default_state(settings, 'supercharge')}**"
    )
    blocks += [
        Text(supercharged, panel.button("Supercharge", "default_seats_form")),
        Buttons([panel.button("Reset", "defaults_reset"), panel.button("Seats", "seats")]),
    ]
    await panel.show("Defaults", blocks)


@handlers.action("default")
async def switch(context: Context, scope: str, name: str, state: str) -> None:
    panel = await Panel.of(context, scope)
    if name in SWITCHES:
        await panel.editor.set_defaults(**{name: is_on(state)})
    elif name in FREE_DETOURS:
        await panel.editor.switch(**{name: is_on(state)})
    else:
        raise CouncilError(OUT_OF_DATE)
    await _show(panel)


@handlers.action("default_rounds")
async def set_rounds(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    await panel.editor.set_defaults(rounds=whole_number(panel.choice, "The number of rounds"))
    await _show(panel)


@handlers.action("default_seats_form")
async def open_supercharge_form(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    ticked = (await panel.editor.settings()).options.supercharge or ()
    field = seats_field(SUPERCHARGEABLE, ticked, "Each makes five calls in place of one.")
    await context.open(Form("Supercharge", panel.scope.action("default_seats"), [field]))


@handlers.action("default_seats")
async def set_supercharge(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    await panel.editor.set_defaults(supercharge=tuple(context.items("seats")) or None)
    await _show(panel)


@handlers.action("defaults_reset")
async def reset(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    await panel.editor.reset_defaults()
    await _show(panel)
