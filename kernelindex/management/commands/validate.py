from typing import Any

from django.core.management import CommandError

from kernelindex.client.command import ANSWER_IS_NO, FAILED
from kernelindex.client.offline import validation
from kernelindex.client.readings import ReadingCommand
from runs.management.arguments import read_options
from runs.manifests.problems import InvalidInput


class Command(ReadingCommand):
    help = "Check manifests or result files offline, and print their digests."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            self.save_if_asked(options)
            result = validation(options["files"], read_options(options))
        except InvalidInput as failure:
            raise CommandError(str(failure), returncode=FAILED) from None
        if options["json"]:
            self.print_json(result)
        else:
            self.go_on_with(result)
            self.columns((m["digest"], m["kind"], m["name"]) for m in result["manifests"])
            for error in result["errors"]:
                self.warn(f"{error['where']}: {error['message']}")
        if result["errors"]:
            raise CommandError(f"{len(result['errors']):,} error(s).", returncode=ANSWER_IS_NO)
