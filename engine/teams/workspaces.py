"""The workspaces that the bot knows of."""

import re

from engine.errors import CouncilError
from engine.funding.profile import Profile
from engine.funding.rules import Approval, Rules, Seen
from engine.keys import Key
from engine.store.records import Records

WORKSPACE = re.compile(r"slack:[A-Z][A-Z0-9]+|discord:[0-9]+")


async def note_seen(records: Records, workspace: str, **facts: object) -> None:
    await records.change(workspace, Seen, "", lambda old: (old or Seen()).model_copy(update=facts))


async def note_home(records: Records, workspace: Profile | None, at_home: bool) -> None:
    """Only a member's standing tells whether a workspace is the operator's own."""
    if workspace and not (workspace.seen and workspace.seen.is_home == at_home):
        await note_seen(records, workspace.account, is_home=at_home)


async def known_workspaces(records: Records) -> list[str]:
    kinds = (Seen, Rules, Approval, Key)
    accounts = {account for kind in kinds for account, _ in await records.everyone(kind)}
    return sorted(filter(WORKSPACE.fullmatch, accounts))


def workspace_named(typed: str) -> str:
    """A workspace's account, from that or from the platform's own id."""
    typed = typed.strip()
    for account in (typed, f"slack:{typed}", f"discord:{typed}"):
        if WORKSPACE.fullmatch(account):
            return account
    raise CouncilError(
        "A workspace is named like slack:T0123ABCD or discord:123456789. "
        "`council admin workspaces` lists them."
    )
