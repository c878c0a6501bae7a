"""Tests a service that jobs need: a port that answers, or a URL that is served."""

from __future__ import annotations

import socket
from typing import NamedTuple, TypedDict
from urllib.parse import urlsplit

from .._cedar.sinful import Address
from .._text import printable
from .half_open import knock
from .prober import ANSWERED, REFUSED, UNCHECKED

PORTS = {"http": 80, "https": 443}
_PATIENCE = 1.9  # A lost packet is sent again after a second.
_FOR_A_URL = 5
_MAX_ADDRESSES = 8
# The second is the answer to a request for one byte of an empty file.
_FIRST_ERROR, _NO_SUCH_BYTE = 400, 416


class Need(TypedDict):
    service: str  # host:port, or a URL
    proxy: str  # host:port, or nothing
    jobs: str  # a ClassAd expression, or nothing if all jobs need it


class Failure(NamedTuple):
    server: str  # host:port, of the service or of its proxy
    why: str


def address_of(service: str) -> Address:
    parts = urlsplit(service if "://" in service else f"//{service}")
    return Address(parts.hostname or "", parts.port or PORTS[parts.scheme])


def servers_of(need: Need) -> list[str]:
    return [str(address_of(each)) for each in (need["service"], need["proxy"]) if each]


def failure_of(need: Need) -> Failure | None:
    server, *proxy = servers_of(need)
    if "://" not in need["service"]:
        return Failure(server, why) if (why := _why_unreachable(server)) else None
    if not (why := _why_not_served(need["service"], need["proxy"])):
        return None
    if proxy and (of_the_proxy := _why_unreachable(proxy[0])):
        return Failure(proxy[0], f"is behind a proxy, {proxy[0]}, that {of_the_proxy}")
    return Failure(server, f"{why}, through {proxy[0]}" if proxy else why)


def why_none_answers(addresses: list[Address]) -> str:
    """Nothing if one answers, or if this host lacks the means to tell."""
    answers = knock(addresses[:_MAX_ADDRESSES], _PATIENCE)
    if any(each.outcome in {ANSWERED, UNCHECKED} for each in answers):
        return ""
    if answers[0].outcome == REFUSED:
        return "refuses calls"
    return f"cannot be reached ({answers[0].error})" if answers[0].error else "does not answer"


def _why_unreachable(server: str) -> str:
    host, port = address_of(server)
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except OSError as error:
        return f"has a name that does not resolve ({error.strerror})"
    return why_none_answers([Address(str(each[4][0]), port) for each in found])


def _why_not_served(url: str, proxy: str) -> str:
    # These take several megabytes, which a watcher without URLs can spare.
    import http.client  # noqa: PLC0415
    import ssl  # noqa: PLC0415

    parts, server = urlsplit(url), address_of(url)
    host, port = address_of(proxy) if proxy else server
    if parts.scheme == "https":
        # Jobs bring their own CAs, and nothing secret is sent, so any certificate will do.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        link: http.client.HTTPConnection = http.client.HTTPSConnection(
            host, port, timeout=_FOR_A_URL, context=context
        )
        if proxy:
            link.set_tunnel(*server)
    else:
        link = http.client.HTTPConnection(host, port, timeout=_FOR_A_URL)
    target = url if proxy and parts.scheme == "http" else parts.path or "/"
    try:
        link.request("GET", target, headers={"Range": "bytes=0-0", "User-Agent": "poolnet-watch"})
        with link.getresponse() as answer:
            is_served = answer.status < _FIRST_ERROR or answer.status == _NO_SUCH_BYTE
            return "" if is_served else f"is answered with HTTP {answer.status}"
    except (OSError, http.client.HTTPException) as error:
        return (
            f"cannot be fetched ({printable(getattr(error, 'strerror', '') or str(error))[:100]})"
        )
    finally:
        link.close()
