"""Sends JSON under the guards of fetching. It follows no redirect, and reads no answer's body."""

import json
from http.client import HTTPException
from typing import Any
from urllib.error import URLError
from urllib.request import Request

from django.utils.encoding import iri_to_uri

from runs.sync.fetching import BUSY, HEADERS, SILENCE_SECONDS, guarded_opener, why_not_allowed


class NotDelivered(Exception):
    def __init__(self, why: str, may_pass: bool = False) -> None:
        super().__init__(why)
        self.may_pass = may_pass


def post_json(url: str, value: Any) -> None:
    address = iri_to_uri(url).partition("#")[0]
    if why := why_not_allowed(address):
        raise NotDelivered(why)
    headers = HEADERS | {"Content-Type": "application/json"}
    request = Request(address, json.dumps(value).encode(), headers)
    try:
        with guarded_opener().open(request, timeout=SILENCE_SECONDS) as response:
            status = response.status
    except (OSError, HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, URLError) else error
        raise NotDelivered(f"could not be reached: {cause}", may_pass=True) from None
    if not 200 <= status < 300:
        raise NotDelivered(f"answered {status}", may_pass=status in BUSY)
