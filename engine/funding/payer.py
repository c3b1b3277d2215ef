"""Who may ask here, and whose keys pay."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from engine.errors import NotFunded, Refused
from engine.funding.profile import Profile, Profiles
from engine.funding.rules import ELSEWHERE, Caps, ChannelRules, Rules
from engine.keys import Key
from engine.people import OPERATOR, TERMINAL, Person, Place, Standing
from engine.plan import PayerKind
from engine.providers.sign_in import is_terminal_only

AskStanding = Callable[[bool], Awaitable[Standing]]
"""Asks the platform about the asker. The argument says whether their groups are needed."""

ADD_A_KEY = "Add your own key with `/council keys`."
SWITCH_BACK = "To pay with your own key, switch back to your own council in `/council keys`."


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
    workspace: Profile | None = None
    """Where they are shared."""
    at_home: bool = False
    way_out: str = ADD_A_KEY
    """How the asker can do without shared keys."""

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
    if member.keys and not _chose_the_workspace(member, workspace, operator, council):
        return own("member", member)
    way_out = SWITCH_BACK if member.keys else ADD_A_KEY
    if not _keys(operator, place) and not (workspace and workspace.keys):
        raise NotFunded(f"No API key pays for questions here yet. {way_out}")
    checked = await standing(False)
    if workspace is None:
        if checked.at_operators_home and checked.membership == "member":
            return own("operator", operator)
        raise NotFunded(f"In a direct message, questions run on your own key. {way_out}")
    if why_not := _why_not_shared(rules, place, checked):
        raise NotFunded(f"{why_not} {way_out}")
    if payer := shared_payer(workspace, operator, checked.at_operators_home, place.channel):
        return replace(payer, way_out=way_out)
    raise NotFunded(
        "No API key pays for questions in this workspace yet. An admin can add a shared one with "
        f"`/council admin`. {way_out}"
    )


def shared_payer(
    workspace: Profile, operator: Profile, at_home: bool, channel: str = ELSEWHERE
) -> Payer | None:
    """Who pays for a member in good standing who holds no key, if anyone does."""
    kind: PayerKind = "workspace" if workspace.keys else "operator"
    profile = workspace if workspace.keys else operator
    keys = [key for key in profile.keys if not is_terminal_only(key)]
    if not keys or not (workspace.keys or at_home or workspace.approval):
        return None
    here = channel_rules(workspace, channel)
    caps = shared_caps(workspace)
    return Payer(kind, profile, keys, caps, workspace.rules, here, workspace, at_home)


def shared_caps(workspace: Profile) -> Caps:
    caps, approval = workspace.rules.caps, workspace.approval
    return caps.within(approval.caps) if approval and not workspace.keys else caps


def channel_rules(workspace: Profile, channel: str) -> ChannelRules:
    known = workspace.channels
    return known.get(channel) or known.get(ELSEWHERE) or ChannelRules(channel=ELSEWHERE)


def _chose_the_workspace(
    member: Profile, workspace: Profile | None, operator: Profile, council: str
) -> bool:
    if workspace is None or (council and council in member.councils):
        return False
    is_theirs = bool(council) and council in (workspace if workspace.keys else operator).councils
    return is_theirs or workspace.account in member.preferences.shared_in


def _why_not_shared(rules: Rules, place: Place, asker: Standing) -> str:
    if asker.membership == "guest":
        return "This workspace's shared keys do not pay for guests."
    if asker.membership == "unchecked":
        return (
            "Council could not check that you belong to this workspace, so its shared keys do not "
            "pay. Try again in a moment."
        )
    if rules.channels and place.is_direct:
        return "The shared keys pay only in the channels an admin chose."
    return ""


async def _check_access(rules: Rules, asker: Person, place: Place, standing: AskStanding) -> None:
    if rules.channels and not place.is_direct and place.channel not in rules.channels:
        raise Refused("Council is not switched on in this channel. An admin can say where it is.")
    is_allowed = asker.member in rules.members or not (rules.members or rules.groups)
    if not is_allowed and rules.groups:
        checked = await standing(True)
        if checked.membership == "unchecked":
            raise Refused("Council could not check your roles or groups. Try again in a moment.")
        is_allowed = not checked.groups.isdisjoint(rules.groups)
    if not is_allowed or asker.member in rules.blocked:
        raise Refused("Council is limited to certain people here. Ask an admin for access.")


def _keys(profile: Profile, place: Place) -> list[Key]:
    return [k for k in profile.keys if place.platform == TERMINAL or not is_terminal_only(k)]
