"""Named councils, a member's or a workspace's."""

from dataclasses import replace

from adapters.chat.commands.admin import BACK
from adapters.chat.commands.sharing import shared_payer_here
from adapters.chat.context import Context
from adapters.chat.handlers import Handlers
from adapters.chat.markdown import literal
from adapters.chat.scope import MINE, Scope, scope_of
from adapters.chat.ui import (
    Block,
    Button,
    Buttons,
    Choice,
    Form,
    Screen,
    Select,
    Small,
    Text,
    TextField,
)
from engine.errors import CouncilError
from engine.setup.editor import Editor
from engine.teams.councils import (
    LONGEST_NAME,
    MAIN,
    council_named,
    create_council,
    delete_council,
    named_councils,
)
from engine.teams.overview import council_costs

handlers = Handlers()

HOW_TO_CHOOSE = "Choose one for a question with the `council` option of `/council ask`."


@handlers.command("councils", "Keep several councils, such as quick and deep")
@handlers.action("councils")
async def show_councils(context: Context, written: str = MINE) -> None:
    scope = await scope_of(context, written[:1])
    payer = await Editor(context.council, scope.account, actor=context.person).payer()
    blocks: list[Block] = [
        Text(
            f"**{literal(name)}**\n{literal(cost[0].upper() + cost[1:])}",
            Button("Open", _of(scope, council_named(name)).action("seats")),
        )
        for name, cost in (await council_costs(context.council, payer)).items()
    ]
    if names := named_councils(payer.profile):
        choices = [Choice(name, f"Delete {name}") for name in names]
        blocks.append(Select("Delete a council", scope.action("council_delete_ask"), choices))
    buttons = [Button("New council", scope.action("council_form"), "primary")]
    if scope.is_workspace:
        advice = "Channels, on the admin screen, sets where each is the default and is funded."
    else:
        advice = await _shared_ones(context)
    blocks += [Small(f"{HOW_TO_CHOOSE} {advice}"), Buttons(buttons + [BACK] * scope.is_workspace)]
    title = "The workspace's councils" if scope.is_workspace else "Your councils"
    await context.show(Screen(blocks, title=title))


@handlers.action("council_form")
async def open_new_council(context: Context, written: str) -> None:
    scope = await scope_of(context, written)
    hint = f"One word of up to {LONGEST_NAME} letters, such as quick, deep or code."
    name = TextField("name", "Name", hint=hint, required=True)
    await context.open(Form("New council", scope.action("council_new"), [name], submit="Create"))


@handlers.action("council_new")
async def new_council(context: Context, written: str) -> None:
    scope, council = await scope_of(context, written), context.council
    profile = await council.profiles.of(scope.account)
    name = await create_council(council.store, profile, context.text("name"), context.person)
    buttons = [
        Button("Choose its seats", _of(scope, name).action("seats"), "primary"),
        Button("Choose its options", _of(scope, name).action("defaults")),
        Button("All councils", scope.action("councils")),
    ]
    words = f"Created the **{literal(name)}** council. It has the default seats until you choose."
    await context.show(Screen([Text(words), Buttons(buttons)]))


@handlers.action("council_delete_ask")
async def confirm_delete(context: Context, written: str) -> None:
    scope = await scope_of(context, written[:1] + context.text("choice"))
    if not scope.council:
        raise CouncilError(f"The {MAIN} council stays. Clear its seats to start over.")
    words = f"Delete the **{literal(scope.council)}** council, with its seats and options?"
    if scope.is_workspace:
        words += f" Channels that have it as their default go back to {MAIN}."
    buttons = [
        Button("Delete", scope.action("council_delete"), "danger"),
        Button("Keep it", _of(scope, "").action("councils")),
    ]
    await context.show(Screen([Text(words), Buttons(buttons)]))


@handlers.action("council_delete")
async def delete(context: Context, written: str) -> None:
    scope, council = await scope_of(context, written), context.council
    profile = await council.profiles.of(scope.account)
    await delete_council(council.store, profile, scope.council, context.person)
    await show_councils(context, written)


def _of(scope: Scope, council: str) -> Scope:
    return replace(scope, council=council)


async def _shared_ones(context: Context) -> str:
    payer = await shared_payer_here(context)
    names = ", ".join(named_councils(payer.profile)) if payer else ""
    return literal(f"The shared keys here also offer: {names}.") if names else ""
