"""Counts each client's API requests in a small file that all of one host's processes share.

A count in the database would make every read a write, and wait behind an import.
"""

import fcntl
import hashlib
import math
import os
import struct
import time

from django.conf import settings

MINUTE = 60
_BUCKETS, _SLOTS_A_BUCKET = 16_384, 4
# A keyed hash of the client, when its minute ends, and its requests in that minute.
_SLOT = struct.Struct("<8sdQ")
_BUCKET_BYTES = _SLOT.size * _SLOTS_A_BUCKET


def seconds_to_wait(client: str) -> int:
    """Counts one request, and gives 0 if it may go ahead. A minute starts with its first use."""
    if not settings.LIMITS.api_reads_a_minute:
        return 0
    try:
        file = os.open(settings.DATA_DIR / "api-reads", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(file, fcntl.LOCK_EX)
            return _count(file, client)
        finally:
            os.close(file)
    except OSError:
        # A full disk must not stop people from reading.
        return 0


def _count(file: int, client: str) -> int:
    name, now = hashlib.sha256(f"{settings.SECRET_KEY}{client}".encode()).digest(), time.time()
    start = int.from_bytes(name[8:12]) % _BUCKETS * _BUCKET_BYTES
    slots = list(
        _SLOT.iter_unpack(os.pread(file, _BUCKET_BYTES, start).ljust(_BUCKET_BYTES, b"\0"))
    )
    live = [(owner, ends, used if now < ends <= now + MINUTE else 0) for owner, ends, used in slots]
    # Its own slot, else the least used: a crowd can lose a count, but never inherit one.
    place = min(range(_SLOTS_A_BUCKET), key=lambda n: (live[n][0] != name[:8], live[n][2]))
    owner, ends, used = live[place]
    if owner != name[:8] or not used:
        ends, used = now + MINUTE, 0
    if used >= settings.LIMITS.api_reads_a_minute:
        return math.ceil(ends - now)
    os.pwrite(file, _SLOT.pack(name[:8], ends, used + 1), start + place * _SLOT.size)
    return 0
