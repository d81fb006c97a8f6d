from argparse import ArgumentParser
from typing import Any

from kernelindex.client import checkout
from kernelindex.client.command import ProjectCommand
from kernelindex.client.connection import Connection, ServerError
from kernelindex.client.uploads import add_file_arguments, upload
from runs.importers.readings.roles import described


class Command(ProjectCommand):
    help = "Publish one commit's results at once, with a project's token."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_file_arguments(parser)
        default = "Default: that of the CI job or the git checkout."
        parser.add_argument("--commit", default="", metavar="SHA", help=default)
        parser.add_argument("--branch", default="", metavar="NAME", help=default)
        parser.add_argument("--committed-at", default="", metavar="TIME", help=default)
        parser.add_argument("--no-logs", action="store_true", help="Leave logs out.")
        super().add_arguments(parser)

    def ask(self, server: Connection, options: dict[str, Any]) -> None:
        commit, branch = checkout.commit(options["commit"]), options["branch"] or checkout.branch()
        for name, value in (("commit", commit), ("branch", branch)):
            if not value:
                raise ServerError(f"No CI job or git checkout names the {name}. Give --{name}.")
        if not (time := options["committed_at"] or checkout.committed_at(commit)):
            self.warn(
                "warning: no checkout has this commit's time, so if new it counts as made now."
            )
        sent = upload(
            server,
            "/history/publish",
            options,
            commit=commit,
            branch=branch,
            committed_at=time,
            remote=checkout.repository(commit),
            leave_out_logs="true" if options["no_logs"] else "false",
        )
        for line in described(sent["columns"]):
            self.warn(line)
        for warning in sent["warnings"]:
            self.warn(f"warning: {warning}")
        if options["json"]:
            self.print_json(sent)
        else:
            runs, where = sent["runs"], f"{sent['project']} at {commit[:7]} on {branch}"
            self.say(f"{where}: {runs['new']:,} new, {runs['known']:,} known. See {sent['url']}")
