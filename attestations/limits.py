"""Rate limits that every process shares, counted in the database.

Each is one client's own, so nobody can use up another's. An hour starts with its first use.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from ipaddress import IPv6Address, ip_address, ip_network

from django.conf import settings
from django.db.models import F
from django.http import HttpRequest
from django.utils import timezone

from attestations.hashing import keyed_hash
from attestations.models import RateCounter


class TryLater(Exception):
    """Nothing was saved, and the same request may work after `seconds`."""

    def __init__(self, message: str, *, status: int, seconds: int) -> None:
        super().__init__(message)
        self.status, self.seconds = status, seconds


def client_of(request: HttpRequest) -> str:
    """The caller's address. One IPv6 customer has a whole /64, which counts as one client."""
    address = request.META.get("REMOTE_ADDR", "")
    hops = [hop.strip() for hop in request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")]
    # Each trusted proxy appends one entry; whatever comes before those, the caller wrote.
    if 0 < settings.TRUSTED_PROXIES <= len(hops):
        address = hops[-settings.TRUSTED_PROXIES] or address
    if address.startswith("["):
        address = address[1:].partition("]")[0]
    elif address.count(":") == 1:
        address = address.partition(":")[0]
    with suppress(ValueError):
        if isinstance(parsed := ip_address(address), IPv6Address):
            return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return address


@dataclass(frozen=True)
class Allowance:
    what: str
    most: int

    def spend(self, client: str) -> None:
        """Raises TryLater when it is used up. Call it outside a transaction."""
        now, key = timezone.now(), self._key(client)
        mine = RateCounter.objects.filter(key=key)
        # Read first, so that a flood which is already refused takes no write lock.
        counter = mine.filter(expires_at__gt=now).first()
        if counter is None:
            RateCounter.objects.filter(expires_at__lte=now).delete()
            counter = RateCounter(key=key, expires_at=now + timedelta(hours=1))
            RateCounter.objects.bulk_create([counter], ignore_conflicts=True)
        has_room = counter.used < self.most
        if not (has_room and mine.filter(used__lt=self.most).update(used=F("used") + 1)):
            wait = math.ceil((counter.expires_at - now).total_seconds())
            message = (
                f"That is past the limit of {self.most:,} {self.what} in an hour. "
                f"Try again in {_minutes(wait)}."
            )
            raise TryLater(message, status=429, seconds=wait)

    def refund(self, client: str) -> None:
        RateCounter.objects.filter(key=self._key(client), used__gt=0).update(used=F("used") - 1)

    def _key(self, client: str) -> str:
        return keyed_hash("limits", self.what, client)


def hourly(name: str) -> Allowance:
    """One of the allowances that the setting RATES names."""
    return Allowance(name.replace("_", " "), settings.RATES[name])


def _minutes(seconds: int) -> str:
    minutes = math.ceil(seconds / 60)
    return {1: "a minute", 60: "an hour"}.get(minutes, f"{minutes} minutes")
