"""Who may ask here, and whose keys pay."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from engine.errors import NotFunded, Refused
from engine.funding.profile import Profile, Profiles
from engine.funding.rules import Caps, ChannelRules, Rules
from engine.keys import Key
from engine.people import OPERATOR, TERMINAL, Person, Place, Standing
from engine.plan import PayerKind
from engine.providers.sign_in import is_terminal_only

AskStanding = Callable[[bool], Awaitable[Standing]]
"""Asks the platform about the asker. The argument says whether their groups are needed."""

ADD_A_KEY = "Add your own key with `/council keys`."


@dataclass(frozen=True)
class Payer:
    kind: PayerKind
    profile: Profile
    keys: list[Key]
    caps: Caps
    rules: Rules
    """Those of the workspace where the question is asked, whoever pays."""
    channel: ChannelRules | None = None
    """Set exactly when the keys are shared."""

    @property
    def is_shared(self) -> bool:
        return self.channel is not None

    @property
    def default_council(self) -> str:
        """The one that a question gets here unless it names another."""
        name = self.channel.default_council if self.channel else ""
        return name if name in self.profile.councils else ""


async def find_payer(
    profiles: Profiles, asker: Person, place: Place, standing: AskStanding, council: str = ""
) -> Payer:
    """The asker if they hold a key, else the workspace, else the operator. Raises Refused."""
    accounts = [asker.member, OPERATOR, *([place.workspace] if place.workspace else [])]
    member, operator, *rest = await profiles.of_each(accounts)
    workspace = rest[0] if rest else None
    rules = workspace.rules if workspace else Rules()
    await _check_access(rules, asker, place, standing)

    def own(kind: PayerKind, profile: Profile) -> Payer:
        return Payer(kind, profile, _keys(profile, place), profile.preferences.caps, rules)

    if asker.member == OPERATOR:
        return own("operator", operator)
    if member.keys and not _chose_the_workspace(member, workspace, council):
        return own("member", member)
    if not _keys(operator, place) and not (workspace and workspace.keys):
        raise NotFunded(f"No API key pays for questions here yet. {ADD_A_KEY}")
    checked = await standing(False)
    if workspace is None:
        if checked.at_operators_home and checked.membership == "member":
            return own("operator", operator)
        raise NotFunded(f"In a direct message, questions run on your own key. {ADD_A_KEY}")
    return _shared_payer(workspace, operator, place, checked)


def _chose_the_workspace(member: Profile, workspace: Profile | None, council: str) -> bool:
    if workspace is None or (council and council in member.councils):
        return False
    is_theirs = bool(council) and council in workspace.councils
    return is_theirs or workspace.account in member.preferences.shared_in


def _shared_payer(workspace: Profile, operator: Profile, place: Place, asker: Standing) -> Payer:
    rules = workspace.rules
    if asker.membership == "guest":
        raise NotFunded(f"This workspace's shared keys do not pay for guests. {ADD_A_KEY}")
    if asker.membership == "unchecked":
        raise NotFunded(
            "Council could not check that you belong to this workspace, so its shared keys do not "
            f"pay. Try again in a moment. {ADD_A_KEY}"
        )
    if rules.channels and place.is_direct:
        raise NotFunded(f"The shared keys pay only in the channels an admin chose. {ADD_A_KEY}")
    channel = workspace.channels.get(place.channel) or ChannelRules(channel=place.channel)
    if workspace.keys:
        return Payer("workspace", workspace, workspace.keys, rules.caps, rules, channel)
    if not asker.at_operators_home and not workspace.approval:
        raise NotFunded(
            f"No API key pays for questions in this workspace yet. {ADD_A_KEY} "
            "An admin can add a shared one with `/council admin`."
        )
    caps = rules.caps.within(workspace.approval.caps) if workspace.approval else rules.caps
    return Payer("operator", operator, _keys(operator, place), caps, rules, channel)


async def _check_access(rules: Rules, asker: Person, place: Place, standing: AskStanding) -> None:
    if rules.channels and not place.is_direct and place.channel not in rules.channels:
        raise Refused("Council is not switched on in this channel. An admin can say where it is.")
    is_allowed = asker.member in rules.members or not (rules.members or rules.groups)
    if not is_allowed and rules.groups:
        is_allowed = not (await standing(True)).groups.isdisjoint(rules.groups)
    if not is_allowed or asker.member in rules.blocked:
        raise Refused("Council is limited to certain people here. Ask an admin for access.")


def _keys(profile: Profile, place: Place) -> list[Key]:
    return [k for k in profile.keys if place.platform == TERMINAL or not is_terminal_only(k)]
