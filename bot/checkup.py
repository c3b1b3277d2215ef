"""What `council doctor` looks at. A fault in one part never hides the others."""

import asyncio
import difflib
import os
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from dotenv import dotenv_values

from adapters.chat.inbound import Finding
from bot.commands.storage import master_key_source
from bot.env_file import ENCODING, find_env_file
from bot.settings import Settings
from engine.errors import CouncilError
from engine.keys import Key
from engine.people import OPERATOR
from engine.providers.checks import check_key, prefix_warning
from engine.providers.exchange import RequestFailed
from engine.providers.sign_in import current_key, is_terminal_only
from engine.seats import Binding
from engine.service import Council, open_council
from engine.setup.facts import key_name
from engine.store.verification import verify

OTHERS_MAY_READ = 0o044


async def findings(
    settings: Settings, slack_channel: str | None, discord_channel: str | None
) -> AsyncIterator[Finding]:
    for finding in _env_file(settings):
        yield finding
    try:
        async with open_council(settings.engine) as council:
            await verify(council.store)
            for finding in (*_store(council), *await _models(council, settings)):
                yield finding
    except CouncilError as error:
        yield Finding("Database", False, str(error))
    for part in (_slack(settings, slack_channel), _discord(settings, discord_channel)):
        for finding in await part:
            yield finding


def _env_file(settings: Settings) -> Iterator[Finding]:
    path = find_env_file()
    if not path.is_file():
        yield Finding("Settings", True, "from the environment")
        return
    yield Finding("Settings", True, f"from the environment and {path}")
    if settings.secrets:
        yield from _exposure(path)
    known = [name.upper() for name in type(settings).model_fields]
    for name in dotenv_values(path, encoding=ENCODING):
        meant = difflib.get_close_matches(name.upper(), known, 1, cutoff=0.88)
        if meant and name.upper() not in known:
            yield Finding(name, False, f"is not a setting. Did you mean {meant[0]}?")


def _exposure(path: Path) -> Iterator[Finding]:
    if os.name == "posix" and path.stat().st_mode & OTHERS_MAY_READ:
        yield Finding(str(path), False, f"other users can read it. Run: chmod 600 {path}")


def _store(council: Council) -> Iterator[Finding]:
    database = council.store.database
    where = f"SQLite at {database.engine.url.database}" if database.is_sqlite else "PostgreSQL"
    yield Finding("Database", True, f"{where}, writable, and all of it decrypts")
    source = master_key_source(council.config)
    yield Finding("Master key", True, f"{source} opens the database. Keep a copy of it.")
    if not council.config.secret_key:
        yield from _exposure(Path(source))


async def _models(council: Council, settings: Settings) -> list[Finding]:
    keys = await council.keyring.keys(OPERATOR)
    if not keys:
        if settings.slack or settings.discord:
            return [Finding("Keys", True, "the operator has none, so members bring their own")]
        return [Finding("Keys", False, "none. Run `council setup` or `council keys add`.")]
    found = await asyncio.gather(*(_key(council, key) for key in keys))
    return [*found, *await _seats(council)]


async def _key(council: Council, key: Key) -> Finding:
    if is_terminal_only(key):
        try:
            await current_key(council.http, council.records, key)
        except RequestFailed:
            fix = f"Run: council keys sign-in {key.provider}"
            return Finding(key_name(key), False, f"the sign-in could not be renewed. {fix}")
        return Finding(key_name(key), True, "signed in")
    try:
        prefix_warning(key.provider, key.secret.get_secret_value())
    except CouncilError as error:
        return Finding(key_name(key), False, str(error))
    check = await check_key(council.http, key)
    detail = check.reason or "working"
    if check.state == "unchecked":
        detail += f" Make sure that {key.base_url} is running and reachable."
    elif check.state == "rejected" and key.from_environment:
        detail += f" It comes from {key.provider.upper()}_API_KEY."
    return Finding(key_name(key), check.state == "working" and not check.reason, detail)


async def _seats(council: Council) -> list[Finding]:
    lineup = await council.lineup(OPERATOR)
    advice = "Run `council seats plan --apply`, or fill seats with `council seats set`."
    notes = lineup.warnings if lineup.is_ready else [advice]
    found = [Finding("Seats", lineup.is_ready, ". ".join((lineup.readiness, *notes)))]
    for seat in lineup.seats:
        subject = f"Seat {seat.name}"
        if seat.planned and seat.key:
            model = seat.planned.own.model
            if council.catalog.is_retired(seat.key, model):
                successor = council.catalog.replacement(seat.key, model)
                fix = f"{seat.name} {seat.key.provider} {successor.id if successor else 'MODEL'}"
                detail = f"{model} is no longer listed. Run: council seats set {fix}"
                found.append(Finding(subject, False, detail))
        elif seat.binding and await _was_set(council, seat.binding):
            fix = f"Add its key, or run: council seats clear {seat.name}"
            found.append(Finding(subject, False, f"{seat.why_not}. {fix}"))
    return found


async def _was_set(council: Council, binding: Binding) -> bool:
    """A built-in seat that nobody set or funded is simply skipped, which is no fault."""
    return await council.records.get(OPERATOR, Binding, binding.record_id) is not None


async def _slack(settings: Settings, channel: str | None) -> list[Finding]:
    if not (config := settings.slack):
        is_wanted = bool(channel or settings.slack_app_token)
        return [_not_set_up("Slack", "SLACK_BOT_TOKEN", is_wanted)]
    from adapters.slack.doctor import diagnose

    return await diagnose(config, channel)


async def _discord(settings: Settings, channel: str | None) -> list[Finding]:
    if not (config := settings.discord):
        return [_not_set_up("Discord", "DISCORD_TOKEN", bool(channel))]
    from adapters.discord.doctor import diagnose

    return await diagnose(config, channel)


def _not_set_up(platform: str, variable: str, is_wanted: bool) -> Finding:
    advice = f"not set up. Run `council setup`, or set {variable}."
    return Finding(platform, not is_wanted, advice, is_skipped=True)
