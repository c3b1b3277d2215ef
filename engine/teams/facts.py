"""A workspace's rules as plain text."""

from collections.abc import Iterator, Mapping

from engine.funding.rules import ELSEWHERE, PAID_OPTIONS, ChannelRules, Rules
from engine.providers.table import PROVIDERS
from engine.teams.amounts import caps_in_words
from engine.teams.councils import MAIN

LISTS = {
    "channels": "Allowed channels",
    "groups": "Allowed roles or groups",
    "members": "Allowed people",
    "blocked": "Blocked people",
    "admins": "Named admins",
    "providers": "Allowed providers",
}
SWITCHES = {"local_only": "Local models only", "no_retention": "No-retention routing"}

Names = Mapping[str, str]
"""By id. An id that is missing stands for itself."""


def channel_name(channel: str, names: Names) -> str:
    return "other channels and DMs" if channel == ELSEWHERE else names.get(channel, channel)


def access_in_words(rules: Rules, names: Names) -> str:
    who = _listed((*rules.groups, *rules.members), names) or "Everyone"
    where = _listed(rules.channels, names) or "every channel"
    blocked = f" Blocked: {_listed(rules.blocked, names)}." if rules.blocked else ""
    return f"{who}, in {where}.{blocked}"


def admins_in_words(rules: Rules, names: Names) -> str:
    named = _listed(rules.admins, names)
    return f"The workspace's own{named and ', and ' + named}."


def providers_in_words(rules: Rules) -> str:
    allowed = ", ".join(PROVIDERS[provider].name for provider in rules.providers)
    parts = (
        allowed or ("" if rules.local_only else "Any provider"),
        "Local models only" if rules.local_only else "",
        "On OpenRouter, only hosts that keep no text" if rules.no_retention else "",
    )
    return " ".join(f"{part}." for part in parts if part)


def channel_in_words(rules: ChannelRules) -> str:
    if rules.councils == ():
        return "the shared keys fund nothing"
    councils = ", ".join(name or MAIN for name in rules.councils or ()) or "every council"
    if rules.paid_options is None:
        options = "every paid option"
    else:
        options = ", ".join(PAID_OPTIONS[name] for name in rules.paid_options) or "no paid options"
    return f"{rules.default_council or MAIN} by default; funds {councils}; {options}"


def differences(old: Rules, new: Rules, names: Names) -> Iterator[str]:
    if old.caps != new.caps:
        was, now = (caps_in_words(rules.caps, shared=True) for rules in (old, new))
        yield f"set the caps to: {now} (before: {was})"
    for name, title in LISTS.items():
        before, after = getattr(old, name), getattr(new, name)
        if added := _listed(tuple(item for item in after if item not in before), names):
            yield f"added {added} to {title.lower()}"
        if removed := _listed(tuple(item for item in before if item not in after), names):
            yield f"removed {removed} from {title.lower()}"
    for name, title in SWITCHES.items():
        if getattr(old, name) != getattr(new, name):
            yield f"turned {title.lower()} {'on' if getattr(new, name) else 'off'}"


def _listed(ids: tuple[str, ...], names: Names) -> str:
    return ", ".join(names.get(id_, id_) for id_ in ids)
