"""Who may ask: keys, and the names and web origins under which the server answers."""

from __future__ import annotations

import fnmatch
import hashlib
import hmac
import ipaddress
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from tts_rag.errors import InputError
from tts_rag.index.where import as_sql
from tts_rag.serving.refusals import Refusal, log
from tts_rag.settings import ApiKey, Settings


@dataclass(frozen=True, slots=True)
class Caller:
    name: str = "-"  # for the log
    where: Mapping[str, Any] | None = None  # all that this caller may see of the index
    gives_feedback: bool = False


class Keyring:
    def __init__(self, settings: Settings) -> None:
        keys = [*settings.api_keys]
        if settings.api_key is not None:
            keys.append(ApiKey(key=settings.api_key, name="api_key", feedback=True))
        self._keyless = Caller(gives_feedback=is_loopback(settings.serve_host))
        self._callers: dict[bytes, Caller] = {}
        for position, key in enumerate(keys):
            name, secret = key.name or f"api_keys.{position}", key.key.get_secret_value().strip()
            if not (secret and secret.isascii() and secret.isprintable()):
                raise InputError(f"The key {name} is empty or not ASCII. Choose another.")
            if _digest(secret) in self._callers:
                raise InputError(f"The key {name} is given twice. Make each key different.")
            try:
                as_sql(key.where or {})
            except InputError as error:
                raise InputError(f"The key {name} has a wrong `where`. {error}") from None
            self._callers[_digest(secret)] = Caller(name, key.where, key.feedback)

    def __bool__(self) -> bool:
        return bool(self._callers)

    def identify(self, headers: Mapping[str, str]) -> Caller:
        if not self:
            return self._keyless
        scheme, _, token = headers.get("authorization", "").partition(" ")
        offered = _digest(token.strip() if scheme.lower() == "bearer" else "")
        # Digests have one length and all are compared, so the time taken tells nothing.
        found = [c for digest, c in self._callers.items() if hmac.compare_digest(digest, offered)]
        if not found:
            raise Refusal(
                401,
                "invalid_api_key",
                "The API key is missing or wrong. Send it as `Authorization: Bearer KEY`.",
                headers={"www-authenticate": "Bearer"},
            )
        return found[0]


class Addresses:
    """Keeps other web sites, open in the user's browser, from using this server."""

    def __init__(self, settings: Settings, keyed: bool) -> None:
        self._public = not is_loopback(settings.serve_host)
        self._keyed = keyed
        self._names = [_hostname(name) for name in settings.serve_allowed_hosts]
        if self._public:
            self._names += [settings.serve_host.lower(), socket.gethostname().lower()]
        self.origins = list(map(_origin, settings.serve_allowed_origins))

    def check(self, headers: Mapping[str, str]) -> None:
        host, origin = headers.get("host", "").lower(), headers.get("origin", "").lower()
        if not self._is_ours(_hostname(host)):
            raise Refusal(
                400,
                "foreign_host",
                "This server does not answer under that host name. "
                "Start it with --allow-host NAME, or set serve_allowed_hosts.",
            )
        # A browser sends a form to any site unasked, but never with a key.
        if not origin or self._keyed or {origin, "*"} & set(self.origins):
            return
        if origin.partition("://")[2] != host and headers.get("sec-fetch-site") != "same-origin":
            raise Refusal(
                403,
                "foreign_origin",
                "Pages of another origin may not call this server. "
                "Start it with --allow-origin URL, or set serve_allowed_origins.",
            )

    def _is_ours(self, name: str) -> bool:
        # Only a name can be pointed at this machine by a stranger, so any address will do.
        if is_loopback(name) or (self._public and _address(name)):
            return True
        return any(fnmatch.fnmatchcase(name, pattern) for pattern in self._names)


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None


def _hostname(host: str) -> str:
    """Without scheme and port."""
    try:
        return (urlsplit(f"//{host.split('://')[-1]}").hostname or "").rstrip(".")
    except ValueError:
        return ""


def _origin(url: str) -> str:
    """As a browser sends it: without a path, or the scheme's usual port."""
    scheme, _, rest = url.strip().lower().partition("://")
    if not rest and scheme in ("*", "null"):
        return scheme
    host = rest.partition("/")[0].removesuffix({"http": ":80", "https": ":443"}.get(scheme, ""))
    if not host or "*" in host:
        log.warning("No page has the origin %r. Write each as https://chat.example.org.", url)
    return f"{scheme}://{host}"


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()
