"""Generated requests, valid and not, against the OpenAPI document."""

import json
import subprocess
import sys
from collections import defaultdict

import pytest
from django.contrib.auth.models import User
from pydantic import BaseModel

from attestations.actions.tokens import issue_token
from runs.actions.export_job import build_export

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]


@pytest.mark.usefixtures("transactional_db")
@pytest.mark.slow
def test_no_server_error_and_no_undocumented_answer(index, live_server, settings, tmp_path):
    settings.RATES = dict.fromkeys(settings.RATES, 10_000)
    build_export.call()
    run = index.fast
    # Real names among the generated ones, or nearly every answer would be a 404.
    known = {
        "ref": [run.hex, index.failed.hex],
        "key": [run.group.hex],
        "digest": [run.digest],
        "kind": ["BenchmarkRun"],
        "file": ["latest.jsonl.zst", "runs.csv"],
        "number": [index.advisory.id],
    }
    fixed = {
        **{
            f"get_{name}": {"slug": getattr(run, name).slug}
            for name in ("operation", "implementation", "project", "hardware", "source")
        },
        "compare_runs": {"run": [run.hex, index.wide.hex]},
        "compare_implementations": {"a": run.implementation_digest, "b": run.implementation.slug},
    }
    config = [f"[dictionaries.{name}]\nvalues = {json.dumps(v)}" for name, v in known.items()]
    config.append("[parameters]")
    config += [f'"path.{name}" = {{ dictionary = "{name}", probability = 0.7 }}' for name in known]
    for name, values in fixed.items():
        config += ["[[operations]]", f'include-operation-id = "{name}"']
        config += [f"parameters.{key} = {json.dumps(value)}" for key, value in values.items()]
    (tmp_path / "schemathesis.toml").write_text("\n".join(config))
    token = issue_token(User.objects.create_user("fuzzer"), "tests")
    command = [
        *(sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()"),
        *("run", f"{live_server.url}/api/v1/openapi.json", "--seed=1", "--max-examples=6"),
        *("--phases=examples,fuzzing", "--mode=all", "--generation-database=none"),
        *(f"--checks={','.join(CHECKS)}", "--suppress-health-check=all", "--no-shrink"),
        *("--max-redirects=0", f"--header=Authorization: Bearer {token}"),
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    # Its warnings list each route for which it only ever got 404.
    assert "- GET /api/v1/runs/{ref}\n" not in done.stdout


def test_every_route_is_typed_and_no_two_shapes_share_a_name(db, get):
    """Of two classes with one name, the document would silently describe only one."""
    document = get("/openapi.json")
    operations = [each for path in document["paths"].values() for each in path.values()]
    assert len({each["operationId"] for each in operations}) == len(operations)
    for operation in operations:
        assert all("content" in a for s, a in operation["responses"].items() if s != "304")

    def descendants(base):
        return {each for child in base.__subclasses__() for each in {child, *descendants(child)}}

    modules = defaultdict(set)
    for shape in descendants(BaseModel):
        if shape.__module__.startswith(("runs.", "attestations.")):
            modules[shape.__name__].add(shape.__module__)
    assert [name for name in document["components"]["schemas"] if len(modules[name]) > 1] == []
