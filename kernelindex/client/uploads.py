"""Result files on their way to a server, or to the offline check."""

import re
import secrets
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from kernelindex.client.connection import Connection, ServerError
from runs.importers.options import ReadOptions
from runs.importers.readings.roles import parse_columns
from runs.management.arguments import add_reading_arguments, given_reading, reading_file_text
from runs.manifests.limits import Limits, size_text
from runs.manifests.problems import InvalidInput


def _fact(pair: str) -> tuple[str, str]:
    name, _, value = pair.partition("=")
    name = name.strip().lower().replace("-", "_")
    if "=" not in pair or not re.fullmatch(r"\w+", name, re.ASCII):
        raise ArgumentTypeError(f"must be NAME=VALUE, such as gpu=B200 (found {pair!r})")
    return name, value.strip()


def _column(pair: str) -> str:
    try:
        parse_columns([pair])
    except InvalidInput as failure:
        raise ArgumentTypeError(failure.problems[0].message) from None
    return pair


def add_file_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE")
    add("--format", default="", metavar="NAME", help="Detected from the content unless given.")
    add(
        "--fact",
        action="append",
        type=_fact,
        default=[],
        metavar="NAME=VALUE",
        help="What a file omits, such as gpu=B200.",
    )
    add_reading_arguments(parser, _column)
    add("--only", default="", metavar="PATTERN", help="Keep benchmarks whose names match.")


def read_options(options: dict[str, Any]) -> ReadOptions:
    """For reading the files here, as `upload` has the server read them."""
    return ReadOptions(
        options["format"],
        dict(options["fact"]),
        options["only"],
        columns=parse_columns(options["column"]),
        reading=given_reading(options),
    )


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
    fields = dict(options["fact"]) | {name: options[name] for name in ("format", "only")} | more
    if given_reading(options):
        fields["reading"] = reading_file_text(options)
    parts = [(f'name="{name}"', _utf8(value)) for name, value in fields.items()]
    parts += [('name="column"', _utf8(pair)) for pair in options.get("column", [])]
    for path in options["files"]:
        name = re.sub(r'["\\\x00-\x1f]', "_", path.name)
        parts.append((f'name="file"; filename="{name}"', _content(path)))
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
