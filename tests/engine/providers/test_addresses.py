"""Nothing here connects: the guard is asked directly."""

import socket
from ipaddress import ip_address

import pytest

from engine.errors import CouncilError
from engine.providers.addresses import check_address, is_local_address, is_public_ip
from engine.providers.connections import public_socket

NOT_PUBLIC = [
    *("127.0.0.1", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.1.1", "100.64.0.1"),
    *("169.254.1.1", "224.0.0.1", "255.255.255.255", "192.0.0.200"),
    *("::1", "::", "fe80::1", "fc00::1", "fec0::1", "ff0e::1", "::10.0.0.1"),
    *("::ffff:10.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:a00:1::", "2001::a00:1"),
]


def typed(url, *allowed):
    return check_address(url, public_only=True, allowed_hosts=frozenset(allowed))


@pytest.mark.parametrize("ip", NOT_PUBLIC)
def test_a_private_address_is_refused_when_typed_and_when_resolved(ip):
    with pytest.raises(CouncilError, match="private network"):
        typed(f"https://[{ip}]/v1" if ":" in ip else f"https://{ip}/v1")
    with pytest.raises(PermissionError):
        public_socket((socket.AF_INET, socket.SOCK_STREAM, 0, "", (ip, 443)))


def test_public_addresses_pass():
    assert is_public_ip(ip_address("2606:4700::1"))
    with public_socket((socket.AF_INET, socket.SOCK_STREAM, 0, "", ("93.184.216.34", 443))) as made:
        assert made.type == socket.SOCK_STREAM
    assert not is_local_address("https://ollama.com/v1")


@pytest.mark.parametrize(
    "host",
    [
        "localhost",
        "LOCALHOST.",
        "a.localhost",
        "nas",
        "a.local",
        "127.1",
        "0x7f000001",
        "１２７.0.0.1",
    ],
)
def test_other_spellings_are_refused(host):
    with pytest.raises(CouncilError, match="private network"):
        typed(f"https://{host}/v1")


def test_plain_http_needs_the_operator():
    with pytest.raises(CouncilError, match="https://"):
        typed("http://example.com/v1")
    with pytest.raises(CouncilError):
        typed("http://nas:81/v1", "nas:80")
    assert typed("http://nas:80/v1", "nas:80") == typed("http://NAS:80/v1", "Nas")
    assert check_address("http://[::1]:9/", public_only=False, allowed_hosts=()) == "http://[::1]:9"


def test_an_address_is_normalised():
    assert typed(" <HTTPS://Example.com/v1/chat/completions/> ") == "https://example.com/v1"


@pytest.mark.parametrize(
    "url",
    [
        *("", "example.com", "ftp://example.com", "https://", "https://[::1", "https://a..b"),
        *("https://a.com:port", "https://a.com/v 1", "https://a.com\\@b.com", "https://a.com/\nx"),
        *("https://user:hunter2@a.com", "https://a.com/?key=hunter2"),
    ],
)
def test_a_malformed_address_is_refused_without_echoing_it(url):
    with pytest.raises(CouncilError) as raised:
        check_address(url, public_only=False, allowed_hosts=())
    assert "hunter2" not in str(raised.value)
