import json

from django.utils.crypto import salted_hmac


def keyed_hash(purpose: str, *parts: object) -> str:
    """Cannot be worked out, or tested against a guess, without the site's secret key."""
    text = json.dumps(parts, sort_keys=True)
    return salted_hmac(f"attestations.{purpose}", text, algorithm="sha256").hexdigest()
