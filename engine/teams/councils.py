"""Named councils: making and deleting them."""

import re
from collections.abc import Iterable
from functools import partial

from engine.errors import CouncilError
from engine.funding.profile import Profile
from engine.funding.rules import ChannelRules
from engine.people import Person
from engine.seats import Binding, CouncilSettings
from engine.setup.draft import PlanDraft
from engine.store.opening import Store

MAIN = "main"
LONGEST_NAME = 20
MOST_COUNCILS = 9
"""With the main one, as many as a form can offer as checkboxes."""
_NAME = re.compile(rf"[a-z0-9][a-z0-9_-]{{0,{LONGEST_NAME - 1}}}")


def council_named(typed: str) -> str:
    """The stored name, which for the main council is empty."""
    name = typed.strip().lower()
    return "" if name == MAIN else name


def named_councils(profile: Profile) -> list[str]:
    return sorted(filter(None, profile.councils))


def check_name(name: str, taken: Iterable[str] = ()) -> None:
    """Raises unless a new council may be called this."""
    others = set(filter(None, taken))
    if name == MAIN or name in others:
        raise CouncilError(f"There is a {name} council already. Choose another name.")
    if not _NAME.fullmatch(name):
        raise CouncilError(
            f"A council's name is one lowercase word of up to {LONGEST_NAME} letters, digits or "
            "hyphens, such as quick or deep."
        )
    if len(others) >= MOST_COUNCILS:
        raise CouncilError(f"An account has at most {MOST_COUNCILS} named councils. Delete one.")


async def create_council(store: Store, profile: Profile, typed: str, actor: Person) -> str:
    name = typed.strip().lower()
    check_name(name, profile.councils)
    await store.records.change(
        profile.account, CouncilSettings, name, lambda old: old or CouncilSettings(name=name)
    )
    await store.audit.append(profile.account, actor, f"created the {name} council")
    return name


async def delete_council(store: Store, profile: Profile, name: str, actor: Person) -> None:
    """Channels forget it too, so that a later council of that name is not funded by accident."""
    if name not in named_councils(profile):
        raise CouncilError("There is no named council by that name, and the main one stays.")
    seats: list[Binding] = [binding for binding in profile.bindings if binding.council == name]
    await store.records.replace(profile.account, [profile.councils[name], *seats], [])
    await store.records.delete(profile.account, PlanDraft, name)
    for channel in profile.channels:
        await store.records.change(profile.account, ChannelRules, channel, partial(_without, name))
    await store.audit.append(profile.account, actor, f"deleted the {name} council")


def _without(name: str, rules: ChannelRules | None) -> ChannelRules | None:
    if rules is None:
        return None
    funded = rules.councils and tuple(council for council in rules.councils if council != name)
    default = "" if rules.default_council == name else rules.default_council
    return rules.model_copy(update={"councils": funded, "default_council": default})
