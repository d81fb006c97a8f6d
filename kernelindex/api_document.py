"""Completes the OpenAPI document with the answers that no single route declares."""

from typing import Any

from kernelindex.problems import MEDIA_TYPE

_PROBLEM = {"schema": {"$ref": "#/components/schemas/Problem"}}
_MEANINGS = {
    400: "A parameter or the body cannot be read",
    401: "The token is missing, wrong or revoked",
    404: "Nothing goes by that name",
    410: "It was withdrawn",
    413: "The body is past the size limit",
    429: "Past a rate limit",
    503: "Not available just now",
}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait", "schema": {"type": "integer"}}}


def complete(document: dict[str, Any]) -> None:
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            possible = {
                **dict.fromkeys((400, 429, 503), True),
                401: "security" in operation,
                404: "{" in path,
                413: "requestBody" in operation,
            }
            answers = {int(status): answer for status, answer in operation["responses"].items()}
            answers = {status: {} for status, can in possible.items() if can} | answers
            if method == "get":
                answers[304] = {"description": "It still has the ETag in If-None-Match"}
            operation["responses"] = {
                str(status): _as_problem(status, answers[status])
                if status >= 400
                else answers[status]
                for status in sorted(answers)
            }


def _as_problem(status: int, declared: dict[str, Any]) -> dict[str, Any]:
    return {
        "description": _MEANINGS.get(status) or declared["description"],
        "content": {MEDIA_TYPE: declared.get("content", {}).get("application/json", _PROBLEM)},
        **({"headers": _RETRY_AFTER} if status in (429, 503) else {}),
    }
