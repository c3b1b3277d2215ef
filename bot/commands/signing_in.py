"""Getting a credential by signing in, for `council keys sign-in` and `council setup`."""

import os
import sys
import webbrowser
from typing import TYPE_CHECKING

from adapters.terminal.output import say
from adapters.terminal.prompts import read_secret
from engine.errors import CouncilError
from engine.people import OPERATOR
from engine.providers.table import CHATGPT, Provider

if TYPE_CHECKING:
    from engine.keyring import Saved
    from engine.service import Council


async def sign_in_to(
    council: "Council", provider: Provider, new_account: bool = False, account: str = OPERATOR
) -> "Saved":
    from engine.keyring import Saved

    if not provider.sign_ins or provider not in council.keyring.providers:
        offered = " or ".join(row.id for row in council.keyring.providers if row.sign_ins)
        raise CouncilError(f"You can sign in to {offered}. Otherwise use `council keys add`.")
    base_url = council.keyring.address_of(provider)
    if CHATGPT in provider.sign_ins:
        from engine.providers.sign_in import chatgpt

        if account != OPERATOR:
            raise CouncilError("A ChatGPT plan pays only in the terminal. Give a workspace a key.")
        key = await chatgpt.sign_in(
            council.http, council.records, show_link, base_url=base_url, new_account=new_account
        )
        return Saved(key, chatgpt.WELCOME)

    from engine.providers.sign_in import openrouter

    verifier, url = openrouter.begin("Council")
    show_link(url)
    code = read_secret("The code that the page shows")
    secret = await openrouter.finish(council.http, base_url, code, verifier)
    return await council.keyring.add(account, provider.id, secret, method=provider.sign_ins[0].id)


def show_link(url: str) -> None:
    say("Continue in your browser:")
    say(url, "cyan")
    # Without a desktop, Python would start a text browser on top of the prompt.
    has_desktop = sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}
    if has_desktop and sys.stdout.isatty():
        webbrowser.open(url)
