"""`council setup`. Each answer is checked and saved at once, so leaving early loses nothing."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from adapters.terminal.output import remark, say
from adapters.terminal.prompts import agrees, is_interactive, read_line, read_secret
from bot.commands.keys import announce, key_prompt
from bot.commands.opening import terminal_settings
from bot.commands.seats import print_lineup
from bot.commands.signing_in import sign_in_to
from bot.env_file import find_env_file, save_setting
from engine.errors import CouncilError
from engine.keys import Key
from engine.people import OPERATOR
from engine.providers.table import Provider, provider_named
from engine.setup.facts import key_name

if TYPE_CHECKING:
    from bot.settings import Settings
    from engine.service import Council

LOCAL_SERVER_PATIENCE = 2


async def setup() -> None:
    """Connect models, Slack and Discord, step by step.

    Provider keys go into the encrypted store, and chat tokens into the env file, which only you
    can read. Any step can be skipped, and running it again changes only what you answer.
    """
    if not is_interactive():
        raise CouncilError(
            "Setup asks questions, so it needs a terminal. Without one, set DISCORD_TOKEN or "
            "SLACK_BOT_TOKEN and SLACK_APP_TOKEN, and a key such as OPENROUTER_API_KEY."
        )
    settings = terminal_settings()
    from engine.service import open_council

    say("Council setup. Enter skips a step, and each answer is saved as you go.")
    async with open_council(settings.engine) as council:
        say("\n1. Models", "bold")
        await _set_up_models(council)
        lineup = await council.lineup(OPERATOR)
    if lineup.is_ready:
        print_lineup(lineup, council.catalog)
    say("\n2. Slack", "bold")
    if _wanted("Slack", is_set=settings.slack is not None):
        await _set_up_slack(settings)
    say("\n3. Discord", "bold")
    if _wanted("Discord", is_set=settings.discord is not None):
        await _set_up_discord(settings)

    settings = terminal_settings()
    say("\nDone.", "bold")
    if settings.slack or settings.discord:
        say("`council` starts the bot, and `council doctor` checks it.")
    if lineup.is_ready:
        say('Ask from here: council ask "Should we use SQLite or PostgreSQL?"')
    else:
        say("You have no council yet: add a key with `council keys add`. Members can add theirs.")


def _wanted(platform: str, *, is_set: bool) -> bool:
    return agrees(f"{platform} is set up. Change it?" if is_set else f"Connect {platform}?")


async def _set_up_models(council: "Council") -> None:
    held = await council.keyring.keys(OPERATOR)
    for key in held:
        say(f"You have {key_name(key)}.")
    offered = council.keyring.providers
    local = [p for p in offered if p.is_local and all(key.provider != p.id for key in held)]
    found = await asyncio.gather(*(_serves_models(council, provider) for provider in local))
    for provider, serves in zip(local, found, strict=True):
        if serves and agrees(f"{provider.name} is running, with models. Use it?", default=True):
            announce(await council.keyring.add(OPERATOR, provider.id, ""))

    say("One key is enough. OpenRouter is the easiest start: it reaches most models.")
    say(f"Providers: {', '.join(provider.id for provider in offered)}", "dim")
    while name := read_line("Add a key for which provider? (Enter to go on)"):
        try:
            await _add_key(council, provider_named(name))
        except CouncilError as error:
            remark(str(error), "red")


async def _serves_models(council: "Council", provider: Provider) -> bool:
    from engine.providers.exchange import RequestFailed

    with suppress(RequestFailed, TimeoutError):
        async with asyncio.timeout(LOCAL_SERVER_PATIENCE):
            key = Key(provider=provider.id, base_url=provider.base_url)
            listing = await council.http.get_json(key, "/models")
        return isinstance(listing, dict) and bool(listing.get("data"))
    return False


async def _add_key(council: "Council", provider: Provider) -> None:
    base_url = None if provider.base_url else read_line("Its base URL, usually ending in /v1")
    if provider.key_page:
        say(f"Get a key at {provider.key_page}")
    if provider.sign_ins:
        say("To sign in with your browser instead, leave the key empty.")
    secret = read_secret(key_prompt(provider))
    if not secret and provider.needs_key:
        if provider.sign_ins and agrees(f"{provider.sign_ins[0].label}?", default=True):
            announce(await sign_in_to(council, provider))
        return
    # OpenRouter says itself which tier a key is on.
    is_free = provider.has_free_tier and not provider.routes and agrees("Is it on the free tier?")
    announce(
        await council.keyring.add(
            OPERATOR, provider.id, secret, base_url=base_url, free_tier=is_free
        )
    )


async def _set_up_slack(settings: "Settings") -> None:
    from adapters.slack.install import check_app_token, check_bot_token
    from adapters.slack.manifest import manifest_link

    async def check_bot(token: str) -> str:
        return f"That is the workspace {await check_bot_token(token, settings.slack_api_url)}."

    async def check_app(token: str) -> str:
        await check_app_token(token, settings.slack_api_url)
        return "Socket Mode works."

    async def check_secret(_: str) -> str:
        return "Once Council runs, retry the request URL under Event Subscriptions to check it."

    public_url = None if settings.slack_app_token else settings.slack_public_url
    if public_url:
        say(f"SLACK_PUBLIC_URL is set, so Slack will send its events to {public_url}.")
    say("Open this link, pick your workspace, then press Create and Install to Workspace:")
    say(manifest_link(public_url), "cyan")
    say("The bot token, xoxb-…, is then under OAuth & Permissions.")
    is_saved = await _take_token("SLACK_BOT_TOKEN", "Bot token", check_bot)
    if public_url:
        say("The signing secret is under Basic Information > App Credentials.")
        await _take_token("SLACK_SIGNING_SECRET", "Signing secret", check_secret)
    elif is_saved or settings.slack_bot_token:
        say("Under Basic Information > App-Level Tokens, make one with connections:write.")
        await _take_token("SLACK_APP_TOKEN", "App-level token", check_app)


async def _set_up_discord(settings: "Settings") -> None:
    from adapters.discord.install import check_token

    async def check(token: str) -> str:
        checked = await check_token(token, settings.discord_api_url)
        return f"That is {checked.name}. Invite it to your server:\n{checked.invite_link}"

    say("At https://discord.com/developers/applications press New Application.")
    say("Its token is under Bot > Reset Token.")
    await _take_token("DISCORD_TOKEN", "Bot token", check)


async def _take_token(variable: str, prompt: str, check: Callable[[str], Awaitable[str]]) -> bool:
    """Ask until a token passes its check, and save it. False if the person skips."""
    from engine.providers.checks import clean_pasted

    while token := clean_pasted(read_secret(prompt)):
        try:
            if not (token.isascii() and token.isprintable()) or " " in token:
                raise CouncilError("That has a space or an unusual character. Copy it again.")
            say(await check(token), "green")
        except CouncilError as error:
            remark(str(error), "red")
            continue
        path = find_env_file()
        save_setting(path, variable, token)
        say(f"Saved in {path}.", "dim")
        if os.environ.get(variable, "").strip() not in ("", token):
            remark(f"{variable} is also in your environment, which wins. Unset it.", "yellow")
        return True
    return False
