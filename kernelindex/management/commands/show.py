from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from kernelindex.client.command import ClientCommand, figure, place_text
from kernelindex.client.connection import Connection, run_path
from runs.policy.floors import format_share
from runs.policy.groups import metric_in_words
from runs.policy.states import SELF_PUBLISHED
from runs.policy.units import format_value


class Command(ClientCommand):
    help = "Print one run from a server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("run", metavar="RUN", help="A digest, 8 digits of it, or an address.")
        super().add_arguments(parser)

    def ask(self, server: Connection, options: dict[str, Any]) -> None:
        run = server.get(run_path(options["run"]))
        if options["json"]:
            self.print_json(run)
            return
        facts = [*_warnings(run), *_facts(run).items()]
        reproduction = server.get(f"{run_path(options['run'])}/reproduction")
        if reproduction["command"]:
            facts.append(("Reproduce", reproduction["command"]))
        self.say(run["run"]["title"])
        self.columns((label, text or "not held") for label, text in facts)


def _warnings(run: dict[str, Any]) -> Iterator[tuple[str, str]]:
    lifecycle = run["lifecycle"]
    retraction = lifecycle["retracted"]
    if retraction:
        yield "RETRACTED", f"{retraction['at'][:10]}: {retraction['reason']}"
    if lifecycle["supersededById"]:
        yield "SUPERSEDED", f"by {lifecycle['supersededById']}"
    if lifecycle["disputed"]:
        yield "DISPUTED", "by a controlled rerun"
    yield from (("HELD" if flag["holds"] else "FLAGGED", flag["message"]) for flag in run["flags"])
    yield from (("Advisory", advisory["title"]) for advisory in run["advisories"])


def _result(run: dict[str, Any]) -> str:
    primary, status = run["primary"], run["run"]["status"]
    if primary is None or status != "passed":
        return figure({"status": status, "value": None})
    text = f"{figure(primary)} {metric_in_words(primary['metric'], primary['statistic'])}"
    spread = primary["uncertainty"]
    if not spread:
        return f"{text}, spread unknown"
    low, high = (format_value(spread[end], primary["unit"]) for end in ("low", "high"))
    return f"{text}, 95% interval {low} to {high}"


def _limit(floor: dict[str, Any]) -> dict[str, str]:
    if not floor.get("share"):
        return {}
    reached = f"{format_share(floor['share'])}, against {floor['basis']}."
    return {"Of the limit": " ".join([reached, *floor["caveats"]])}


def _facts(run: dict[str, Any]) -> dict[str, str | None]:
    cohort = run["cohort"]
    review = {"Review": SELF_PUBLISHED.notice} if run["selfPublished"] else {}
    return {
        "Result": _result(run),
        **_limit(run["floor"] or {}),
        "Rank": place_text(cohort["rank"], cohort["size"], cohort["ineligibleReasons"]),
        "Evidence": ". ".join(filter(None, [run["evidence"], run["evidenceMissing"]])),
        **review,
        "Correctness": run["correctness"]["statement"],
        "Workload": run["workload"]["summary"],
        "Protocol": run["protocol"]["name"],
        "Environment": run["environment"]["name"],
        "Project": run["project"] and run["project"]["name"],
        "Source": run["provenance"]["source"]["name"],
        "Observed": run["run"]["observedAt"][:10],
        "Digest": run["run"]["digest"],
        "Address": run["run"]["url"],
    }
