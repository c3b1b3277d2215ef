"""Adds, replaces and removes an account's keys."""

from dataclasses import dataclass

from pydantic import SecretStr

from engine.catalog.catalog import Catalog
from engine.config import EngineConfig
from engine.errors import CouncilError
from engine.funding.profile import HOSTED_PROVIDER, Profiles
from engine.keys import Key
from engine.masking import mask
from engine.people import THE_OPERATOR, Person
from engine.providers.addresses import check_address
from engine.providers.checks import check_key, clean_pasted, prefix_warning
from engine.providers.http import Http
from engine.providers.table import PROVIDERS, Provider, provider_named
from engine.store.opening import Store
from engine.values import Record

MOST_KEYS = 25
LONGEST_LABEL = 40


@dataclass(frozen=True)
class Saved:
    key: Key
    warning: str = ""


class Keyring:
    def __init__(
        self, store: Store, profiles: Profiles, http: Http, catalog: Catalog, config: EngineConfig
    ) -> None:
        self._store, self._profiles, self._catalog = store, profiles, catalog
        self._http, self._config = http, config

    @property
    def providers(self) -> list[Provider]:
        """Those on offer."""
        return [PROVIDERS[HOSTED_PROVIDER]] if self._config.hosted else list(PROVIDERS.values())

    def address_of(self, provider: Provider) -> str:
        return self._config.base_urls.get(provider.id) or provider.base_url

    async def keys(self, account: str) -> list[Key]:
        """Newest first; the operator's include those from the environment."""
        return (await self._profiles.of(account)).keys

    async def check_room(self, account: str) -> None:
        if len(await self.keys(account)) >= MOST_KEYS:
            raise CouncilError(f"An account holds at most {MOST_KEYS} keys. Remove one first.")

    async def add(
        self,
        account: str,
        provider: str,
        secret: str,
        *,
        label: str = "",
        base_url: str | None = None,
        free_tier: bool = False,
        typed_in_chat: bool = False,
        replacing: str | None = None,
        method: str = "key",
        actor: Person | None = None,
    ) -> Saved:
        """Check a key live and save it. When `replacing` one, a blank secret keeps the old."""
        row = provider_named(provider)
        if row not in self.providers:
            raise CouncilError("This Council works with OpenRouter only. Add an OpenRouter key.")
        held = await self.keys(account)
        old = _stored(held, replacing) if replacing else None
        if not old:
            await self.check_room(account)
        secret = clean_pasted(secret)
        known = (secret, *await self._profiles.secrets(account))
        if base_url and mask(base_url, known) != base_url:
            raise CouncilError("That address holds a key. Put the key in its own field.")
        address, public_only = self._address(row, base_url, old, typed_in_chat)
        warning = prefix_warning(row.id, secret) if secret else ""
        if old and not secret:
            if (old.provider, old.base_url) != (row.id, address) and old.secret:
                raise CouncilError("To change a key's address, enter the key again.")
        elif row.needs_key and not secret:
            raise CouncilError(f"No key was entered. Get one at {row.key_page}")
        changes = {
            "provider": row.id,
            "base_url": address,
            "public_only": public_only,
            "label": _label(label, known, [key for key in held if key is not old]),
            "free_tier": free_tier,
            **({"secret": SecretStr(secret), "method": method, "grant": {}} if secret else {}),
        }
        key = (old or Key(provider=row.id, base_url=address)).model_copy(update=changes)
        check = await check_key(self._http, key)
        if check.state == "rejected":
            raise CouncilError(f"{row.name} rejected that key, so it was not saved. {check.reason}")
        warning = " ".join(filter(None, (warning, check.reason)))
        is_free = free_tier or bool(check.free_tier)
        key = key.model_copy(update={"state": check.state, "free_tier": is_free})
        if old and (old.secret, old.base_url) != (key.secret, key.base_url):
            await self._catalog.forget(old)
        verb = "added" if not old else "replaced" if secret else "edited"
        await self.save(account, key, actor=actor, verb=verb)
        return Saved(key, warning)

    async def save(
        self, account: str, key: Key, *, actor: Person | None = None, verb: str = "added"
    ) -> None:
        await self._store.records.replace(account, await self._troubles(account, [key]), [key])
        await self._audit(account, actor, f"{verb} {_described(key)}")

    async def remove(self, account: str, key_id: str, *, actor: Person | None = None) -> Key:
        key = _stored(await self.keys(account), key_id)
        await self._drop(account, [key])
        await self._audit(account, actor, f"removed {_described(key)}")
        return key

    async def clear(self, account: str, *, actor: Person | None = None) -> None:
        await self._drop(account, await self._store.records.all(account, Key))
        await self._audit(account, actor, "removed all keys")

    async def _drop(self, account: str, keys: list[Key]) -> None:
        await self._store.records.replace(
            account, [*keys, *await self._troubles(account, keys)], []
        )
        for key in keys:
            await self._catalog.forget(key)

    def _address(
        self, provider: Provider, typed: str | None, old: Key | None, typed_in_chat: bool
    ) -> tuple[str, bool]:
        """Where the key may go, and whether that has to be a public address."""
        typed = (typed or "").strip()
        if old and old.provider == provider.id and typed.rstrip("/") in ("", old.base_url):
            return old.base_url, old.public_only
        if typed and self._config.hosted:
            raise CouncilError("This Council works with OpenRouter's own address only.")
        # A member may not reach the operator's machine just by naming a local provider.
        public_only = typed_in_chat and (bool(typed) or not provider.needs_key)
        if not (address := typed or self.address_of(provider)):
            raise CouncilError("A custom provider needs its base URL, like https://example.com/v1")
        hosts = self._config.allowed_hosts
        return check_address(address, public_only=public_only, allowed_hosts=hosts), public_only

    async def _troubles(self, account: str, keys: list[Key]) -> list[Record]:
        troubles, ids = (await self._profiles.of(account)).troubles, {key.id for key in keys}
        cooldowns = [cooldown for cooldown in troubles.cooldowns.values() if cooldown.key_id in ids]
        return [*cooldowns, *(s for s in troubles.strikes.values() if s.key_id in ids)]

    async def _audit(self, account: str, actor: Person | None, change: str) -> None:
        await self._store.audit.append(account, actor or THE_OPERATOR, change)


def _stored(held: list[Key], key_id: str) -> Key:
    key = next((key for key in held if key.id == key_id), None)
    if key is None:
        raise CouncilError("That key is not there any more. Look at the list of keys again.")
    if key.from_environment:
        raise CouncilError("That key comes from the environment or the .env file. Change it there.")
    return key


def _label(label: str, secrets: tuple[str, ...], others: list[Key]) -> str:
    label = " ".join(label.split())
    if mask(label, secrets) != label:
        raise CouncilError("The label looks like a key. Put the key in its own field.")
    if len(label) > LONGEST_LABEL:
        raise CouncilError(f"A label has at most {LONGEST_LABEL} characters.")
    if label and any(key.label == label for key in others):
        raise CouncilError("Another key has that label. Choose a different one.")
    return label


def _described(key: Key) -> str:
    """With what decides where text goes, and whether its calls count as free."""
    provider = PROVIDERS[key.provider]
    parts = (
        f"the {'free-tier ' * key.free_tier}{provider.name} key",
        key.label,
        "" if provider.needs_key else f"for {key.base_url}",
    )
    return " ".join(filter(None, parts))
