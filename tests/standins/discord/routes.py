"""The API's routes. Each takes a Call and the path's parts, and returns JSON or refuses."""

import asyncio
from dataclasses import dataclass, field

from tests.standins.chat import Seen, SeenForm
from tests.standins.discord import components, world
from tests.standins.discord.components import EPHEMERAL
from tests.standins.discord.world import Refusal

ACK_DEADLINE, TOKEN_LIFETIME, NONCE_LIFETIME = 3, 15 * 60, 120
COMMAND, CLICK, SUBMIT = 2, 3, 5
MESSAGE, DEFER, DEFER_UPDATE, UPDATE, MODAL = 4, 5, 6, 7, 9
ROUTES = []


@dataclass
class Call:
    body: dict
    files: dict
    query: dict


@dataclass(eq=False)
class Interaction:
    kind: int
    member: object
    channel: world.Channel
    source: Seen | None
    sent_at: float
    acknowledged: asyncio.Event = field(default_factory=asyncio.Event)
    original: Seen | None = None
    is_thinking: bool = False
    was_redelivered: bool = False


def route(method, path, name):
    def register(handler):
        ROUTES.append((method, path, name, handler))
        return handler

    return register


def _refuse_faults(faults):
    if faults := list(faults):
        raise Refusal(400, 50035, "; ".join(faults))


def _channel(chat, channel_id):
    if channel_id not in chat.channels:
        raise Refusal(404, 10003)
    return chat.channels[channel_id]


def _message(chat, channel, message_id):
    seen = chat.by_id.get(message_id)
    is_here = seen and seen.raw["channel_id"] == channel.id
    if not is_here or seen.deleted or seen.raw["flags"] & EPHEMERAL:
        raise Refusal(404, 10008)
    return seen


def _check(chat, body, files, flags=0):
    _refuse_faults(components.message_faults(body, flags | body.get("flags", 0), files))
    mentions = body.get("allowed_mentions")
    if mentions is None or mentions.get("parse") != [] or any(mentions.values()):
        chat.violations.append("a write without empty allowed_mentions")
    if chat.automod and chat.automod in str(body):
        raise Refusal(400, 200000)


def _write(chat, seen, body, files):
    flags = seen.raw["flags"] | body.get("flags", 0)
    changes = {key: body[key] for key in ("content", "components") if body.get(key) is not None}
    seen.raw = seen.raw | changes | {"flags": flags}
    if "attachments" in body or files:
        seen.files = files
    components.read_into(seen)
    chat.touch(seen)
    return seen.raw


def _create(chat, channel, body, files, member=None):
    _check(chat, body, files)
    is_private = member and body.get("flags", 0) & EPHEMERAL
    seen = chat.add_message(channel, chat.bot, only_for=member.name if is_private else None)
    _write(chat, seen, body, files)
    if not is_private:
        chat.announce(channel, seen)
    return seen


def _edit(chat, seen, body, files):
    _check(chat, body, files, seen.raw["flags"])
    return _write(chat, seen, body, files)


@route("GET", "/users/@me", "me")
def me(chat, call):
    return chat.bot


@route("GET", "/users/{user_id}", "user")
def user(chat, call, user_id):
    if user_id not in chat.users:
        raise Refusal(404, 10013)
    return chat.users[user_id].user


@route("GET", "/guilds/{guild_id}", "guild")
def get_guild(chat, call, guild_id):
    for guild in chat.guilds.values():
        if guild.id == guild_id and guild.has_bot:
            return chat.describe(guild)
    raise Refusal(404, 10004)


@route("GET", "/oauth2/applications/@me", "application")
def application(chat, call):
    return {
        "id": chat.bot["id"],
        "name": "Council",
        "description": "",
        "icon": None,
        "bot_public": True,
        "bot_require_code_grant": False,
        "owner": chat.owner.user,
        "verify_key": "",
        "flags": 1 << 19 if chat.content_intent else 0,
    } | chat.application


@route("GET", "/gateway/bot", "gateway")
def gateway(chat, call):
    starts = {"total": 1000, "remaining": chat.starts_left, "reset_after": 3_600_000}
    return {
        "url": chat.gateway_url,
        "shards": chat.gateway.shards,
        "session_start_limit": starts | {"max_concurrency": 1},
    }


