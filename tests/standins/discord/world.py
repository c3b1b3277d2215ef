"""Servers, channels and users, and the payloads that describe them."""

import time
from dataclasses import dataclass, field

VIEW, SEND, ATTACH, HISTORY, MANAGE_SERVER = 1 << 10, 1 << 11, 1 << 15, 1 << 16, 1 << 5
CREATE_THREADS, SEND_IN_THREADS = 1 << 35, 1 << 38
INVITED_WITH = VIEW | SEND | ATTACH | HISTORY | CREATE_THREADS | SEND_IN_THREADS
TEXT_CHANNEL, DM, PUBLIC_THREAD, PRIVATE_THREAD, FORUM = 0, 1, 11, 12, 15
LONG_AGO = "2024-01-01T00:00:00+00:00"


class Refusal(Exception):
    """An error reply. With a `fault`, the bot should have known better."""

    def __init__(self, status, code, fault=""):
        self.status, self.code, self.fault = status, code, fault


class Snowflakes:
    def __init__(self):
        self._last = 0

    def __call__(self):
        self._last = max(self._last + 1, int(time.time() * 1000 - 1420070400000) << 22)
        return str(self._last)


def user_payload(id_, name, *, bot=False):
    return {"id": id_, "username": name, "discriminator": "0", "avatar": None, "bot": bot}


def member_payload(user, roles, flags=0):
    quiet = {"deaf": False, "mute": False, "joined_at": LONG_AGO}
    return {"user": user, "roles": roles, "flags": flags, **quiet}


def role_payload(id_, name, permissions=0, **more):
    colours = {"color": 0, "colors": {"primary_color": 0}}
    return {"id": id_, "name": name, "permissions": str(permissions), **colours, **more}


@dataclass(eq=False)
class Guild:
    id: str
    name: str
    owner_id: str
    bot_role: str
    admin_role: str
    groups: dict = field(default_factory=dict)  # name -> role id
    channels: dict = field(default_factory=dict)  # name -> Channel
    has_bot: bool = True

    def payload(self, bot, threads):
        roles = [
            role_payload(self.id, "@everyone"),
            role_payload(self.bot_role, "Council", INVITED_WITH, tags={"bot_id": bot["id"]}),
            role_payload(self.admin_role, "Admins", MANAGE_SERVER),
            *(role_payload(id_, name) for name, id_ in self.groups.items()),
        ]
        return {
            "id": self.id,
            "name": self.name,
            "owner_id": self.owner_id,
            "roles": roles,
            "members": [member_payload(bot, [self.bot_role])],
            "member_count": 5,
            "channels": [channel.payload() for channel in self.channels.values()],
            "threads": [thread.payload() for thread in threads if not thread.archived],
        }


@dataclass(eq=False)
class Channel:
    id: str
    name: str
    guild: Guild | None
    kind: int = TEXT_CHANNEL
    parent: "Channel | None" = None
    recipient: object = None
    denied: int = 0  # permissions that the bot lacks here
    archived: bool = False
    locked: bool = False
    owner_id: str | None = None  # whoever started a thread; by default, the server's owner
    history: list = field(default_factory=list)

    @property
    def permissions(self):
        if self.parent:
            return self.parent.permissions
        if self.denied & VIEW or (self.guild and not self.guild.has_bot):
            return 0
        return INVITED_WITH & ~self.denied

    def require(self, permission):
        if not self.permissions & VIEW:
            raise Refusal(403, 50001)
        if not self.permissions & permission:
            raise Refusal(403, 50013)

    def payload(self):
        payload = {"id": self.id, "type": self.kind}
        if not self.guild:
            return payload | {"recipients": [self.recipient.user]}
        payload |= {"name": self.name, "guild_id": self.guild.id}
        if not self.parent:
            rule = {"id": self.guild.bot_role, "type": 0, "allow": "0", "deny": str(self.denied)}
            return payload | {"position": 0, "permission_overwrites": [rule]}
        return payload | {
            "parent_id": self.parent.id,
            "owner_id": self.owner_id or self.guild.owner_id,
            "message_count": 0,
            "member_count": 1,
            "thread_metadata": {
                "archived": self.archived,
                "locked": self.locked,
                "auto_archive_duration": 1440,
                "archive_timestamp": LONG_AGO,
            },
        }


def message_payload(id_, channel, author):
    return {
        "id": id_,
        "channel_id": channel.id,
        "author": author,
        "type": 0,
        "flags": 0,
        "content": "",
        "timestamp": LONG_AGO,
        "edited_timestamp": None,
        **dict.fromkeys(("tts", "pinned", "mention_everyone"), False),
        **{name: [] for name in ("components", "attachments", "embeds")},
        **{name: [] for name in ("mentions", "mention_roles")},
    }
