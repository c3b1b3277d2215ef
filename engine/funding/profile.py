"""Everything that one account has set, read afresh for each question."""

from collections.abc import Sequence
from typing import TypeVar

from pydantic import SecretStr

from engine.config import EngineConfig
from engine.funding.rules import Approval, ChannelRules, Preferences, Rules, Seen
from engine.funding.troubles import Cooldown, Strikes, Troubles
from engine.keys import Key
from engine.people import OPERATOR
from engine.providers.table import PROVIDERS
from engine.seats import Binding, Boost, CouncilSettings
from engine.store.records import Records
from engine.values import Record

R = TypeVar("R", bound=Record)
KINDS = (
    *(Key, Binding, CouncilSettings, Boost, Cooldown, Strikes),
    *(Rules, ChannelRules, Approval, Preferences, Seen),
)
HOSTED_PROVIDER = "openrouter"


class Profile:
    def __init__(self, account: str, records: list[Record], config: EngineConfig) -> None:
        self.account = account
        self._records = records
        self.bindings = self._all(Binding)
        self.councils = {council.name: council for council in self._all(CouncilSettings)}
        self.channels = {rules.channel: rules for rules in self._all(ChannelRules)}
        self.rules = self._one(Rules) or Rules()
        self.preferences = self._one(Preferences) or Preferences()
        self.approval = self._one(Approval)
        self.seen = self._one(Seen)
        self.boost = self._one(Boost)
        self.troubles = Troubles(records)
        keys = self._all(Key)
        if account == OPERATOR:
            keys += _operator_keys(config, self.bindings)
        if config.hosted:
            keys = [key for key in keys if key.provider == HOSTED_PROVIDER]
        self.keys = sorted(keys, key=lambda key: -key.added_at)
        """Newest first."""

    def settings(self, council: str = "") -> CouncilSettings:
        return self.councils.get(council) or CouncilSettings(name=council)

    def bindings_of(self, council: str = "") -> dict[str, Binding]:
        """The binding in force for each seat: a manual one hides an auto one."""
        bindings = [binding for binding in self.bindings if binding.council == council]
        return {b.seat: b for b in sorted(bindings, key=lambda b: b.source == "manual")}

    def _all(self, model: type[R]) -> list[R]:
        return [record for record in self._records if isinstance(record, model)]

    def _one(self, model: type[R]) -> R | None:
        return next(iter(self._all(model)), None)


class Profiles:
    def __init__(self, records: Records, config: EngineConfig) -> None:
        self._records = records
        self._config = config

    async def of(self, account: str) -> Profile:
        return (await self.of_each([account]))[0]

    async def secrets(self, *accounts: str | None) -> tuple[str, ...]:
        """What to mask in somebody's text. A key without a prefix can be told in no other way."""
        held = await self._records.of_accounts([OPERATOR, *filter(None, accounts)], [Key])
        saved = [key.secret for keys in held for key in keys if isinstance(key, Key)]
        known = (*self._config.known_secrets, *self._config.api_keys.values(), *saved)
        return tuple(secret.get_secret_value() for secret in known)

    async def of_each(self, accounts: Sequence[str]) -> list[Profile]:
        held = await self._records.of_accounts(accounts, KINDS)
        return [Profile(a, own, self._config) for a, own in zip(accounts, held, strict=True)]


def _operator_keys(config: EngineConfig, bindings: list[Binding]) -> list[Key]:
    """Keys from the environment. A local server counts once its address or a seat names it."""
    seated = {t.provider for b in bindings for t in (b.target, b.fallback) if t}
    keys = []
    for provider in PROVIDERS.values():
        secret, address = config.api_keys.get(provider.id), config.base_urls.get(provider.id)
        is_named = not provider.needs_key and (address or provider.id in seated)
        if (secret or is_named) and (base_url := address or provider.base_url):
            keys.append(
                Key(
                    id=f"env-{provider.id}",
                    provider=provider.id,
                    base_url=base_url,
                    secret=secret or SecretStr(""),
                    label="environment",
                    from_environment=True,
                    added_at=0,
                )
            )
    return keys
