from argparse import ArgumentParser
from typing import Any

from kernelindex.client.command import ClientCommand
from kernelindex.client.connection import Connection
from kernelindex.client.scoreboards import scoreboard
from runs.policy.caveats import first_rows
from runs.policy.frozen import cell_text


class Command(ClientCommand):
    help = "Print a suite's scoreboards from a server, or list its suites."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("suite", nargs="?", default="", metavar="SUITE")
        parser.add_argument("--board", default="", metavar="KEY", help="Only this board.")
        parser.add_argument("--baseline", default="", metavar="SYSTEM", help="Compare with it.")
        parser.add_argument("--limit", type=int, default=10, help="Rows a board. Default: 10.")
        super().add_arguments(parser)

    def ask(self, server: Connection, options: dict[str, Any]) -> None:
        found = scoreboard(server, *(options[n] for n in ("suite", "board", "baseline", "limit")))
        if options["json"]:
            self.print_json(found)
        elif not options["suite"]:
            keys = ("slug", "name", "boardCount", "runCount")
            rows = [[suite[key] for key in keys] for suite in found["suites"]]
            self.table(("suite", "name", "boards", "runs"), rows)
        else:
            for board in found["boards"]:
                self._board(found["name"], board)
            first = found["boards"][0]
            self.say(" ".join(r for r in first["rules"] if r not in first["caveats"]))
            if found["nextCursor"]:
                self.say("These are its largest boards; its page lists more.")

    def _board(self, suite: str, board: dict[str, Any]) -> None:
        rows = board["rows"]
        self.say(f"{suite} on {board['hardware']} (--board {board['key']}): {board['setup']}")
        self.say(
            f"Problems: {board['problems']}. Systems: {board['systems']}. "
            f"Baseline: {board['baseline'] or 'none'}."
        )
        columns = board["columns"]
        self.table(
            ("rank", "system", *(column["name"] for column in columns), "marked runs"),
            [
                (
                    row["rank"],
                    row["system"],
                    *(cell_text(row[column["key"]], column["kind"]) for column in columns),
                    row["markedRuns"],
                )
                for row in rows
            ],
        )
        for caveat in [*board["caveats"], *first_rows(len(rows), board["systems"])]:
            self.say(caveat)
        self.say()
