from argparse import ArgumentParser
from collections import defaultdict
from typing import Any

from kernelindex.client.command import ClientCommand, figure
from kernelindex.client.connection import Connection
from kernelindex.client.models import model_kernels
from runs.policy.floors import format_share
from runs.policy.units import format_ratio

_HEADING = ("", "run", "kernel", "result", "of limit", "licence", "code")
_ROLES = {
    "fastest": "fastest",
    "fastestUsable": "permissive licence",
    "baseline": "baseline",
    "rival": "best rival",
}


class Command(ClientCommand):
    help = "Print the best kernels for each operation of a model, and their gain over its baseline."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "model",
            nargs="+",
            metavar="MODEL",
            help="Such as DeepSeek V3 or deepseek-ai/DeepSeek-V3.",
        )
        parser.add_argument("--gpu", help="Default: the one with the most results.")
        parser.add_argument("--tokens", type=int, metavar="N", help="In one call.")
        super().add_arguments(parser)

    def ask(self, server: Connection, options: dict[str, Any]) -> None:
        found = model_kernels(server, " ".join(options["model"]), options["gpu"], options["tokens"])
        if options["json"]:
            self.print_json(found)
            return
        device = found["hardware"]["name"] if found["hardware"] else "any device"
        self.say(f"{found['name']} on {device}, nearest to {found['tokens']:,} tokens")
        self.say(found["summary"] or "None of its operations has a ranked result.")
        for pick in found["kernels"]:
            self.say()
            self._print_pick(pick)
        self.say()
        for gap in found["unmeasured"]:
            others = ", ".join(each["name"] for each in gap["otherHardware"])
            elsewhere = f" (measured on {others})" if others else ""
            self.say(f"No ranked result: {gap['operation']['slug']}{elsewhere}")
        for caveat in found["caveats"]:
            self.say(caveat)

    def _print_pick(self, pick: dict[str, Any]) -> None:
        self.say(f"{pick['operation']['slug']} at {pick['measuredAt']}: {pick['verdictText']}")
        self.table(_HEADING, _rows(pick))
        if pick["usableInstead"]:
            self.say(f"Fastest with a permissive licence: {pick['usableInstead']}")
        if pick["leftToGain"]:
            notes = " ".join(pick["fastest"]["floor"]["caveats"])
            self.say(f"Left to gain: up to {format_ratio(pick['leftToGain'])}. {notes}".strip())
        challenge = pick["challenge"]
        if challenge:
            self.say(f"Challenge it: {challenge['fetch']}")
            self.say(f"              {challenge['measure'] or challenge['whyNotMeasurable']}")


def _rows(pick: dict[str, Any]) -> list[tuple[Any, ...]]:
    """One for each run, with every part that it plays."""
    runs, roles = {}, defaultdict(list)
    for key, role in _ROLES.items():
        run = pick[key]
        if run:
            runs[run["id"]] = run
            roles[run["id"]].append(role)
    return [_cells(", ".join(roles[ref]), run) for ref, run in runs.items()]


def _cells(role: str, run: dict[str, Any]) -> tuple[Any, ...]:
    marks = [mark for mark in ("flagged", "disputed", "exposed") if run[mark]]
    share = run["shareOfLimit"] and format_share(run["shareOfLimit"])
    named = (", ".join([role, *marks]), run["id"][:12], run["implementation"])
    return *named, figure(run), share, run["license"], "public" if run["codeUrl"] else None
