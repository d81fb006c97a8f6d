from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from kernelindex.client.command import ANSWER_IS_NO, PrintingCommand
from kernelindex.client.offline import validation
from kernelindex.client.uploads import add_file_arguments
from runs.importers.options import ReadOptions


class Command(PrintingCommand):
    help = "Check manifests or result files offline, and print their digests."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_file_arguments(parser)
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        reading = ReadOptions(options["format"], dict(options["fact"]), options["only"])
        result = validation(options["files"], reading)
        if options["json"]:
            self.print_json(result)
        else:
            for each in result["manifests"]:
                self.say(f"{each['digest']}  {each['kind']:<22}  {each['name']}")
            for error in result["errors"]:
                self.warn(f"{error['where']}: {error['message']}")
        if result["errors"]:
            raise CommandError(f"{len(result['errors']):,} error(s).", returncode=ANSWER_IS_NO)
