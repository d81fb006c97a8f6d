"""Keeps text from others, such as a name, from hiding or reordering what a page says."""

import re

from django.http import HttpRequest, HttpResponse

from kernelindex.middleware import Handler

# In UTF-8, since decoding every page would cost more than the search. Tabs and line ends pass.
_ASCII_CONTROLS = bytes({*range(32), 127} - set(b"\t\n\r"))
_SHOWN_AS = "\N{REPLACEMENT CHARACTER}".encode()
_OTHERS = (
    (re.compile(rb"\xc2[\x80-\x9f]"), _SHOWN_AS),
    # Embeddings, overrides and isolates turn whatever follows them around.
    (re.compile(rb"\xe2(?:\x80[\xaa-\xae]|\x81[\xa6-\xa9])"), _SHOWN_AS),
    # Direction marks are ordinary in Arabic and Hebrew, so they go without a trace.
    (re.compile(rb"\xe2\x80[\x8e\x8f]"), b""),
    (re.compile(rb"\xd8\x9c"), b""),
)


def without_controls(page: bytes) -> bytes:
    if len(page.translate(None, _ASCII_CONTROLS)) < len(page):
        page = re.sub(b"[%s]" % _ASCII_CONTROLS, _SHOWN_AS, page)
    for pattern, replacement in _OTHERS:
        page = pattern.sub(replacement, page)
    return page


class ControlCharacters:
    """For markup only: JSON, tables and downloads keep every character."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        media_type = response.get("Content-Type", "").partition(";")[0]
        if media_type.endswith(("html", "xml")) and not response.streaming:
            response.content = without_controls(response.content)
        return response
