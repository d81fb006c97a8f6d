import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

from mcp import Client, StdioServerParameters

from kernelindex.tests.processes import MANAGE, environment
from runs.tests.samples import digest, publish, result


def test_the_official_client_can_use_every_tool(site):
    fast, slow = publish(result("fast"), result("slow", 9000))
    manifest = result()[-1]
    fast.operation.tags.create(tag="model:lab/tiny")
    calls = [
        ("model", {"name": "lab/tiny", "gpu": "B200", "tokens": 8}),
        ("scoreboard", {"suite": "local"}),
        ("search", {"query": "scale rows"}),
        ("resolve", {"operation": fast.operation.slug, "axes": {"rows": 8}, "gpu": "B200"}),
        ("run", {"ref": slow.hex[:8]}),
        ("compare", {"runs": [slow.hex, f"{site.url}/runs/{fast.hex}"]}),
        ("validate", {"text": json.dumps(manifest)}),
        ("validate", {"text": "kind: BenchmarkRun\nspec: {}\n"}),
        ("run", {"ref": "0" * 8}),
    ]

    async def session():
        arguments = [*MANAGE[1:], "mcp", "--server", site.url]
        started = StdioServerParameters(command=MANAGE[0], args=arguments, env=environment())
        async with Client(started) as agent:
            return (await agent.list_tools()).tools, [await agent.call_tool(*c) for c in calls]

    # Playwright may hold this thread's event loop.
    with ThreadPoolExecutor() as thread:
        tools, (model, board, *answers, missing) = thread.submit(asyncio.run, session()).result()
    assert {tool.name for tool in tools} == {name for name, _ in calls}
    assert all(tool.annotations.read_only_hint for tool in tools)
    found, resolved, run, compared, valid, invalid = (a.structured_content for a in answers)
    assert model.structured_content["kernels"][0]["fastest"]["id"] == fast.hex
    assert [row["system"] for row in board.structured_content["boards"][0]["rows"]] == [
        "fast",
        "slow",
    ]
    assert found["operations"][0]["slug"] == fast.operation.slug
    assert (resolved["match"], resolved["groups"][0]["fastest"]["id"]) == ("exact", fast.hex)
    assert run["cohort"]["rank"] == 2
    assert compared["winner"] == fast.digest
    assert valid["manifests"][0]["digest"] == digest(manifest)
    assert any("spec.status" in error["where"] for error in invalid["errors"])
    assert missing.is_error
    assert "No run goes by" in missing.content[0].text
