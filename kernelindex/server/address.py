import errno
import ipaddress
import re
import socket

from django.core.management import CommandError


def reserve(bind: str) -> socket.socket:
    """A socket bound to `HOST:PORT`, so that a taken port is known before any other work."""
    match = re.fullmatch(r"(?:(\[[0-9a-fA-F:.]+\]|[\w.-]+):)?([0-9]{1,5})", bind, re.ASCII)
    if not match or int(match[2]) > 65535:
        raise CommandError(f"--bind must be HOST:PORT, such as 127.0.0.1:8000 (found {bind!r}).")
    host = (match[1] or "127.0.0.1").strip("[]")
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, int(match[2])))
    except OSError as error:
        listener.close()
        reason = "the port is taken" if error.errno == errno.EADDRINUSE else error.strerror
        raise CommandError(
            f"Cannot listen on {bind}: {reason}. Choose another address with "
            "`serve --bind HOST:PORT` or `make run BIND=HOST:PORT`."
        ) from None
    return listener


def host_of(listener: socket.socket) -> str:
    """The address as a URL spells it; `*` when it listens on all of the machine's addresses."""
    address = ipaddress.ip_address(listener.getsockname()[0])
    if address.is_unspecified:
        return "*"
    return f"[{address}]" if address.version == 6 else str(address)
