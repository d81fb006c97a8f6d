"""Asks a server for scoreboards, for the command and the MCP tool."""

from typing import Any
from urllib.parse import quote

from kernelindex.client.connection import Connection


def scoreboard(
    server: Connection, suite: str, board: str, baseline: str, limit: int
) -> dict[str, Any]:
    """With no suite, the list of them."""
    if not suite:
        return server.get("/suites")
    path = f"/suites/{quote(suite, safe='', errors='replace')}"
    return server.get(path, board=board, baseline=baseline, limit=limit)