@route("GET", "/users/@me/guilds", "guilds")
def guilds(chat, call):
    return [
        {"id": guild.id, "name": guild.name, "permissions": str(chat.granted)}
        for guild in chat.guilds.values()
        if guild.has_bot
    ]


@route("PUT", "/applications/{application_id}/commands", "commands")
def set_commands(chat, call, application_id):
    _refuse_faults(components.command_faults(call.body))
    chat.commands = call.body
    return call.body


@route("POST", "/users/@me/channels", "open dm")
def open_dm(chat, call):
    user(chat, call, str(call.body["recipient_id"]))
    return chat.users[str(call.body["recipient_id"])].direct.payload()


@route("GET", "/channels/{channel_id}", "channel")
def get_channel(chat, call, channel_id):
    channel = _channel(chat, channel_id)
    channel.require(world.VIEW)
    return channel.payload()


@route("PATCH", "/channels/{channel_id}", "reopen")
def reopen(chat, call, channel_id):
    channel = _channel(chat, channel_id)
    if channel.locked:
        raise Refusal(403, 160005)
    if channel.archived and call.body.get("archived", True):
        raise Refusal(400, 50083)
    channel.archived = call.body.get("archived", channel.archived)
    channel.name = call.body.get("name", channel.name)
    return channel.payload()


@route("POST", "/channels/{channel_id}/messages", "post")
def post(chat, call, channel_id):
    channel = _channel(chat, channel_id)
    channel.require(world.SEND_IN_THREADS if channel.parent else world.SEND)
    if channel.locked:
        raise Refusal(403, 160005)
    if channel.recipient and not channel.recipient.accepts_dms:
        raise Refusal(403, 50007)
    if channel.kind == world.FORUM:
        raise Refusal(400, 50008, "a post straight into a forum")
    channel.archived = False
    nonce = call.body.get("nonce") if call.body.get("enforce_nonce") else None
    earlier, at = chat.nonces.get(nonce, (None, 0))
    if earlier and chat.now() - at < NONCE_LIFETIME:
        return _message(chat, channel, earlier.id).raw
    seen = _create(chat, channel, call.body, call.files)
    if nonce:
        chat.nonces[nonce] = seen, chat.now()
    return seen.raw


@route("GET", "/channels/{channel_id}/messages", "history")
def history(chat, call, channel_id):
    channel = _channel(chat, channel_id)
    channel.require(world.VIEW)
    before, limit = int(call.query.get("before", 1 << 64)), int(call.query.get("limit", 50))
    if limit > 100:
        raise Refusal(400, 50035, "over 100 messages at once")
    if not channel.permissions & world.HISTORY:
        return []
    found = [m for m in reversed(channel.history) if not m.deleted and int(m.id) < before]
    return [chat.as_bot_sees(channel, m, chat.content_intent) for m in found[:limit]]


@route("GET", "/channels/{channel_id}/messages/{message_id}", "message")
def get_message(chat, call, channel_id, message_id):
    channel = _channel(chat, channel_id)
    channel.require(world.HISTORY)
    return chat.as_bot_sees(channel, _message(chat, channel, message_id), chat.content_intent)


@route("PATCH", "/channels/{channel_id}/messages/{message_id}", "edit")
def edit(chat, call, channel_id, message_id):
    channel = _channel(chat, channel_id)
    channel.require(world.VIEW)
    seen = _message(chat, channel, message_id)
    if channel.locked:
        raise Refusal(403, 160005)
    if channel.archived:
        raise Refusal(400, 50083)
    if not seen.from_bot:
        raise Refusal(403, 50005, "an edit of someone else's message")
    return _edit(chat, seen, call.body, call.files)


@route("DELETE", "/channels/{channel_id}/messages/{message_id}", "delete")
def delete(chat, call, channel_id, message_id):
    channel = _channel(chat, channel_id)
    channel.require(world.VIEW)
    seen = _message(chat, channel, message_id)
    if not seen.from_bot:
        raise Refusal(403, 50013)
    if channel.archived:
        raise Refusal(400, 50083)
    chat.remove_message(seen)


