"""One person's changes to one council of an account."""

from dataclasses import dataclass
from typing import Any

from engine.catalog.models import ModelInfo
from engine.errors import CouncilError, NotFunded
from engine.funding.lineup import Lineup, SeatView, default_plan
from engine.funding.payer import Payer
from engine.funding.routes import why_barred
from engine.funding.rules import ChannelRules, Rules
from engine.keys import Key
from engine.masking import mask
from engine.people import OPERATOR, THE_OPERATOR, Person
from engine.providers.table import provider_named
from engine.seating import check_seat
from engine.seats import (
    EVERY_THINKER,
    JUDGE,
    MOST_ROUNDS,
    THINKERS,
    Binding,
    CouncilSettings,
    Options,
    Target,
)
from engine.service import Council

SUPERCHARGEABLE = (JUDGE, EVERY_THINKER, *THINKERS)


@dataclass(frozen=True)
class Editor:
    """Whoever makes one has checked that `actor` may change `account`."""

    council: Council
    account: str = OPERATOR
    name: str = ""
    actor: Person = THE_OPERATOR

    async def payer(self) -> Payer:
        """The account as it would pay just now, under the rules of the actor's workspace."""
        workspace = self.actor.workspace
        profile, *rest = await self.council.profiles.of_each(
            [self.account, *filter(None, [workspace])]
        )
        rules = rest[0].rules if rest else Rules()
        await self.council.catalog.warm(profile.keys)
        if self.account == workspace:
            shared = ChannelRules(channel="")
            return Payer("workspace", profile, profile.keys, rules.caps, rules, shared)
        if self.account == OPERATOR:
            return Payer("operator", profile, profile.keys, profile.preferences.caps, rules)
        return Payer("member", profile, profile.keys, profile.preferences.caps, rules)

    async def lineup(self) -> Lineup:
        return await self.council.planner.lineup(await self.payer(), self.name)

    async def seat(self, name: str) -> SeatView:
        check_seat(name)
        return (await self.lineup()).view(name)

    async def settings(self) -> CouncilSettings:
        return (await self.council.profiles.of(self.account)).settings(self.name)

    async def key_for(self, provider: str, key_id: str | None = None) -> Key:
        row = provider_named(provider)
        for key in await self.council.keyring.keys(self.account):
            if key.provider == row.id and key_id in (None, key.id):
                return key
        if key_id:
            raise CouncilError("That key is not there any more. Choose another.")
        raise NotFunded(f"No {row.name} key is held. Add one first.")

    async def funded(self, target: Target) -> Target:
        """The target, tidied. Raises unless a key of this account can pay for it."""
        target = self.council.seating.checked(target, await self._secrets())
        await self.key_for(target.provider, target.key_id)
        return target

    async def masked(self, text: str) -> str:
        return mask(text, await self._secrets())

    async def _secrets(self) -> tuple[str, ...]:
        actor = self.actor
        return await self.council.profiles.secrets(self.account, actor.member, actor.workspace)

    async def keep_default(self) -> None:
        """Store the default council, which would otherwise vanish with the first binding."""
        payer = await self.payer()
        if (await self.council.planner.lineup(payer, self.name)).is_default:
            plan = default_plan(self.council.catalog, payer.keys, payer.rules)
            assert plan
            await self.council.seating.adopt(self.account, plan, council=self.name)

    async def edit(self, seat: str, **changes: Any) -> None:
        """Change some fields of a seat's binding, and keep the rest. The seat becomes manual."""
        old = (await self.seat(seat)).binding
        if not old and "target" not in changes:
            raise CouncilError("That seat is empty. Choose its model first.")
        fields: dict[str, Any] = {**dict(old or {}), "source": "manual", "reason": "", **changes}
        target = fields.pop("target")
        if old and (old.target.provider, old.target.model) != (target.provider, target.model):
            fields["host"] = None
        await self.keep_default()
        fields |= {"council": self.name, "seat": seat}
        await self.council.seating.set(self.account, target=target, actor=self.actor, **fields)

    async def clear(self, seat: str) -> None:
        """Remove the binding in force, which may uncover Smart setup's choice."""
        await self.keep_default()
        if (binding := (await self.seat(seat)).binding) is not None:
            await self.council.seating.clear(
                self.account, seat, council=self.name, source=binding.source, actor=self.actor
            )

    def replacement(self, seat: SeatView) -> ModelInfo | None:
        """What to offer, if the seat's model has been retired."""
        catalog = self.council.catalog
        if seat.key and seat.binding and catalog.is_retired(seat.key, seat.binding.target.model):
            return catalog.replacement(seat.key, seat.binding.target.model)
        return None

    async def replace_retired(self, name: str) -> Binding:
        seat = await self.seat(name)
        if not (seat.binding and (model := self.replacement(seat))):
            raise CouncilError("That seat's model is still listed, or nothing listed is like it.")
        target = seat.binding.target.model_copy(update={"model": model.id})
        await self.edit(name, target=target, source=seat.binding.source)
        return seat.binding

    async def switch(self, **settings: bool) -> None:
        """Turn the built-in thinkers or a free-model detour on or off."""
        await self.council.seating.change(
            self.account, self.name, lambda old: old.model_copy(update=settings)
        )
        await self._audit(settings)

    async def set_defaults(self, **options: Any) -> None:
        """Save what a question gets unless it says otherwise. None restores Council's own."""
        if not 0 <= (options.get("rounds") or 0) <= MOST_ROUNDS:
            raise CouncilError(f"Rounds are a number from 0 to {MOST_ROUNDS}.")
        if not set(options.get("supercharge") or ()) <= set(SUPERCHARGEABLE):
            raise CouncilError(f"Supercharge takes these seats: {', '.join(SUPERCHARGEABLE)}.")

        def edit(old: CouncilSettings) -> CouncilSettings:
            return old.model_copy(update={"options": Options(**dict(old.options) | options)})

        await self.council.seating.change(self.account, self.name, edit)
        await self._audit(options)

    async def reset_defaults(self) -> None:
        await self.set_defaults(**dict(Options()))
        await self.switch(other_free_models=True, free_router=True)

    async def _audit(self, values: dict[str, Any]) -> None:
        changes = ", ".join(f"{name} to {_spoken(value)}" for name, value in values.items())
        await self.council.seating.audit(self.account, self.actor, self.name, f"set {changes}")


def usable_keys(payer: Payer) -> list[Key]:
    """Those that the workspace lets see its text. Raises if there are none."""
    if not payer.keys:
        raise NotFunded("There is no key to choose models with. Add one first.")
    if keys := [key for key in payer.keys if not why_barred(payer.rules, key)]:
        return keys
    raise NotFunded(f"None of the keys may be used here: {why_barred(payer.rules, payer.keys[0])}.")


def _spoken(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple):
        return " and ".join(value)
    return "the default" if value is None else str(value)
