"""Who pays in a workspace, what that has cost, and what a question can cost."""

import time
from dataclasses import dataclass
from functools import partial

from engine.funding.caps import monthly_ledger, rounded_up
from engine.funding.payer import Payer, shared_caps, shared_payer
from engine.funding.profile import Profile
from engine.people import OPERATOR
from engine.service import Council
from engine.teams.amounts import caps_in_words
from engine.teams.councils import MAIN, named_councils
from engine.teams.workspaces import note_home
from engine.usage.periods import period
from engine.wording import cost_range, count, money


@dataclass(frozen=True)
class Overview:
    profile: Profile
    payer: Payer | None
    """For members who hold no key."""
    at_home: bool | None
    """None until somebody there has used the bot."""

    @property
    def councils(self) -> list[str]:
        """Those that a channel can choose: a run uses its payer's seats."""
        return ["", *named_councils(self.payer.profile if self.payer else self.profile)]

    @property
    def funding(self) -> str:
        if not self.payer and self.at_home is None:
            return (
                "It has no shared key. The operator's keys pay here only if it is the operator's "
                "own workspace, which shows once somebody there has used the bot."
            )
        if not self.payer:
            return (
                "No shared key pays here, so members need their own. Add one, or have the operator "
                f"run `council admin approve {self.profile.account}`."
            )
        if self.payer.kind == "workspace":
            return "Members without a key use the workspace's keys and councils."
        return (
            "Members without a key use the operator's keys and councils, until the workspace has "
            "a key."
        )

    @property
    def caps(self) -> str:
        caps, approval = (
            caps_in_words(shared_caps(self.profile), shared=True),
            self.profile.approval,
        )
        if approval and not self.profile.keys:
            return f"{caps}. The operator's limit: {caps_in_words(approval.caps, shared=True)}."
        return f"{caps}."


async def overview(council: Council, workspace: str, at_home: bool | None = None) -> Overview:
    """Without `at_home`, it goes by what the platform last said."""
    profile, operator = await council.profiles.of_each([workspace, OPERATOR])
    if at_home is not None:
        await note_home(council.records, profile, at_home)
    elif profile.seen:
        at_home = profile.seen.is_home
    return Overview(profile, shared_payer(profile, operator, bool(at_home)), at_home)


async def month_so_far(council: Council, profile: Profile, *, shared: bool) -> str:
    spent = await council.store.usage.spent(monthly_ledger(profile.account, time.time()))
    cap = (shared_caps(profile) if shared else profile.preferences.caps).monthly
    report = partial(council.store.usage.report, since=period("month").since)
    if shared:
        month = await report(workspace=profile.account, shared=True)
    elif profile.account == OPERATOR:
        month = await report(payer="operator")
    else:
        month = await report(member=profile.account, payer="member")
    words = f"{money(spent)}{'' if cap is None else f' of {money(cap)}'} counted this month"
    unknown = month.total.unknown_costs
    return f"{words}; the cost of {count(unknown, 'call')} is unknown." if unknown else f"{words}."


async def council_costs(council: Council, payer: Payer) -> dict[str, str]:
    """For each council, what a short question costs, and whether the caps let it run."""
    caps = payer.caps
    limits = [cap for cap in (caps.per_run, caps.daily, caps.monthly) if cap is not None]
    costs = {}
    for name in ("", *named_councils(payer.profile)):
        if not (outlook := await council.planner.outlook(payer, name)):
            costs[name or MAIN] = "cannot run yet: it needs a key, two thinkers and a judge."
            continue
        most = money(rounded_up(outlook.most))
        if not outlook.estimate.complete:
            known = f" The other seats hold up to {most}." if outlook.most else ""
            words = f"has a model of unknown price, which only a question cap bounds.{known}"
        elif outlook.most:
            words = f"usually {cost_range(outlook.estimate)}, at most {most}."
        else:
            words = "free."
        is_barred = any(outlook.most > cap for cap in limits)
        costs[name or MAIN] = words + " The caps are too low for it to run." * is_barred
    return costs
