"""The members of whom something is kept. A leaver can be found here when no picker shows them."""

from dataclasses import dataclass

from engine.errors import CouncilError
from engine.people import OPERATOR
from engine.service import Council
from engine.teams.workspaces import WORKSPACE


@dataclass(frozen=True)
class Holder:
    member: str
    runs: int = 0
    last_asked: float = 0


async def holders(council: Council, workspace: str | None = None) -> list[Holder]:
    """In one workspace or anywhere; whoever has been silent longest comes first."""
    accounts = await council.records.accounts(f"{workspace}:" if workspace else "")
    if workspace:
        rules = (await council.profiles.of(workspace)).rules
        accounts += [*rules.admins, *rules.members]
    found = {account: Holder(account) for account in accounts if _is_member(account)}
    found |= {row[0]: Holder(*row) for row in await council.store.erasure.askers(workspace)}
    return sorted(found.values(), key=lambda holder: (holder.last_asked, holder.member))


async def holder_named(council: Council, typed: str, workspace: str | None = None) -> Holder:
    """By their account, the platform's own id, or a pasted mention."""
    name = typed.strip().strip("<@!>")
    found = [
        holder
        for holder in await holders(council, workspace)
        if name in (holder.member, holder.member.rpartition(":")[2])
    ]
    if len(found) > 1:
        raise CouncilError(f"Name one of these: {', '.join(holder.member for holder in found)}.")
    if not found:
        here = " in this workspace" if workspace else ""
        raise CouncilError(f"Council keeps nothing of that member{here}. Check the id.")
    return found[0]


def _is_member(account: str) -> bool:
    return account == OPERATOR or (":" in account and not WORKSPACE.fullmatch(account))
