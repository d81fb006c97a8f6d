"""Request bodies as strict JSON that either database can store."""

import json
import math
import re
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from ninja.parser import Parser

from runs.manifests.manifest import too_deep
from runs.manifests.problems import FieldPath, InvalidInput, Where

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
BODY = Where("body")


class StrictParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        """Raises InvalidInput."""
        try:
            body = json.loads(request.body)
        except json.JSONDecodeError as error:
            raise InvalidInput.at(BODY, f"is not valid JSON: {error}") from None
        except RecursionError:
            raise InvalidInput.at(BODY, too_deep(settings.LIMITS)) from None
        except ValueError:
            raise InvalidInput.at(BODY, "is not UTF-8, or holds a number far too long") from None
        if not isinstance(body, dict | list):
            raise InvalidInput.at(BODY, "must be a JSON object")
        _check(body, ())
        return body


def _check(value: Any, path: FieldPath) -> None:
    if isinstance(value, str) and _UNSTORABLE.search(value):
        raise InvalidInput.at(BODY.at(*path), "holds a NUL character or half a surrogate pair")
    if isinstance(value, float) and not math.isfinite(value):
        raise InvalidInput.at(BODY.at(*path), "must be a finite number")
    if isinstance(value, dict | list):
        if len(path) >= settings.LIMITS.nesting:
            raise InvalidInput.at(BODY, too_deep(settings.LIMITS))
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            _check(key, path)
            _check(child, (*path, key))
