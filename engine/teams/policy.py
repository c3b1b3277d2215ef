"""Changes to caps, access and funding. Each is made in one step, and audited."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from engine.errors import CouncilError
from engine.funding.payer import channel_rules
from engine.funding.rules import Approval, Caps, ChannelRules, Preferences, Rules
from engine.people import OPERATOR, Person
from engine.service import Council
from engine.teams.amounts import CAP_NAMES, CapChanges, caps_in_words
from engine.teams.councils import MAIN
from engine.teams.facts import LISTS, channel_in_words, channel_name, differences
from engine.teams.overview import overview
from engine.values import Record

R = TypeVar("R", bound=Record)
Changes = Mapping[str, Any]
"""New values by field. Edits return these, given what is stored at that instant."""

MOST_LISTED = 25
"""As many as Discord's pickers hold."""


@dataclass(frozen=True)
class Policy:
    """Whoever makes one has checked that `actor` may change `account`."""

    council: Council
    account: str
    actor: Person
    names: Mapping[str, str] = field(default_factory=dict)
    """What the audit log calls channels, groups and members."""

    async def change_rules(self, edit: Callable[[Rules], Changes]) -> None:
        def edited(old: Rules) -> Rules:
            new = Rules(**{**dict(old), **edit(old)})
            for name, title in LISTS.items():
                if len(getattr(new, name)) > MOST_LISTED:
                    raise CouncilError(f"{title} holds at most {MOST_LISTED}. Nothing was changed.")
            return new

        for change in differences(*await self._change(Rules(), edited), self.names):
            await self._audit(change)

    async def change_shared_caps(self, edit: Callable[[Caps], CapChanges]) -> None:
        profile = await self.council.profiles.of(self.account)
        limit = profile.approval.caps if profile.approval and not profile.keys else Caps()

        def edited(rules: Rules) -> Changes:
            changes = edit(rules.caps)
            for name, cap in changes.items():
                if cap is not None and (most := getattr(limit, name)) is not None and cap > most:
                    raise CouncilError(
                        f"{CAP_NAMES[name]} cannot go above {most}: the operator's keys pay here, "
                        "and the operator set that limit. Nothing was changed."
                    )
            return {"caps": rules.caps.model_copy(update=changes)}

        await self.change_rules(edited)

    async def change_own_caps(self, edit: Callable[[Caps], CapChanges]) -> None:
        def edited(old: Preferences) -> Preferences:
            return old.model_copy(update={"caps": old.caps.model_copy(update=edit(old.caps))})

        old, new = await self._change(Preferences(), edited)
        if new != old:
            await self._audit(f"set the caps to: {caps_in_words(new.caps, shared=False)}")

    async def use_shared(self, workspace: str, is_on: bool) -> None:
        def edited(old: Preferences) -> Preferences:
            chosen = {*old.shared_in, workspace} if is_on else set(old.shared_in) - {workspace}
            return old.model_copy(update={"shared_in": tuple(sorted(chosen))})

        old, new = await self._change(Preferences(), edited)
        if new != old:
            await self._audit(f"chose {'the shared' if is_on else 'their own'} keys in {workspace}")

    async def change_channel(self, channel: str, edit: Callable[[ChannelRules], Changes]) -> None:
        """A channel that had no rules of its own starts from those that applied there."""
        team = await overview(self.council, self.account)
        start = channel_rules(team.profile, channel).model_copy(update={"channel": channel})

        def edited(old: ChannelRules) -> ChannelRules:
            changes = edit(old)
            chosen = {changes.get("default_council", ""), *(changes.get("councils") or ())}
            if not chosen <= set(team.councils):
                known = ", ".join(name or MAIN for name in team.councils)
                raise CouncilError(f"There is no such council here. Choose from: {known}.")
            new = ChannelRules(**{**dict(old), **changes})
            if new.councils and new.default_council not in new.councils:
                raise CouncilError(
                    f"The default council, {new.default_council or MAIN}, has to be among the "
                    "funded ones. Nothing was changed."
                )
            return new

        old, new = await self._change(start, edited)
        if new != old or channel not in team.profile.channels:
            await self._audit(
                f"set {channel_name(channel, self.names)} to: {channel_in_words(new)}"
            )

    async def reset_channel(self, channel: str) -> None:
        if await self.council.records.get(self.account, ChannelRules, channel):
            await self.council.records.delete(self.account, ChannelRules, channel)
            await self._audit(f"removed the rules for {channel_name(channel, self.names)}")

    async def approve(self, caps: CapChanges) -> None:
        """Let the operator's keys pay here. Caps that are left out stay as they were."""
        assert self.actor.member == OPERATOR
        _, new = await self._change(
            Approval(), lambda old: Approval(caps=old.caps.model_copy(update=caps))
        )
        await self._audit(f"approved the operator's keys: {caps_in_words(new.caps, shared=True)}")

    async def revoke(self) -> None:
        assert self.actor.member == OPERATOR
        if not await self.council.records.get(self.account, Approval):
            raise CouncilError("That workspace is not approved, so there is nothing to revoke.")
        await self.council.records.delete(self.account, Approval)
        await self._audit("revoked the approval of the operator's keys")

    async def _change(self, default: R, edit: Callable[[R], R]) -> tuple[R, R]:
        """The record before and after."""
        before = default

        def edited(stored: R | None) -> R:
            nonlocal before
            before = stored or default
            return edit(before)

        records = self.council.records
        after = await records.change(self.account, type(default), default.record_id, edited)
        assert after
        return before, after

    async def _audit(self, change: str) -> None:
        await self.council.store.audit.append(self.account, self.actor, change)
