"""Removes what is kept of a member or of a workspace."""

from collections.abc import Callable
from typing import TypeVar

from engine.funding.rules import Preferences, Rules
from engine.keys import Key
from engine.people import OPERATOR, Person
from engine.planned_retry import PlannedRetry
from engine.privacy.deletion import delete_text
from engine.service import Council
from engine.setup.signing_in import PendingSignIn
from engine.store.erasure import Selected, of_member, of_workspace
from engine.wording import count

R = TypeVar("R", Rules, Preferences)
Concerns = Callable[[str, str | None], bool]
"""Given an account, and the workspace that it was acting in."""


def belongs_to(member: str, workspace: str) -> bool:
    """True on Slack. A Discord member's account is their own, across servers."""
    return member.startswith(f"{workspace}:")


async def forget_member(council: Council, member: str, actor: Person) -> Selected:
    """Their keys, seats, settings and text, everywhere. Workspaces' rules about them stay."""
    deleted = await _forget_member(council, member)
    if actor.member == member:
        actor = actor.model_copy(update={"name": ""})
    await _audit(council, actor.workspace or OPERATOR, actor, member, deleted)
    return deleted


async def remove_leaver(council: Council, workspace: str, member: str, actor: Person) -> Selected:
    """What a workspace's admin may remove: nothing that the member has elsewhere."""
    if belongs_to(member, workspace):
        deleted = await _forget_member(council, member)
    else:
        await cancel_waiting(council, lambda *who: who == (member, workspace))
        deleted = await delete_text(council, of_member(member, workspace))
        await council.records.change(
            member, Preferences, "", lambda old: old and _without(old, workspace, "shared_in")
        )
    await council.records.change(  # a block stays, or removal would be a way back in
        workspace, Rules, "", lambda old: old and _without(old, member, "admins", "members")
    )
    await _audit(council, workspace, actor, member, deleted)
    return deleted


async def forget_workspace(council: Council, workspace: str, actor: Person) -> Selected:
    """Everything of it, its audit log included; so the operator's log notes this."""
    await disarm_workspace(council, workspace)
    deleted = await delete_text(council, of_workspace(workspace))
    await council.store.audit.clear(workspace, with_members=True)
    # Last, as a record is what makes the next sweep try again after a crash.
    await council.records.delete_accounts([workspace], with_members=True)
    await _audit(council, OPERATOR, actor, workspace, deleted)
    return deleted


async def disarm_workspace(council: Council, workspace: str) -> None:
    """Remove its keys and those of the members who belong to it, and whatever waits to happen."""
    await _remove_keys(council, workspace, *await council.records.accounts(f"{workspace}:"))
    await cancel_waiting(council, lambda account, there: workspace in (account, there))


async def cancel_waiting(council: Council, concerns: Concerns) -> None:
    """Planned retries and undelivered notices are kept outside the accounts that they concern."""
    for run_id, planned in await council.records.everyone(PlannedRetry):
        if concerns(planned.question.asker.member, planned.question.asker.workspace):
            await council.records.delete(run_id, PlannedRetry)
    for notice in await council.outbox.waiting():
        if concerns(notice.to, notice.workspace):
            await council.outbox.take(notice)


async def _forget_member(council: Council, member: str) -> Selected:
    await _remove_keys(council, member)
    deleted = await delete_text(council, of_member(member))
    await cancel_waiting(council, lambda account, _: account == member)
    await council.store.audit.clear(member)
    await council.records.delete_accounts([member])
    return deleted


async def _remove_keys(council: Council, *accounts: str) -> None:
    held = [key for account in accounts for key in await council.records.all(account, Key)]
    for key in held:
        await council.catalog.forget(key)
    await council.records.delete_accounts(accounts, only=[Key, PendingSignIn])


async def _audit(council: Council, log: str, actor: Person, whose: str, deleted: Selected) -> None:
    change = f"removed the data of {whose}, with {count(len(deleted.all), 'run')}"
    await council.store.audit.append(log, actor, change)


def _without(record: R, account: str, *fields: str) -> R:
    kept = {name: tuple(a for a in getattr(record, name) if a != account) for name in fields}
    return record.model_copy(update=kept)
