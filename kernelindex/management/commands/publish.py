from argparse import ArgumentParser
from typing import Any

from kernelindex.client import checkout
from kernelindex.client.ci_jobs import current_job
from kernelindex.client.command import ProjectCommand, figure
from kernelindex.client.connection import Connection
from kernelindex.client.readings import ReadingCommand
from runs.management.arguments import add_accept_argument


class Command(ReadingCommand, ProjectCommand):
    help = "Publish one commit's results at once, with a project's token."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_accept_argument(parser)
        default = "Default: that of the git checkout or the CI job."
        parser.add_argument("--commit", default="", metavar="SHA", help=default)
        parser.add_argument("--branch", default="", metavar="NAME", help=default)
        parser.add_argument("--committed-at", default="", metavar="TIME", help=default)
        parser.add_argument("--no-logs", action="store_true", help="Leave logs out.")
        parser.add_argument(
            "--dry-run", action="store_true", help="Show what would become public; store nothing."
        )
        super().add_arguments(parser)

    def ask(self, server: Connection, options: dict[str, Any]) -> None:
        job = current_job()
        commit = checkout.commit(options["commit"], job)
        branch = options["branch"] or checkout.branch(commit, job)
        time = options["committed_at"] or checkout.committed_at(commit)
        if not time:
            self.warn(
                "warning: no checkout has this commit's time, so if new it counts as made now."
            )
        guard = {}
        if job and job.is_pull_request and not options["branch"]:
            # Only the site knows which branch ranks, so it keeps the pull request off that one.
            guard["is_pull_request"] = "true"
        send = self.send_to_read if options["dry_run"] else self.send_to_store
        sent = send(
            server,
            "/history/preview" if options["dry_run"] else "/history/publish",
            options,
            commit=commit,
            branch=branch,
            committed_at=time,
            remote=checkout.repository(commit, job),
            **guard,
            leave_out_logs="true" if options["no_logs"] else "false",
        )
        for warning in sent["warnings"]:
            self.warn(f"warning: {warning}")
        if options["json"]:
            self.print_json(sent)
            return
        for skipped in sent["skipped"]:
            self.say(f"Skipped {skipped['count']:,}: {skipped['reason']}")
        kept_private = sent["keptPrivate"]
        if kept_private:
            self.say(f"Files kept private: {len(kept_private):,}")
        runs, where = sent["runs"], f"{sent['project']} at {commit[:7]} on {branch}"
        summary = f"{where}: {runs['new']:,} new, {runs['known']:,} known."
        if options["dry_run"]:
            self.show_public(sent["public"], runs["new"])
            self.say(f"{summary} This was a dry run, and nothing was stored.")
        else:
            self.say(f"{summary} See {sent['url']}")

    def show_public(self, public: dict[str, Any], new_runs: int) -> None:
        if not new_runs:
            self.say("Nothing new would become public.")
            return
        self.say(f"Runs that would become public: {new_runs:,}. --json has their manifests.")
        names = ("implementation", "operation", "workload", "hardware")
        rows = [(*(run[name] for name in names), figure(run)) for run in public["runs"]]
        self.table((*names, "result"), rows)
        self.say(f"Files that would become public: {public['totalFiles']:,}.")
        if public["files"]:
            keys = ("name", "kind", "sizeBytes", "where")
            rows = [tuple(file[key] for key in keys) for file in public["files"]]
            self.table(("file", "kind", "bytes", "from"), rows)
        if public["repository"]:
            self.say(f"The commit would link to {public['repository']}.")
