"""Sign in with OpenRouter from chat, where a restart may come between the link and its code."""

import time

from pydantic import SecretStr

from engine.errors import CouncilError
from engine.keyring import Saved
from engine.providers.sign_in import openrouter
from engine.providers.table import PROVIDERS
from engine.setup.editor import Editor
from engine.store.records import Records
from engine.values import Record, Secret

LASTS = 20 * 60
"""Seconds: time to open the link, and then the ten minutes for which its code is good."""


class PendingSignIn(Record):
    """Kept under the person who began it, so that nobody else can finish it."""

    kind = "sign-in"

    for_account: str
    verifier: Secret
    began_at: float

    @property
    def record_id(self) -> str:
        return self.for_account


async def begin(editor: Editor) -> str:
    """The link to open."""
    verifier, url = openrouter.begin("Council")
    pending = PendingSignIn(
        for_account=editor.account, verifier=SecretStr(verifier), began_at=time.time()
    )
    await editor.council.records.put(editor.actor.member, pending)
    return url


async def finish(editor: Editor, code: str) -> Saved:
    council, member, provider = editor.council, editor.actor.member, PROVIDERS["openrouter"]
    pending = await council.records.get(member, PendingSignIn, editor.account)
    if not pending or time.time() - pending.began_at > LASTS:
        raise CouncilError("That sign-in has expired. Start it again.")
    await council.keyring.check_room(editor.account)  # before OpenRouter makes a key for nothing
    secret = await openrouter.finish(
        council.http,
        council.keyring.address_of(provider),
        code,
        pending.verifier.get_secret_value(),
    )
    await council.records.delete(member, PendingSignIn, editor.account)
    return await council.keyring.add(
        editor.account, provider.id, secret, method=provider.sign_ins[0].id, actor=editor.actor
    )


async def forget_expired(records: Records) -> None:
    await records.delete_older(PendingSignIn, time.time() - LASTS)
