"""Asking a server for a model's kernels."""

from typing import Any
from urllib.parse import quote

from kernelindex.client.connection import Connection, ServerError


def model_kernels(server: Connection, model: str, gpu: str | None, tokens: int | None) -> Any:
    if not model.strip("/. "):
        raise ServerError("Name a model, such as DeepSeek-V3.")
    given = {"hardware": gpu, "tokens": tokens, "limit": 1}
    query = {name: value for name, value in given.items() if value is not None}
    # The server knows the models, so it is the one that reads the name.
    name = quote(model.strip("/ "), safe="", errors="replace")
    found = server.get(f"/models/{name}", **query)
    # Every device's leaders would drown the answer.
    return {key: value for key, value in found.items() if key not in ("operations", "nextCursor")}
