"""Which addresses a key may be saved for. Nothing here connects or looks a name up."""

import socket
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from engine.errors import CouncilError

LONGEST_ADDRESS = 500
_LOCAL_SUFFIXES = (".localhost", ".local", ".internal", ".lan", ".home.arpa")
_GLOBAL_UNICAST = ip_network("2000::/3")
_IETF_PROTOCOLS = ip_network("192.0.0.0/24")
_EXAMPLE = "Give a base URL such as https://api.example.com/v1."


def is_public_ip(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast and address not in _IETF_PROTOCOLS
    # Mapped and NAT64 forms lie outside the global range; 6to4 and Teredo lie inside it.
    wraps_ipv4 = address.sixtofour is not None or address.teredo is not None
    return address in _GLOBAL_UNICAST and address.is_global and not wraps_ipv4


def _ip_of(host: str) -> IPv4Address | IPv6Address | None:
    try:
        # inet_aton also reads the forms that resolvers accept, such as 127.1 and 0x7f000001.
        return ip_address(host if ":" in host else socket.inet_aton(host))
    except (OSError, ValueError):
        return None


def is_local_address(url: str) -> bool:
    """Whether the address, as written, is on this machine or a private network."""
    host = (urlsplit(url).hostname or "").rstrip(".")
    if (address := _ip_of(host)) is not None:
        return not is_public_ip(address)
    return bool(host) and ("." not in host or host.endswith(_LOCAL_SUFFIXES))


def is_allowed(url: str, allowed_hosts: Collection[str]) -> bool:
    """Whether the operator listed the host, alone or with this port."""
    parts = urlsplit(url)
    return any(host.lower() in (parts.hostname, parts.netloc.lower()) for host in allowed_hosts)


def check_address(url: str, *, public_only: bool, allowed_hosts: Collection[str]) -> str:
    """Return the base URL in its usual form, or say what is wrong with it."""
    base = _normalise(url)
    if public_only and not is_allowed(base, allowed_hosts):
        if is_local_address(base):
            raise CouncilError(
                "That address is on a private network. Use a public one, "
                "or ask the operator to allow the host."
            )
        if not base.startswith("https://"):
            raise CouncilError(
                "An address typed in chat must start with https://. Use that, "
                "or ask the operator to allow the host."
            )
    return base


def _normalise(url: str) -> str:
    url = url.strip().strip("<>\"'`")
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna").decode()
        port = parts.port
    except ValueError:
        raise CouncilError(f"That address has a malformed host or port. {_EXAMPLE}") from None
    is_one_word = url.isprintable() and " " not in url and "\\" not in url
    is_web = parts.scheme in ("http", "https") and host
    if not is_web or not is_one_word or len(url) > LONGEST_ADDRESS:
        raise CouncilError(f"That is not a web address. {_EXAMPLE}")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise CouncilError(
            "A base URL cannot hold a user name, a password, ? or #. "
            "Remove that part, and give the key separately."
        )
    netloc = (f"[{host}]" if ":" in host else host) + ("" if port is None else f":{port}")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return f"{parts.scheme}://{netloc}{path}"
