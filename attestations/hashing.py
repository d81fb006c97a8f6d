import hashlib
import json

from django.utils.crypto import salted_hmac


def hash_of(secret: str) -> str:
    """For random secrets, which need neither salt nor stretching."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def keyed_hash(purpose: str, *parts: object) -> str:
    """Cannot be worked out, or tested against a guess, without the site's secret key."""
    text = json.dumps(parts, sort_keys=True)
    return salted_hmac(f"attestations.{purpose}", text, algorithm="sha256").hexdigest()
