"""Changes an account's seats and councils."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any, Literal

from engine.catalog.catalog import Catalog
from engine.config import EngineConfig
from engine.errors import CouncilError
from engine.funding.lineup import bindings_from
from engine.funding.profile import HOSTED_PROVIDER, Profiles
from engine.masking import mask
from engine.people import THE_OPERATOR, Person
from engine.planner import Proposal
from engine.providers.table import provider_named
from engine.seats import EFFORTS, SEATS, Binding, CouncilSettings, Dials, Target
from engine.store.opening import Store

LONGEST_MODEL_ID = 300
LONGEST_SPECIALTY = 300


def check_seat(seat: str) -> None:
    if seat not in SEATS:
        raise CouncilError(f"There is no such seat. The seats are: {', '.join(SEATS)}.")


class Seating:
    def __init__(
        self, store: Store, profiles: Profiles, catalog: Catalog, config: EngineConfig
    ) -> None:
        self._store, self._profiles = store, profiles
        self._catalog, self._config = catalog, config
        self._records = store.records

    def checked(self, target: Target, secrets: Sequence[str]) -> Target:
        """Any model id is accepted, listed or not, unless it cannot be one."""
        provider, model = provider_named(target.provider), target.model.strip()
        if self._config.hosted and provider.id != HOSTED_PROVIDER:
            raise CouncilError("This Council works with OpenRouter only. Choose a model there.")
        if not model or len(model) > LONGEST_MODEL_ID or not model.isprintable():
            raise CouncilError(f"A model id is one line of 1 to {LONGEST_MODEL_ID} characters.")
        if mask(model, secrets) != model:
            raise CouncilError("That looks like a key, not a model id. It was not saved.")
        return Target(provider=provider.id, model=model, key_id=target.key_id)

    async def set(
        self,
        account: str,
        seat: str,
        target: Target,
        *,
        council: str = "",
        actor: Person | None = None,
        **fields: Any,
    ) -> Binding:
        """Fill a seat by hand. `fields` are those of a Binding."""
        check_seat(seat)
        secrets = await self._profiles.secrets(account, actor.member if actor else None)
        target = self.checked(target, secrets)
        binding = Binding(council=council, seat=seat, target=target, **fields)
        if binding.effort not in ("auto", *EFFORTS):
            raise CouncilError(f"The effort is one of: auto, {', '.join(EFFORTS)}.")
        if len(binding.specialty) > LONGEST_SPECIALTY:
            raise CouncilError(f"A specialty has at most {LONGEST_SPECIALTY} characters.")
        if binding.host and not provider_named(binding.target.provider).routes:
            raise CouncilError("Only a seat on OpenRouter can pin a host.")
        tidied = {
            "specialty": mask(" ".join(binding.specialty.split()), secrets),
            "fallback": binding.fallback and self.checked(binding.fallback, secrets),
        }
        binding = binding.model_copy(update=tidied)
        await self._records.put(account, binding, *await self._new_council(account, council))
        await self.audit(account, actor, council, _described(binding))
        await self.load_hosts(account, [binding])
        return binding

    async def load_hosts(self, account: str, bindings: Sequence[Binding]) -> None:
        """On OpenRouter a seat's limits and price are those of the model's hosts."""
        keys = (await self._profiles.of(account)).keys
        if key := next((key for key in keys if key.provider == "openrouter"), None):
            models = {b.target.model for b in bindings if b.target.provider == key.provider}
            await asyncio.gather(*(self._catalog.load_hosts(key, model) for model in models))

    async def clear(
        self,
        account: str,
        seat: str | None = None,
        *,
        council: str = "",
        source: Literal["manual", "auto"] | None = None,
        actor: Person | None = None,
    ) -> None:
        if seat:
            check_seat(seat)
        old = [b for b in await self._bindings(account, council, source) if seat in (None, b.seat)]
        await self._records.replace(account, old, [])
        which = seat or f"{source or 'all'} seats"
        await self.audit(account, actor, council, f"cleared {which}")

    async def apply(
        self,
        account: str,
        proposal: Proposal,
        dials: Dials,
        *,
        council: str = "",
        actor: Person | None = None,
    ) -> None:
        """The plan takes the place of the last one. Manual seats stay as they are."""
        old = await self._bindings(account, council, "auto")
        new = bindings_from(proposal, council)
        await self._records.replace(account, old, new)
        remembered = {"dials": dials, "has_dials": True}
        await self.change(account, council, lambda c: c.model_copy(update=remembered))
        await self.audit(account, actor, council, f"applied a {dials.budget} Smart setup plan")
        await self.load_hosts(account, new)

    async def adopt(self, account: str, default: Proposal, *, council: str = "") -> None:
        """Store the default council as it runs now. Nobody chose it, so no dials are kept."""
        await self._records.put(account, *bindings_from(default, council))

    async def change(
        self, account: str, council: str, edit: Callable[[CouncilSettings], CouncilSettings]
    ) -> None:
        """Edit a council's settings; that creates it if it is new."""
        await self._records.change(
            account,
            CouncilSettings,
            council,
            lambda old: edit(old or CouncilSettings(name=council)),
        )

    async def _new_council(self, account: str, council: str) -> list[CouncilSettings]:
        is_known = not council or await self._records.get(account, CouncilSettings, council)
        return [] if is_known else [CouncilSettings(name=council)]

    async def _bindings(self, account: str, council: str, source: str | None) -> list[Binding]:
        bindings = await self._records.all(account, Binding)
        return [b for b in bindings if b.council == council and source in (None, b.source)]

    async def audit(self, account: str, actor: Person | None, council: str, change: str) -> None:
        change = f"{change} in the {council} council" if council else change
        await self._store.audit.append(account, actor or THE_OPERATOR, change)


def _described(binding: Binding) -> str:
    target, fallback = binding.target, binding.fallback
    parts = (
        f"set {binding.seat} to {target.provider} {target.model}",
        binding.effort != "auto" and f"effort {binding.effort}",
        binding.host and f"host {binding.host}",
        binding.supercharge and "supercharged",
        fallback and f"fallback {fallback.provider} {fallback.model}",
    )
    return ", ".join(part for part in parts if isinstance(part, str))
