"""What a person typed, recovered from Slack's markup."""

import re

from adapters.slack.workspaces import Workspace

MARKUP = re.compile(r"<(?P<target>[^<>|]*)(?:\|(?P<label>[^<>]*))?>")
SCHEME = re.compile(r"^(?:https?://|mailto:|tel:)")


def as_typed(text: str, workspace: Workspace) -> str:
    """Names instead of mentions, and none of the bot."""

    def readable(found: re.Match[str]) -> str:
        target, label = found["target"], found["label"]
        sign, id_ = target[:1], target[1:]
        if target == f"@{workspace.bot_user}":
            return ""
        if sign == "@":
            profile = workspace.directory.known(id_)
            return f"@{profile.name if profile else label or id_}"
        if sign == "#":
            return f"#{label or id_}"
        if sign == "!":
            return label or f"@{id_}"
        if label in (None, "", target, SCHEME.sub("", target)):
            return label or target
        return f"[{label}]({target})"

    escaped = MARKUP.sub(readable, text).strip()
    return escaped.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
