"""The ways to give Council a key: typing it, naming a server, or signing in."""

from adapters.chat.commands.setup.keys import held_key, may_type_keys, show_keys, typing_notice
from adapters.chat.commands.setup.panel import Panel
from adapters.chat.commands.setup.plan import show_ready_plan
from adapters.chat.context import Context
from adapters.chat.handlers import Handlers
from adapters.chat.markdown import literal
from adapters.chat.ui import Buttons, Choice, ChoiceField, Form, Link, Text, TextField
from engine.errors import CouncilError
from engine.keyring import Saved
from engine.keys import Key
from engine.providers.table import PROVIDERS
from engine.setup import signing_in
from engine.setup.facts import key_name, key_state

handlers = Handlers()

FREE_TIER = "free_tier"
ADDRESS_HINT = "Public and HTTPS, unless the operator allows the host. It usually ends in /v1."
SIGN_IN = """\
1. Open OpenRouter, and approve a key for Council.
2. Copy the code that the page shows, and enter it here within 10 minutes.

The code is useless to anyone else, and the key never passes through chat."""


@handlers.action("key_form")
async def open_key_form(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    if not may_type_keys(context):
        return await show_keys(panel, typing_notice(context))
    providers = [row for row in context.council.keyring.providers if row.needs_key]
    pages = " · ".join(f"[{row.name}]({row.key_page})" for row in providers)
    choices = [
        Choice(row.id, row.name, "The easiest start" if row.routes else "") for row in providers
    ]
    # No provider is chosen in advance, or a key without a telling prefix could go to the wrong one.
    only = [choices[0].value] if len(choices) == 1 else []
    fields: list[TextField | ChoiceField] = [
        ChoiceField("provider", "Provider", choices=choices, selected=only, required=True),
        TextField("secret", "Key", required=True),
        _label_field(),
        _free_tier_field(),
    ]
    intro = f"OpenRouter is the easiest start. Get a key: {pages}\n\n{typing_notice(context)}"
    await context.open(Form("Add a key", panel.scope.action("key_save"), fields, intro))


@handlers.action("server_form")
async def open_server_form(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    kinds = [Choice(p.id, p.name) for p in context.council.keyring.providers if not p.needs_key]
    if not kinds:
        raise CouncilError("This Council works with OpenRouter only. Add an OpenRouter key.")
    fields: list[TextField | ChoiceField] = [
        ChoiceField("provider", "Provider", choices=kinds, selected=["custom"], required=True),
        TextField("base_url", "Base URL", hint=ADDRESS_HINT, required=True),
        *_secret_field(context, "Leave it blank if the server needs none."),
        _label_field(),
    ]
    intro = f"Any server with an OpenAI-compatible API. {typing_notice(context)}"
    await context.open(Form("Add a server", panel.scope.action("key_save"), fields, intro))


@handlers.action("key_edit_form")
async def open_edit_form(context: Context, scope: str, key_id: str) -> None:
    panel = await Panel.of(context, scope)
    key = await held_key(panel, key_id)
    fields: list[TextField | ChoiceField] = [
        *_secret_field(context, "Blank keeps the saved key. A new one replaces it, seats intact."),
        _label_field(key.label),
        _free_tier_field(key.free_tier),
    ]
    if not PROVIDERS[key.provider].needs_key:
        hint = "To change it, enter the key again."
        fields.append(TextField("base_url", "Base URL", value=key.base_url, hint=hint))
    intro = f"{literal(key_name(key))}. {typing_notice(context)}"
    await context.open(Form("Edit a key", panel.scope.action("key_save", key.id), fields, intro))


def _secret_field(context: Context, hint: str) -> list[TextField]:
    return [TextField("secret", "Key", hint=hint)] if may_type_keys(context) else []


def _label_field(label: str = "") -> TextField:
    return TextField("label", "Label", value=label, hint="Tells it from your other keys.")


def _free_tier_field(is_free: bool = False) -> ChoiceField:
    choice = Choice(FREE_TIER, "This key is on a free tier", "OpenRouter says so itself.")
    return ChoiceField(
        "tier", "Billing", choices=[choice], selected=[FREE_TIER] * is_free, many=True
    )


@handlers.action("key_save")
async def save(context: Context, scope: str, key_id: str = "") -> None:
    panel, keyring = await Panel.of(context, scope), context.council.keyring
    if context.text("secret") and not may_type_keys(context):
        raise CouncilError(f"That key was not saved; rotate it. {typing_notice(context)}")
    old = await held_key(panel, key_id) if key_id else None
    held = await keyring.keys(panel.scope.account)
    try:
        saved = await keyring.add(
            panel.scope.account,
            old.provider if old else context.text("provider"),
            context.text("secret"),
            label=context.text("label"),
            base_url=context.text("base_url"),
            free_tier=FREE_TIER in context.items("tier"),
            typed_in_chat=True,
            replacing=key_id or None,
            actor=context.person,
        )
    except CouncilError as error:
        form = "server_form" if "base_url" in context.values else "key_form"
        again = ("key_edit_form", key_id) if old else (form,)
        return await context.say(str(error), panel.button("Try again", *again))
    await _announce(panel, saved, held)


@handlers.action("sign_in")
async def begin_sign_in(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    buttons = Buttons(
        [
            Link("Open OpenRouter", await signing_in.begin(panel.editor)),
            panel.button("Enter the code", "sign_in_form", style="primary"),
            panel.button("Back", "keys"),
        ]
    )
    await panel.show("Sign in with OpenRouter", [Text(SIGN_IN), buttons])


@handlers.action("sign_in_form")
async def open_code_form(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    field = TextField("code", "Code", hint="From OpenRouter's page.", required=True)
    await context.open(Form("Enter the code", panel.scope.action("sign_in_finish"), [field]))


@handlers.action("sign_in_finish")
async def finish_sign_in(context: Context, scope: str) -> None:
    panel, code = await Panel.of(context, scope), context.text("code")
    if await panel.editor.masked(code) != code:
        raise CouncilError(
            "That is a key, not the code. It was not sent on, but it has passed through chat, so "
            "rotate it. Enter the code from OpenRouter's page."
        )
    held = await context.council.keyring.keys(panel.scope.account)
    await _announce(panel, await signing_in.finish(panel.editor, code), held)


async def _announce(panel: Panel, saved: Saved, held_before: list[Key]) -> None:
    note = f"Saved {key_name(saved.key)}: {key_state(saved.key)}. {saved.warning}".strip()
    if held_before:
        await show_keys(panel, note)
    else:
        await show_ready_plan(panel, note)
