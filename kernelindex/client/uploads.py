"""Result files on their way to a server."""

import re
import secrets
from pathlib import Path
from typing import Any

from kernelindex.client.connection import Connection, ServerError
from runs.management.arguments import read_options, reading_file_text
from runs.manifests.limits import Limits, size_text
from runs.manifests.problems import InvalidInput


def _content(path: Path) -> bytes:
    if path.is_dir():
        raise InvalidInput.at(str(path), "is a folder. Name its files, or pack it as a zip or tar")
    try:
        return path.read_bytes()
    except OSError as error:
        raise InvalidInput.at(str(path), f"cannot be read: {error.strerror}") from None


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")


def upload(server: Connection, route: str, options: dict[str, Any], **more: str) -> Any:
    given = read_options(options)
    for name in given.facts:
        # Each becomes the name of a form field, inside a header.
        if not re.fullmatch(r"\w+", name, re.ASCII):
            raise InvalidInput.at("--fact", f"{name!r} is not the name of a fact, such as gpu")
    fields = {**given.facts, "format": options["format"], "only": options["only"], **more}
    if given.reading:
        fields["reading"] = reading_file_text(options)
    pairs = [*fields.items(), *(("column", pair) for pair in options["column"])]
    files = [(path.name, _content(path)) for path in options["files"]]
    return send_form(server, route, pairs, files)


def send_form(
    server: Connection, route: str, fields: list[tuple[str, str]], files: list[tuple[str, bytes]]
) -> Any:
    parts = [(f'name="{name}"', _utf8(value)) for name, value in fields]
    for name, content in files:
        quotable = re.sub(r'["\\\x00-\x1f]', "_", name)
        parts.append((f'name="file"; filename="{quotable}"', content))
    boundary = secrets.token_hex(16)
    body = b"".join(
        _utf8(f"--{boundary}\r\nContent-Disposition: form-data; {named}\r\n\r\n") + data + b"\r\n"
        for named, data in parts
    )
    ending, media_type = _utf8(f"--{boundary}--\r\n"), f"multipart/form-data; boundary={boundary}"
    try:
        return server.send(route, body + ending, media_type)
    except ServerError as error:
        # A server that refuses a body by its length hangs up before its answer can be read.
        if error.status is None and len(body) > Limits.public_upload_bytes:
            limit = size_text(Limits.public_upload_bytes)
            raise ServerError(f"{error}. The upload is past the usual limit of {limit}.") from None
        raise
