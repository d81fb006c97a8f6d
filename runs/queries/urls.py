from django.conf import settings
from django.http import HttpRequest


def absolute_url(request: HttpRequest, path: str) -> str:
    """Under the site's public address if one is set, so that permalinks never vary."""
    site = settings.SITE_URL.rstrip("/")
    return f"{site}{path}" if site else request.build_absolute_uri(path)


def site_url(request: HttpRequest) -> str:
    """What a command takes as `--server`."""
    return absolute_url(request, "/").removesuffix("/")
