"""The app's manifest: everything that Council asks of a workspace."""

import json
from typing import Any
from urllib.parse import quote

EVENTS_PATH = "/slack/events"
INSTALL_PATH = "/slack/install"
REDIRECT_PATH = "/slack/oauth_redirect"

SCOPES = {
    "commands": "the /council command",
    "chat:write": "posting and streaming answers",
    "app_mentions:read": "answering a mention",
    "im:history": "answering a direct message",
    "im:write": "sending notices and exports privately",
    "channels:history": "reading a thread and noticing a deleted question",
    "groups:history": "reading threads in private channels",
    "mpim:history": "reading threads in group messages",
    "channels:join": "joining a public channel where someone asks",
    "channels:read": "naming channels and noticing that it has left one",
    "groups:read": "naming private channels",
    "users:read": "telling admins, members and guests apart",
    "usergroups:read": "access rules by user group",
    "files:read": "reading attachments",
    "files:write": "sending exports and charts",
}
"""Each scope, and what needs it."""

CHANNEL_CLOSED = ("channel_left", "group_left", "channel_archive", "group_archive")
CHANNEL_DELETED = ("channel_deleted", "group_deleted")
EVENTS = (
    "app_mention",
    "message.im",
    "message.channels",
    "message.groups",
    "message.mpim",
    "app_home_opened",
    "app_uninstalled",
    "tokens_revoked",
    "user_change",
    "subteam_members_changed",
    *CHANNEL_CLOSED,
    *CHANNEL_DELETED,
)


def manifest(public_url: str | None = None) -> dict[str, Any]:
    """For Socket Mode, or for HTTP if Slack can reach the bot at `public_url`."""
    base = (public_url or "").rstrip("/")
    request_url = {"request_url": base + EVENTS_PATH} if base else {}
    command = {
        "command": "/council",
        "description": "Ask several models at once, and get one answer",
        "usage_hint": "ask <question> | keys | seats | help",
        "should_escape": True,
        **({"url": base + EVENTS_PATH} if base else {}),
    }
    return {
        "display_information": {
            "name": "Council",
            "description": "Several models draft, one judge answers.",
        },
        "features": {
            "bot_user": {"display_name": "council", "always_online": True},
            "app_home": {
                "home_tab_enabled": True,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,
            },
            "slash_commands": [command],
        },
        "oauth_config": {
            "scopes": {"bot": list(SCOPES)},
            **({"redirect_urls": [base + REDIRECT_PATH]} if base else {}),
        },
        "settings": {
            "socket_mode_enabled": not base,
            "interactivity": {"is_enabled": True, **request_url},
            "event_subscriptions": {"bot_events": list(EVENTS), **request_url},
        },
    }


def manifest_link(public_url: str | None = None) -> str:
    encoded = quote(json.dumps(manifest(public_url), separators=(",", ":")), safe="")
    return f"https://api.slack.com/apps?new_app=1&manifest_json={encoded}"
