from argparse import ArgumentParser
from typing import Any

from kernelindex.client.command import ClientCommand, figure
from kernelindex.client.connection import Connection
from kernelindex.client.models import model_kernels
from runs.policy.floors import format_share

_HEADING = ("operation", "tokens", "", "run", "kernel", "result", "of limit", "licence", "code")


class Command(ClientCommand):
    help = "Print the fastest kernels for each operation of a model."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("model", metavar="MODEL", help="Such as deepseek-v3.")
        parser.add_argument("--gpu", help="Default: the one with the most results.")
        parser.add_argument("--tokens", type=int, metavar="N", help="In one call.")
        super().add_arguments(parser)

    def ask(self, server: Connection, options: dict[str, Any]) -> None:
        found = model_kernels(server, options["model"], options["gpu"], options["tokens"])
        if options["json"]:
            self.print_json(found)
            return
        device = found["hardware"]["name"] if found["hardware"] else "any device"
        self.say(f"{found['name']} on {device}, nearest to {found['tokens']:,} tokens")
        if rows := [row for pick in found["kernels"] for row in _rows(pick)]:
            self.table(_HEADING, rows)
        for gap in found["unmeasured"]:
            others = ", ".join(each["name"] for each in gap["otherHardware"])
            elsewhere = f" (measured on {others})" if others else ""
            self.say(f"No ranked result: {gap['operation']['slug']}{elsewhere}")
        if found["partial"]:
            self.say("The model has more operations than are listed.")


def _rows(pick: dict[str, Any]) -> list[tuple[Any, ...]]:
    fastest, usable = pick["fastest"], pick["fastestUsable"]
    runs = (
        {"fastest, usable": fastest}
        if usable == fastest
        else {"fastest": fastest, "usable": usable}
    )
    case = (pick["operation"]["slug"], pick["tokens"] or pick["group"]["workload"])
    return [(*case, *_cells(role, run)) for role, run in runs.items() if run]


def _cells(role: str, run: dict[str, Any]) -> tuple[Any, ...]:
    marks = [mark for mark in ("flagged", "disputed", "exposed") if run[mark]]
    share = run["shareOfLimit"] and format_share(run["shareOfLimit"])
    named = (", ".join([role, *marks]), run["id"][:12], run["implementation"])
    return *named, figure(run), share, run["license"], "public" if run["codeUrl"] else None
