from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from runs.actions.writing import Refused
from runs.history.actions.maintaining import issue_token, project_called
from runs.management.outages import explaining_outages
from runs.management.schema import require_schema

_ACTOR = "issue_token"


class Command(BaseCommand):
    help = "Print a token that may publish to one project, which is made if it is new."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--project", required=True, metavar="SLUG")
        parser.add_argument("--name", default="server", help="What its project's settings call it.")

    @explaining_outages()
    def handle(self, *args: Any, **options: Any) -> None:
        require_schema()
        try:
            project = project_called(options["project"])
            self.stdout.write(issue_token(project, options["name"][:80], actor=_ACTOR))
        except Refused as refusal:
            raise CommandError(str(refusal)) from None
