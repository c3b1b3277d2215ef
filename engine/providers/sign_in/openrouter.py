"""Sign in with OpenRouter: its page shows a code, which is useless without our verifier."""

from urllib.parse import urlencode

from engine.errors import CouncilError
from engine.keys import Key
from engine.providers.checks import clean_pasted
from engine.providers.exchange import RequestFailed
from engine.providers.http import Http
from engine.providers.sign_in.pkce import new_challenge

SIGN_IN_PAGE = "https://openrouter.ai/auth"


def begin(label: str) -> tuple[str, str]:
    """A verifier to keep secret until `finish`, and the link for the person to open."""
    verifier, challenge = new_challenge()
    return verifier, f"{SIGN_IN_PAGE}?{urlencode(challenge | {'key_label': label})}"


async def finish(http: Http, base_url: str, code: str, verifier: str) -> str:
    """Trade the pasted code for an ordinary API key, or raise CouncilError."""
    body = {"code": clean_pasted(code), "code_verifier": verifier, "code_challenge_method": "S256"}
    try:
        found = await http.post_json(
            Key(provider="openrouter", base_url=base_url), "/auth/keys", body
        )
    except RequestFailed as error:
        if error.failure.kind in ("unavailable", "rate_limit"):
            raise CouncilError("OpenRouter is not answering. Try the code again shortly.") from None
        raise CouncilError(
            "OpenRouter did not accept that code: it works once, for 10 minutes, and only with "
            "the link that it came from. Start the sign-in again."
        ) from None
    secret = found.get("key") if isinstance(found, dict) else None
    if not secret or not isinstance(secret, str):
        raise CouncilError("OpenRouter sent no key. Start the sign-in again.")
    return secret
