"""Proof Key for Code Exchange (RFC 7636)."""

import base64
import hashlib
import secrets


def new_challenge() -> tuple[str, dict[str, str]]:
    """A verifier to keep, and the parameters that go in the sign-in link."""
    verifier = secrets.token_urlsafe(48)
    digest = hashlib.sha256(verifier.encode()).digest()
    challenge = base64.urlsafe_b64encode(digest).rstrip(b"=").decode()
    return verifier, {"code_challenge": challenge, "code_challenge_method": "S256"}
