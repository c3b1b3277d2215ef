"""`council keys`."""

from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from adapters.terminal.output import print_table, remark, say
from adapters.terminal.prompts import confirm, read_secret
from bot.commands.editing import editing
from bot.commands.opening import Yes, terminal_settings
from bot.commands.signing_in import sign_in_to
from bot.commands.storage import master_key_source
from bot.commands.workspaces import WorkspaceName
from engine.errors import CouncilError
from engine.keys import Key
from engine.providers.table import PROVIDERS, Provider, provider_named
from engine.seats import Target
from engine.setup.facts import key_name, key_state
from engine.wording import count

if TYPE_CHECKING:
    from engine.keyring import Saved
    from engine.setup.editor import Editor

keys = App(name="keys", help="Add, list and remove the operator's provider keys.")


@keys.command
async def add(
    provider: str,
    /,
    *,
    base_url: str | None = None,
    label: str = "",
    free_tier: Annotated[bool | None, Parameter(negative="--no-free-tier")] = None,
    replace: str | None = None,
    workspace: WorkspaceName = None,
) -> None:
    """Check a key and save it, encrypted. It comes from a hidden prompt or standard input.

    Args:
        provider: A provider's id, such as `openrouter`, `ollama` or `custom`.
        base_url: The one address that the key will be sent to. `custom` needs it.
        label: A name that tells it from other keys.
        free_tier: The key is on the provider's free tier.
        replace: The label or id of a key to replace in place, with its seats intact. Entering
            no key keeps the saved one.
    """
    chosen = provider_named(provider)
    async with editing(workspace) as editor:
        old = (
            find_key(await editor.council.keyring.keys(editor.account), replace, chosen.id)
            if replace
            else None
        )
        if old:
            _check_is_saved(old)
        saved = await editor.council.keyring.add(
            editor.account,
            chosen.id,
            read_secret(key_prompt(chosen)),
            label=label or (old.label if old else ""),
            base_url=base_url,
            free_tier=bool(old and old.free_tier) if free_tier is None else free_tier,
            replacing=old.id if old else None,
        )
    announce(saved)


@keys.command
async def sign_in(
    provider: Literal["openrouter", "openai"],
    /,
    *,
    new_account: bool = False,
    workspace: WorkspaceName = None,
) -> None:
    """Sign in with OpenRouter or ChatGPT, in place of typing a key.

    A ChatGPT plan pays only for questions asked in the terminal, and needs a browser on this
    machine.

    Args:
        provider: `openrouter`, or `openai` for ChatGPT.
        new_account: Switch to another ChatGPT account.
    """
    async with editing(workspace) as editor:
        announce(await sign_in_to(editor.council, PROVIDERS[provider], new_account, editor.account))


@keys.command(name="list")
async def list_keys(*, workspace: WorkspaceName = None) -> None:
    """List the keys, masked, newest first."""
    async with editing(workspace) as editor:
        held = await editor.council.keyring.keys(editor.account)
    if not held:
        say("No keys yet. The easiest start: council keys add openrouter")
        return
    print_table(("Provider", "Key", "Label", "State", "Address", "Id"), map(_row, held))


@keys.command
async def remove(key: str, /, *, workspace: WorkspaceName = None) -> None:
    """Remove one key.

    Args:
        key: Its label or id, or its provider if that has only one.
    """
    async with editing(workspace) as editor:
        found = find_key(await editor.council.keyring.keys(editor.account), key)
        _check_is_saved(found)
        await editor.council.keyring.remove(editor.account, found.id)
    say(f"Removed {key_name(found)}.")


@keys.command
async def clear(*, yes: Yes = False, workspace: WorkspaceName = None) -> None:
    """Remove every saved key."""
    async with editing(workspace) as editor:
        held = await editor.council.keyring.keys(editor.account)
        saved = count(sum(not key.from_environment for key in held), "saved key")
        if not yes:
            confirm(f"Remove {saved}?")
        await editor.council.keyring.clear(editor.account)
    say(f"Removed {saved}.")
    if any(key.from_environment for key in held):
        remark("Keys from the environment or the env file stay until you unset them.")


@keys.command
async def rotate_master() -> None:
    """Change the master key. It is safe to interrupt. Earlier backups still need the old key."""
    from engine.store.rotation import rotate_master_key

    config = terminal_settings().engine
    if new_key := await rotate_master_key(config):
        say(new_key)
        remark("Set COUNCIL_SECRET_KEY to that. The old key works until the new one is first used.")
    else:
        say(f"{master_key_source(config)} holds a new master key. Keep a copy of it.")
    remark("Make a new backup: earlier ones open only with the old key.", "yellow")


def find_key(held: list[Key], name: str, provider: str | None = None) -> Key:
    held = [key for key in held if provider in (None, key.provider)]
    found = [key for key in held if name.lower() in (key.id, key.label.lower())]
    found = found or [key for key in held if name.lower() == key.provider]
    if not found:
        raise CouncilError("No such key is held. `council keys list` shows labels and ids.")
    if len(found) > 1:
        raise CouncilError(f"Several keys match. Give an id: {', '.join(key.id for key in found)}.")
    return found[0]


async def target_of(editor: "Editor", provider: str, model: str, key: str | None) -> Target:
    """`key` is a label or an id."""
    provider, held = provider_named(provider).id, await editor.council.keyring.keys(editor.account)
    return Target(provider=provider, model=model, key_id=key and find_key(held, key, provider).id)


def key_prompt(provider: Provider) -> str:
    return f"{provider.name} key" + ("" if provider.needs_key else ", or Enter for none")


def announce(saved: "Saved") -> None:
    say(f"Saved {key_name(saved.key)}: {key_state(saved.key)}.", "green")
    if saved.warning:
        remark(saved.warning, "yellow")


def _check_is_saved(key: Key) -> None:
    if key.from_environment:
        prefix = key.provider.upper()
        raise CouncilError(
            f"That key comes from the settings. Change {prefix}_API_KEY or {prefix}_BASE_URL there."
        )


def _row(key: Key) -> tuple[str, ...]:
    address = "" if key.base_url == PROVIDERS[key.provider].base_url else key.base_url
    return key.provider, key.masked, key.label, key_state(key), address, key.id
