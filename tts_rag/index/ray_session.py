"""Starting a private Ray on this machine, or joining a cluster."""

from __future__ import annotations

import importlib.util
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from tts_rag.errors import InputError

_log = logging.getLogger(__name__)

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_CONNECT_SECONDS = 10
# Unless told that there are none, Ray may take a device for a TPU and ask Google about it.
NO_TPU = {"TPU": 0.0}


def require_ray() -> None:
    if not all(map(importlib.util.find_spec, ("ray", "pandas"))):
        raise InputError(
            "The engine ray needs Ray Data, which is not installed. "
            "Run `pip install 'tts-rag[ray]'`, or use the engine local."
        )


@contextmanager
def ray_session(address: str | None) -> Iterator[None]:
    """Have Ray running. One that the program had started itself is used, and left running."""
    # Ray Data counts usage by itself on every run, and queries a Prometheus server for it.
    os.environ["RAY_DATA_USAGE_DISABLED"] = "1"
    import ray

    if ray.is_initialized():
        yield
        return
    quiet: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
    with kept_private(on_loopback=address is None or _reach(address) in _LOOPBACK):
        try:
            if address is None:
                ray.init("local", include_dashboard=False, resources=NO_TPU, **quiet)
            else:
                ray.init(address, **quiet)
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            ray.shutdown()
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"Cannot {f'join Ray at {address}' if address else 'start Ray'} ({cause}). "
                "Check it with `ray status`, or use the engine local."
            ) from error
    try:
        # Ray prints to standard output when a worker dies, which would spoil a report in JSON.
        with mock.patch("ray._private.worker.print_to_stdstream", _warn):
            yield
    finally:
        ray.shutdown()


@contextmanager
def kept_private(on_loopback: bool = True) -> Iterator[None]:
    """Ray's processes that start in here contact no outside host.

    With its dashboard and usage statistics both off, Ray still starts the dashboard's process,
    which probes the metadata addresses of three clouds. No option stops that, so it is not started.
    """
    from ray._private import node, ray_constants

    variables = {"RAY_USAGE_STATS_ENABLED": "0"}
    if on_loopback:  # despite its name, this is Ray's switch for it on Linux too
        variables["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    # Only these are put back: Ray sets variables of its own meanwhile, and needs them later.
    earlier = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        with (
            mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", not on_loopback),
            mock.patch.object(node.Node, "start_api_server"),
        ):
            yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(earlier)


def _warn(message: dict[str, Any], **_: Any) -> None:
    _log.warning("Ray: %s", " ".join(message["lines"]).partition("\n")[0].partition(". ")[0])


def _reach(address: str) -> str | None:
    """Return the address's host. Ray itself would retry a wrong one for minutes."""
    if address == "auto":
        return None
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if "://" in address or not host or not port:
        raise InputError(
            f"Ray Data cannot use the address {address!r}. On a node of the cluster, "
            "give auto or the head's HOST:PORT. From elsewhere, use `ray job submit`."
        )
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except OSError as error:
        raise InputError(
            f"No Ray answers at {address} ({error.strerror or error}). "
            "Give the address that `ray start --head` printed."
        ) from None
    return host
