from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from kernelindex.client.command import ANSWER_IS_NO, PrintingCommand
from kernelindex.client.offline import validation
from kernelindex.client.uploads import add_file_arguments, read_options
from runs.importers.readings.roles import described


class Command(PrintingCommand):
    help = "Check manifests or result files offline, and print their digests."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_file_arguments(parser)
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        result = validation(options["files"], read_options(options))
        if options["json"]:
            self.print_json(result)
        else:
            for line in described(result["columns"]):
                self.warn(line)
            for each in result["manifests"]:
                self.say(f"{each['digest']}  {each['kind']:<22}  {each['name']}")
            for error in result["errors"]:
                self.warn(f"{error['where']}: {error['message']}")
        if result["errors"]:
            raise CommandError(f"{len(result['errors']):,} error(s).", returncode=ANSWER_IS_NO)
