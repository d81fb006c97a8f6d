from argparse import ArgumentParser
from typing import Any

from kernelindex.client.command import RUN_HEADING, ClientCommand, run_cells
from kernelindex.client.connection import Connection


def _suite(board: dict[str, Any]) -> str:
    return f"{board['suite']} (self-published)" if board["selfPublished"] else board["suite"]


class Command(ClientCommand):
    help = "Ask a server for the best kernels, in plain words."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("words", nargs="+", metavar="WORD")
        super().add_arguments(parser)

    def ask(self, server: Connection, options: dict[str, Any]) -> None:
        found = server.get("/search", q=" ".join(options["words"]))
        if options["json"]:
            self.print_json(found)
            return
        reading = found["interpretation"]
        understood = ", ".join(f"{chip['kind']} {chip['value']}" for chip in reading["chips"])
        self.say(f"Read as: {understood or reading['query']}")
        if reading["unknownWords"]:
            self.say(f"Not understood: {', '.join(reading['unknownWords'])}")
        for hint in reading["hints"]:
            self.say(hint)
        if found["answer"]["match"] == "nearest":
            self.say("Nothing matches exactly. These are the nearest cases.")
        for group in found["answer"]["groups"]:
            self.show_best(group)
        self.show_matches(found)

    def show_best(self, group: dict[str, Any]) -> None:
        self.say()
        setting = (group["operation"]["name"], group["workload"], group["environment"])
        self.say(", ".join(filter(None, setting)))
        for each in group["differences"]:
            measured = "not stated" if each["measured"] is None else each["measured"]
            self.say(f"Differs in {each['field']}: {measured}, not {each['requested']}")
        best = {"fastest": group["fastest"], "fastest open": group["fastestOpen"]}
        if best["fastest open"] and best["fastest open"]["id"] == best["fastest"]["id"]:
            best = {"fastest, open": best["fastest"]}
        self.table(("", *RUN_HEADING), [(k, *run_cells(run)) for k, run in best.items() if run])

    def show_matches(self, found: dict[str, Any]) -> None:
        tables: dict[tuple[str, ...], list[Any]] = {
            ("model", "page"): [(each["name"], each["url"]) for each in found["models"]],
            ("scoreboard", "hardware", "systems", "page"): [
                (_suite(each), each["hardware"]["name"], each["systems"], each["url"])
                for each in found["scoreboards"]
            ],
            ("served model", "accelerator", "runs", "page"): [
                (each["model"], each["accelerator"] or "all", each["runCount"], each["url"])
                for each in found["serving"]
            ],
            ("serving run", "title", "result"): [
                (each["id"][:12], each["title"], each["result"]) for each in found["servingRuns"]
            ],
            ("operation", "runs", "hardware"): [
                (_slugs(each), each["runCount"], ", ".join(each["hardware"]))
                for each in found["operations"]
            ],
            ("project", "runs"): [(each["slug"], each["runCount"]) for each in found["projects"]],
            ("author", "project"): [(each["name"], each["project"]) for each in found["authors"]],
            RUN_HEADING: [run_cells(run) for run in found["runs"]],
        }
        for heading, rows in tables.items():
            if rows:
                self.say()
                self.table(heading, rows)
        if not any(tables.values()):
            self.say("Nothing matches. Try fewer words, or the operation's usual name.")


def _slugs(operation: dict[str, Any]) -> str:
    """One entry may stand for one problem in several sources."""
    return " + ".join(each["slug"] for each in operation.get("sources") or [operation])
