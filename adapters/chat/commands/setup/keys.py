"""`/council keys`: the list of keys, and removing them."""

from adapters.chat.commands.admin import BACK
from adapters.chat.commands.setup.panel import Panel, brief, line
from adapters.chat.commands.sharing import USE_OWN, payer_switch
from adapters.chat.context import Context
from adapters.chat.handlers import Handlers
from adapters.chat.scope import MINE
from adapters.chat.ui import Block, Button, Buttons, Choice, Select, Small, Text, action
from engine.errors import CouncilError
from engine.funding.lineup import SeatView
from engine.keys import Key
from engine.providers.table import PROVIDERS
from engine.setup.facts import key_name, key_state
from engine.wording import count

handlers = Handlers()

NO_KEYS = (
    "No keys yet. One is enough, and OpenRouter is the easiest start: it reaches hundreds of "
    "models, some of them free."
)
KEPT = (
    "Keys are stored encrypted and never shown again. A provider's newest key is used by default."
)
STATES = {
    "rejected": "The provider has rejected this key. Edit it to enter a new one.",
    "unchecked": "This key could not be checked. It is used all the same.",
}


def may_type_keys(context: Context) -> bool:
    return context.person.platform not in context.council.config.typed_keys_off


def typing_notice(context: Context) -> str:
    platform = context.person.platform.title()
    if may_type_keys(context):
        return (
            f"A key that you type passes through {platform}. With Sign in with OpenRouter, "
            "none does."
        )
    return f"The operator has switched off typing keys in {platform}. Sign in with OpenRouter."


@handlers.command("keys", "Add or remove your API keys")
@handlers.action("keys")
async def open_keys(context: Context, scope: str = MINE) -> None:
    await show_keys(await Panel.of(context, scope))


async def show_keys(panel: Panel, note: str = "") -> None:
    context = panel.context
    keys = await context.council.keyring.keys(panel.scope.account)
    choices = [Choice(key.id, key_name(key), key_state(key)) for key in keys]
    blocks: list[Block] = [
        Text("\n".join(f"- {_row(context, key)}" for key in keys) or NO_KEYS),
        Select("Edit or remove a key", panel.scope.action("key"), choices),
        Buttons(_ways_to_add(panel, is_first=not keys)),
    ]
    seats = panel.button("Seats", "seats", style="primary")
    clear_all = panel.button("Clear all", "keys_clear_ask", style="danger")
    if panel.scope.is_workspace:
        blocks.append(Buttons([seats, clear_all, BACK] if keys else [BACK]))
    elif keys:
        switch = await payer_switch(context)
        if USE_OWN in switch:
            blocks.append(Text("You chose the workspace's council, so these do not pay here."))
        blocks.append(Buttons([seats, Button("Caps", action("caps")), *switch, clear_all]))
    await panel.show("Keys", [*blocks, Small(f"{KEPT} {typing_notice(context)}")], note)


def _ways_to_add(panel: Panel, *, is_first: bool) -> list[Button]:
    buttons = [panel.button("Sign in with OpenRouter", "sign_in")]
    if may_type_keys(panel.context):
        add = panel.button("Add a key", "key_form", style="primary" if is_first else "plain")
        buttons.insert(0, add)
    if not panel.context.council.config.hosted:
        buttons.append(panel.button("Add a server", "server_form"))
    return buttons


def _row(context: Context, key: Key) -> str:
    # The operator's own address for a provider is not the member's business.
    usual = context.council.keyring.address_of(PROVIDERS[key.provider])
    return line(key_name(key), key_state(key), "" if key.base_url == usual else brief(key.base_url))


async def held_key(panel: Panel, key_id: str) -> Key:
    for key in await panel.context.council.keyring.keys(panel.scope.account):
        if key.id == key_id:
            return key
    raise CouncilError("That key is not there any more. Open `/council keys` again.")


@handlers.action("key")
async def open_key(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    key = await held_key(panel, panel.choice)
    seated = [s.name for s in (await panel.editor.lineup()).seats if s.key and s.key.id == key.id]
    use = f"It pays for: {', '.join(seated)}." if seated else "No seat of this council uses it."
    buttons = [
        panel.button("Edit", "key_edit_form", key.id, style="primary"),
        panel.button("Remove", "key_remove", key.id, style="danger"),
        panel.button("Back", "keys"),
    ]
    advice = Small(f"{use} {STATES.get(key.state, '')}")
    await panel.show("Key", [Text(_row(context, key)), advice, Buttons(buttons)])


@handlers.action("key_remove")
async def remove(context: Context, scope: str, key_id: str) -> None:
    panel = await Panel.of(context, scope)
    key = await context.council.keyring.remove(panel.scope.account, key_id, actor=context.person)
    lacking = [seat.name for seat in (await panel.editor.lineup()).seats if _needed(seat, key)]
    loss = f" These seats now lack a key: {', '.join(lacking)}." if lacking else ""
    await show_keys(panel, f"Removed {key_name(key)}.{loss}")


def _needed(seat: SeatView, removed: Key) -> bool:
    target = seat.binding.target if seat.binding and not seat.planned else None
    return bool(target and target.provider == removed.provider)


@handlers.action("keys_clear_ask")
async def confirm_clear(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    held = count(len(await context.council.keyring.keys(panel.scope.account)), "key")
    question = f"Remove {panel.whose} {held}? Seats are kept, but cannot run without a key."
    buttons = [
        panel.button("Remove all keys", "keys_clear", style="danger"),
        panel.button("Keep them", "keys"),
    ]
    await panel.show("Keys", [Text(question), Buttons(buttons)])


@handlers.action("keys_clear")
async def clear(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    await context.council.keyring.clear(panel.scope.account, actor=context.person)
    await show_keys(panel, "Removed all keys.")