@route("POST", "/channels/{channel_id}/messages/{message_id}/threads", "thread")
def start_thread(chat, call, channel_id, message_id):
    channel = _channel(chat, channel_id)
    if channel.kind not in (world.TEXT_CHANNEL, 5):
        raise Refusal(400, 50024)
    channel.require(world.CREATE_THREADS)
    _message(chat, channel, message_id)
    name = call.body["name"]
    if message_id in chat.channels:
        raise Refusal(400, 160004)
    if not 0 < len(name) <= 100:
        raise Refusal(400, 50035, "a thread's name must hold 1 to 100 characters")
    if not any(map(str.isalnum, name)):
        raise Refusal(400, 50035)
    if chat.automod and chat.automod in name:
        raise Refusal(400, 200001)
    thread = chat.add_thread(channel, name, id_=message_id)
    thread.owner_id = chat.bot["id"]
    return thread.payload()


@route("POST", "/interactions/{interaction_id}/{interaction_token}/callback", "callback")
def callback(chat, call, interaction_id, interaction_token):
    interaction = chat.interactions[interaction_token]
    if interaction.acknowledged.is_set():
        raise Refusal(400, 40060, "" if interaction.was_redelivered else "a second response")
    waited = chat.now() - interaction.sent_at
    if waited <= ACK_DEADLINE:
        _respond(chat, interaction, call.body["type"], call.body.get("data") or {}, call.files)
    chat.ack_seconds.append(waited)
    interaction.acknowledged.set()
    if waited > ACK_DEADLINE:
        raise Refusal(404, 10062, f"acknowledged after {waited:.1f} s")
    return {"interaction": {"id": interaction_id, "type": interaction.kind}}


def _respond(chat, interaction, kind, data, files):
    member = interaction.member
    if kind == MESSAGE:
        interaction.original = _create(chat, interaction.channel, data, files, member)
    elif kind == DEFER:
        interaction.is_thinking = True
        if not data.get("flags", 0) & EPHEMERAL:
            chat.violations.append("a public deferral shows the command's options to everyone")
    elif kind == MODAL:
        if interaction.kind == SUBMIT:
            raise Refusal(400, 50035, "a modal in answer to a modal")
        _refuse_faults(components.modal_faults(data))
        fields = {c["label"]: c["component"] for c in data["components"] if "component" in c}
        member.form = SeenForm(data["title"], components.modal_text(data), fields, data)
        member.form.origin = interaction
    elif not interaction.source:
        raise Refusal(400, 50035, "an update without a message")
    else:
        interaction.original = interaction.source
        if kind == UPDATE:
            _edit(chat, interaction.source, data, files)


def _live(chat, token):
    interaction = chat.interactions[token]
    if chat.now() - interaction.sent_at > TOKEN_LIFETIME:
        raise Refusal(401, 50027, "an expired interaction token was used")
    if not interaction.acknowledged.is_set():
        raise Refusal(404, 10015, "a follow-up before the first response")
    return interaction


@route("POST", "/webhooks/{webhook_id}/{webhook_token}", "follow up")
def follow_up(chat, call, webhook_id, webhook_token):
    interaction = _live(chat, webhook_token)
    if interaction.is_thinking:
        return edit_original(chat, call, webhook_id, webhook_token)
    return _create(chat, interaction.channel, call.body, call.files, interaction.member).raw


@route("PATCH", "/webhooks/{webhook_id}/{webhook_token}/messages/@original", "edit original")
def edit_original(chat, call, webhook_id, webhook_token):
    interaction = _live(chat, webhook_token)
    if interaction.is_thinking:
        body = call.body | {"flags": call.body.get("flags", 0) | EPHEMERAL}
        seen = _create(chat, interaction.channel, body, call.files, interaction.member)
        interaction.original, interaction.is_thinking = seen, False
        return seen.raw
    if not interaction.original or interaction.original.deleted:
        raise Refusal(404, 10008)
    return _edit(chat, interaction.original, call.body, call.files)


@route("DELETE", "/webhooks/{webhook_id}/{webhook_token}/messages/@original", "delete original")
def delete_original(chat, call, webhook_id, webhook_token):
    interaction = _live(chat, webhook_token)
    if interaction.original:
        chat.remove_message(interaction.original)
    interaction.is_thinking = False
